// Package worker runs tasks for any number of masters. It owns its cpus, memory
// and GPUs: a task starts only when they are free, and the job that holds the
// fewest cpus goes first. Tasks run in other processes, so none can take the
// worker down; when a master's link ends, so do its tasks.
package worker

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
)

// Config describes a worker.
type Config struct {
	Info wire.WorkerInfo
	// Executor and Keeper return command lines that run executor.Serve and process.Keep.
	Executor, Keeper func() []string
	Storage          Storage
}

// Storage gives each job its place on the worker's disk.
type Storage interface {
	// Open returns the job's depot, which tells holds of the copies that it fetches.
	Open(hello *wire.MasterHello, holds func(wire.Report)) (*depot.Depot, error)
	// Close ends the use of a depot; forget says that its blobs can go too.
	Close(d *depot.Depot, forget bool)
	// Reclaim frees the disk that jobs which are not running still take.
	Reclaim()
}

// Worker is safe for concurrent use.
type Worker struct {
	config Config
	env    []string
	keeper *process.Keeper
	memory *memoryWatch

	mu       sync.Mutex
	free     wire.Resources
	freeGPUs []string
	sessions []*session
	turns    uint64
	totals   Stats
	draining bool
	served   sync.WaitGroup
}

// New returns a worker with no masters.
func New(config Config) *Worker {
	// A thread that starts or awaits a program keeps its place in Go's scheduler, which must have others to spare.
	runtime.GOMAXPROCS(process.UsableCPUs() + min(config.Info.CPUs, process.UsableCPUs()))
	w := &Worker{
		config: config,
		env:    append(slices.DeleteFunc(os.Environ(), makesBashReadItsRC), "TF_WORKER="+config.Info.Name),
		keeper: process.NewKeeper(config.Keeper),
		memory: newMemoryWatch(config.Info.Memory),
		free:   config.Info.Resources,
	}
	// A worker that was itself given some of the machine's GPUs hands out those.
	if w.freeGPUs = strings.Split(os.Getenv(gpuVariable), ","); w.freeGPUs[0] == "" || len(w.freeGPUs) < config.Info.GPUs {
		w.freeGPUs = nil
		for i := range config.Info.GPUs {
			w.freeGPUs = append(w.freeGPUs, strconv.Itoa(i))
		}
	}
	if w.freeGPUs = w.freeGPUs[:config.Info.GPUs]; config.Info.GPUs > 0 {
		w.env = append(w.env, gpuVariable+"=")
	}
	return w
}

// With SSH_CLIENT set, bash -c reads ~/.bashrc, whose output would land in a task's.
func makesBashReadItsRC(setting string) bool {
	return strings.HasPrefix(setting, "SSH_CLIENT=") || strings.HasPrefix(setting, "SSH2_CLIENT=")
}

const gpuVariable = "CUDA_VISIBLE_DEVICES"

// FindDepot returns the depot of a job that the worker is working on, or nil.
func (w *Worker) FindDepot(job string) *depot.Depot {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.sessionOf(job); s != nil {
		return s.depot
	}
	return nil
}

func (w *Worker) sessionOf(job string) *session {
	for _, s := range w.sessions {
		if s.hello.Job == job {
			return s
		}
	}
	return nil
}

// Drain gives back what has not started, and returns when the masters have let the worker go.
func (w *Worker) Drain() {
	w.mu.Lock()
	w.draining = true
	for _, s := range w.sessions {
		s.link.Send(&wire.Report{Draining: true})
	}
	w.schedule()
	w.mu.Unlock()
	w.served.Wait()
}

// Stop kills all tasks, ends all links, and returns when that is done.
func (w *Worker) Stop() {
	w.mu.Lock()
	w.draining = true
	for _, s := range w.sessions {
		s.link.Close()
	}
	w.mu.Unlock()
	w.served.Wait()
}

// environment returns the worker's environment with more, where the last setting of a name counts.
func (w *Worker) environment(more ...string) []string {
	all := slices.Concat(w.env, more)
	env, seen := make([]string, 0, len(all)+1), make(map[string]bool, len(all))
	for _, setting := range slices.Backward(all) {
		if name, _, _ := strings.Cut(setting, "="); !seen[name] {
			env, seen[name] = append(env, setting), true
		}
	}
	return env
}
