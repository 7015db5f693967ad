package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/engine/worker"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/jobs"
)

type stateFlag struct{ dir string }

func (f *stateFlag) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.dir, "state", "", "keep state in `DIR` (default $TFENGINE_STATE, or ./.tfengine)")
}

func (f *stateFlag) root() (jobs.Root, error) {
	dir, err := filepath.Abs(cmp.Or(f.dir, os.Getenv("TFENGINE_STATE"), ".tfengine"))
	return jobs.Root(dir), err
}

// sizeFlags describe a worker.
type sizeFlags struct {
	cpus, gpus int
	memory     string
	tags       []string
}

var sizeFlagNames = []string{"cpus", "memory", "gpus", "tag"}

func (f *sizeFlags) add(flags *pflag.FlagSet) {
	flags.IntVar(&f.cpus, "cpus", process.UsableCPUs(), "run tasks on `N` cpus")
	flags.StringVar(&f.memory, "memory", "", "let tasks use `SIZE` in all, such as 8GB (default 90% of the machine's)")
	flags.IntVar(&f.gpus, "gpus", 0, "offer `N` GPUs")
	flags.StringSliceVar(&f.tags, "tag", nil, "offer tag `T` to tasks that ask for it; may be repeated")
}

func (f *sizeFlags) info() (wire.WorkerInfo, error) {
	const most, leastMemory = 1 << 16, 32e6
	info := wire.WorkerInfo{CPUs: f.cpus, GPUs: f.gpus, Tags: f.tags}
	switch {
	case f.cpus < 1 || f.cpus > most:
		return info, usageError("--cpus must be from 1 to %d, not %d", most, f.cpus)
	case f.gpus < 0 || f.gpus > most:
		return info, usageError("--gpus must be from 0 to %d, not %d", most, f.gpus)
	case f.memory == "":
		machine, err := process.UsableMemory()
		info.Memory = machine / 10 * 9
		return info, err
	}
	size, err := humanize.ParseBytes(f.memory)
	if info.Memory = int64(size); err != nil || size < leastMemory || size > math.MaxInt64>>16 {
		return info, usageError("--memory must be a size of 32MB or more, such as 8GB, not %q", f.memory)
	}
	return info, nil
}

func newWorker(info wire.WorkerInfo, storage worker.Storage) *worker.Worker {
	self := func(command string) func() []string {
		return func() []string { return []string{process.Executable(), command} }
	}
	return worker.New(worker.Config{Info: info, Storage: storage, Executor: self(executorCommand), Keeper: self(keeperCommand)})
}

type clusterFlags struct {
	join                       []string
	listen, advertise, keyFile string
}

func (f *clusterFlags) add(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.join, "join", nil, "join the cluster that has a node at `ADDR`; several may be given with commas")
	flags.StringVar(&f.listen, "listen", "", "use the UDP address `ADDR`")
	flags.StringVar(&f.advertise, "advertise", "", "tell other nodes to use `ADDR`")
	flags.StringVar(&f.keyFile, "key-file", "", "read the cluster key from `FILE` (default $TFENGINE_KEY, or your own key)")
}

func (f *clusterFlags) start(ctx context.Context, isWorker bool, warn func(string)) (*cluster.Node, error) {
	key, err := cluster.LoadKey(f.keyFile)
	if err != nil {
		return nil, exitError{exitUsage, err}
	}
	build, err := buildID()
	if err != nil {
		return nil, err
	}
	return cluster.Start(ctx, cluster.Config{
		Listen: f.listen, Advertise: f.advertise, Join: f.join,
		Key: key, Build: build, Worker: isWorker, Patient: isWorker, Warn: warn,
	})
}

// buildID is the module's version if it has one, so that machines with different
// processors can work together, and otherwise the hash of the binary.
func buildID() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty") {
		return info.Main.Version, nil
	}
	hash, err := blob.SumFile(process.Executable())
	return fmt.Sprintf("devel-%.12s", hash), err
}
