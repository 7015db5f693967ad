// Package slurm launches workers through Slurm's own commands: one a node with srun
// inside an allocation, and otherwise batch jobs as the run needs them.
//
// Only the run talks to Slurm's controller, at a falling rate. The nodes need to see
// the user's cache folder, for the binary; their data stays on their own disks.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfengine/tfengine/cluster/launch"
)

// Config holds the user's choices.
type Config struct {
	Options []string // for sbatch or srun
	Most    int      // batch jobs at once
	// Drain is how long before its time limit a worker drains; zero picks a share of the limit.
	Drain time.Duration
}

// New returns the launcher that suits where this process runs.
func New(config Config) launch.Launcher {
	if id := os.Getenv("SLURM_JOB_ID"); id != "" {
		nodes, _ := strconv.Atoi(os.Getenv("SLURM_JOB_NUM_NODES"))
		return &allocation{Config: config, id: id, size: max(nodes, 1)}
	}
	return &batch{Config: config}
}

// nodeAddresses returns a sample of the addresses of Slurm's nodes.
func nodeAddresses(ctx context.Context, filter ...string) ([]string, error) {
	const most = 64
	listing, err := launch.Output(launch.Command(ctx, "sinfo", append(filter, "--noheader", "--Node", "--format=%o")...))
	if err != nil {
		return nil, fmt.Errorf("--slurm needs Slurm's commands to work here; run it on a login node: %w", err)
	}
	addresses := slices.Compact(strings.Fields(listing))
	return addresses[:min(len(addresses), most)], nil
}

// workerScript starts the binary $1, which is for the platform $2.
const workerScript = launch.PlatformScript + `
[ "$platform" = "$2" ] || { echo "$SLURMD_NODENAME is $platform and this binary is for $2; choose other nodes with --slurm-args, or use the release for $platform" >&2; exit 1; }
[ -x "$1" ] || { echo "$SLURMD_NODENAME does not see $1; ` + shareAdvice + `" >&2; exit 1; }
exec "$1" ` + launch.WorkerCommand

const shareAdvice = "set XDG_CACHE_HOME to a folder that the nodes share"

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "tfengine", name)
	return dir, os.MkdirAll(dir, 0o700)
}

// share copies the binary to where the nodes see it, and where a rebuild does not change it under a waiting job.
func share(ctx context.Context, binary launch.Binary) (string, error) {
	dir, err := cacheDir("builds")
	path, now := filepath.Join(dir, binary.Hash), time.Now()
	if err == nil && os.Chtimes(path, now, now) != nil {
		err = copyProgram(binary.Path, path)
		_ = launch.Command(ctx, "sh", "-c", "builds=$1; "+launch.PruneScript, "sh", dir).Run() // this is only tidying
	}
	if err != nil {
		return "", fmt.Errorf("cannot copy tfengine for the nodes: %w; %s", err, shareAdvice)
	}
	return path, nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	draft, err := os.CreateTemp(filepath.Dir(to), "draft.")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Chmod(0o700), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}
