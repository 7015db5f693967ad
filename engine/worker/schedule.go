package worker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfengine/tfengine/engine/wire"
)

// mostBatched bounds the functions that go to an executor at once.
const mostBatched = 512

// grant is a batch and the resources that it holds.
type grant struct {
	session *session
	batch   []*attempt
	needs   wire.Resources
	gpus    []string
}

// schedule starts whatever can start. The caller holds mu.
func (w *Worker) schedule() {
	if w.draining {
		for _, s := range w.sessions {
			s.giveBack(s.queue.Len(), true)
		}
	}
	for g := w.grant(); g != nil; g = w.grant() {
		go w.work(g)
	}
}

// work goes on to the next batch itself, since waking another thread would take time from the tasks.
func (w *Worker) work(g *grant) {
	for g != nil {
		s := g.session
		s.run(g.batch)
		w.mu.Lock()
		w.free, w.freeGPUs, s.cpus = w.free.Plus(1, g.needs), append(w.freeGPUs, g.gpus...), s.cpus-g.needs.CPUs
		g = w.grant()
		w.schedule()
		w.mu.Unlock()
		s.running.Done()
	}
}

// grant reserves room for the batch whose turn it is, or returns nil. The caller holds mu.
func (w *Worker) grant() *grant {
	s := w.next()
	// A wide task at the front waits for its cpus, and is not overtaken.
	if w.draining || s == nil || s.queue.Front().CPUs > w.free.CPUs {
		return nil
	}
	g := &grant{session: s, batch: s.takeBatch(min(mostBatched, (s.queue.Len()+w.config.Info.CPUs-1)/w.config.Info.CPUs))}
	first := g.batch[0]
	g.needs = first.Task.Needs
	g.needs.CPUs, g.gpus = first.CPUs, slices.Clone(w.freeGPUs[:g.needs.GPUs])
	w.turns++
	w.free, w.freeGPUs, s.cpus, s.turn = w.free.Plus(-1, g.needs), w.freeGPUs[g.needs.GPUs:], s.cpus+g.needs.CPUs, w.turns
	if len(g.gpus) > 0 {
		first.env = []string{gpuVariable + "=" + strings.Join(g.gpus, ",")}
	}
	s.running.Add(1)
	return g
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
