package supervisor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
)

const (
	// prefetch is how much measured work a worker holds for each cpu.
	prefetch = 10 * time.Millisecond
	// leastCost stands for the overhead of a task that takes no time itself.
	leastCost = 5 * time.Microsecond
)

// classKey is what decides which workers can run a task, and when.
type classKey struct {
	needs    wire.Resources
	tags     wire.Tags
	worker   string
	priority int
	alone    bool
}

// class queues tasks that are placed alike, so that placing looks only at its head.
type class struct {
	classKey
	size   int
	all    queue.FIFO[ticket]
	homes  map[*worker]*queue.FIFO[ticket] // the same tasks again, by the worker that they prefer
	warned bool
}

// ticket is a place in a queue; it is void once the task has moved on.
type ticket struct {
	task *task
	turn uint32
}

func (t *task) classKey() classKey {
	policy := &t.spec.Policy
	// The death that fails a task must be its own doing, so it runs alone by then.
	return classKey{t.spec.Needs, policy.Tags, policy.Worker, policy.Priority, t.deaths >= fatalDeaths-1}
}

func (key *classKey) fits(w *worker) bool {
	return w.Covers(key.needs) && (key.worker == "" || key.worker == w.Name) &&
		!slices.ContainsFunc(key.tags.List(), func(tag string) bool { return !slices.Contains(w.Tags, tag) })
}

func (key *classKey) needsOn(w *worker) wire.Resources {
	needs := key.needs
	if key.alone {
		needs.CPUs = w.CPUs
	}
	return needs
}

// cost is the work to expect of a task. An unknown one fills a cpu's whole share.
func (t *task) cost() time.Duration {
	if !t.stage.measured || t.spec.Policy.NoRecover {
		return prefetch
	}
	return min(t.stage.typical+leastCost, prefetch)
}

func (s *Supervisor) enqueue(t *task) {
	key := t.classKey()
	c := s.classByKey[key]
	if c == nil {
		c = &class{classKey: key}
		at := len(s.classes)
		for at > 0 && s.classes[at-1].priority < key.priority {
			at--
		}
		s.classes, s.classByKey[key] = slices.Insert(s.classes, at, c), c
	}
	s.enter(t, queued)
	t.class = c
	c.size++
	// Others may wait for a task that has been tried, so it does not go to the back.
	if t.started > 0 || t.recalled || t.suspect || t.replied {
		c.all.PushFront(ticket{t, t.turn})
	} else {
		c.all.Push(ticket{t, t.turn})
	}
	if w := s.preferred(t); w != nil {
		c.homeAt(w).Push(ticket{t, t.turn})
		s.revisit(w)
	}
	if c.size == 1 {
		s.checkFit(c)
	}
}

func (s *Supervisor) preferred(t *task) (w *worker) {
	if len(s.workers) < 2 || t.recalled {
		return nil
	}
	if name := t.spec.Policy.Prefer; name != "" {
		return s.workerNamed(name)
	}
	largest := int64(0)
	for _, d := range t.inputs {
		if size := d.located.Value.Size; d.home != nil && size > largest {
			w, largest = d.home, size
		}
	}
	return w
}

func (c *class) homeAt(w *worker) *queue.FIFO[ticket] {
	if c.homes == nil {
		c.homes = map[*worker]*queue.FIFO[ticket]{}
	}
	if c.homes[w] == nil {
		c.homes[w] = &queue.FIFO[ticket]{}
	}
	return c.homes[w]
}

// checkFit deals with a class that no worker could run even when idle.
func (s *Supervisor) checkFit(c *class) {
	if c.size == 0 || s.findWorker(func(w *worker) bool { return c.fits(w) }) != nil {
		return
	}
	var failure *wire.Failure
	switch {
	case c.worker != "" && s.workerNamed(c.worker) == nil:
		failure = &wire.Failure{Reason: wire.ReasonWorkerLost, Message: fmt.Sprintf("there is no worker %q", c.worker)}
	case c.worker != "" || s.config.Closed:
		failure = &wire.Failure{Reason: wire.ReasonError, Message: s.misfit(c)}
	case len(s.workers) > 0 && !c.warned:
		c.warned = true
		s.out.Warnings = append(s.out.Warnings, fmt.Sprintf("%s waits for another worker: %s", front(&c.all), s.misfit(c)))
	}
	for failure != nil && c.size > 0 {
		s.fail(front(&c.all), failure, c.worker)
	}
}

func (s *Supervisor) misfit(c *class) string {
	var offers []string
	for _, w := range s.workers[:min(len(s.workers), 3)] {
		offers = append(offers, w.Name+" has "+describe(w.Resources, w.Tags))
	}
	return fmt.Sprintf("no worker can fit %s (%s)", describe(c.needs, c.tags.List()), strings.Join(offers, "; "))
}

func describe(r wire.Resources, tags []string) string {
	text := fmt.Sprintf("cpus = %d", r.CPUs)
	if r.Memory > 0 {
		text += ", memory = " + humanize.Bytes(uint64(r.Memory))
	}
	if r.GPUs > 0 {
		text += fmt.Sprintf(", gpus = %d", r.GPUs)
	}
	if len(tags) > 0 {
		text += ", tags = " + strings.Join(tags, " ")
	}
	return text
}

// front returns the first task that still stands in a queue, or nil.
func front(tickets *queue.FIFO[ticket]) *task {
	for ; tickets.Len() > 0; tickets.Pop() {
		if first := tickets.Front(); first.task.turn == first.turn {
			return first.task
		}
	}
	return nil
}
