// Package worker runs tasks for any number of masters. It owns its cpus, memory
// and GPUs: a task starts only when they are free, and the job that holds the
// fewest cpus goes first. Tasks run in other processes, so none can take the
// worker down; when a master's link ends, so do its tasks.
package worker

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
)

// mostBatched bounds the functions that go to an executor at once.
const mostBatched = 512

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

// schedule starts whatever can start. The caller holds mu.
func (w *Worker) schedule() {
	if w.draining {
		for _, s := range w.sessions {
			s.giveBack(s.queue.Len(), true)
		}
		return
	}
	for w.free.CPUs > 0 {
		s := w.next()
		// A wide task at the front waits for its cpus, and is not overtaken.
		if s == nil || s.queue.Front().CPUs > w.free.CPUs {
			return
		}
		w.start(s, s.takeBatch(min(mostBatched, (s.queue.Len()+w.config.Info.CPUs-1)/w.config.Info.CPUs)))
	}
}

// next returns the job whose turn it is, among those that lack only cpus.
func (w *Worker) next() (next *session) {
	for _, s := range w.sessions {
		if s.queue.Len() == 0 {
			continue
		}
		if needs := s.queue.Front().Task.Needs; needs.Memory > w.free.Memory || needs.GPUs > w.free.GPUs {
			continue
		}
		if next == nil || cmp.Or(cmp.Compare(s.cpus, next.cpus), cmp.Compare(s.turn, next.turn)) < 0 {
			next = s
		}
	}
	return next
}

func (w *Worker) start(s *session, batch []*attempt) {
	first := batch[0]
	needs := first.Task.Needs
	needs.CPUs = first.CPUs
	gpus := slices.Clone(w.freeGPUs[:needs.GPUs])
	w.turns++
	w.free, w.freeGPUs, s.cpus, s.turn = w.free.Plus(-1, needs), w.freeGPUs[needs.GPUs:], s.cpus+needs.CPUs, w.turns
	if len(gpus) > 0 {
		first.env = []string{gpuVariable + "=" + strings.Join(gpus, ",")}
	}
	s.running.Go(func() {
		s.run(batch)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.free, w.freeGPUs, s.cpus = w.free.Plus(1, needs), append(w.freeGPUs, gpus...), s.cpus-needs.CPUs
		w.schedule()
	})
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
