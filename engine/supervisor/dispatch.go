package supervisor

import (
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
)

// room says whether a worker should be given a task now.
type room func(w *worker, needs wire.Resources, t *task) bool

// startsAtOnce is room for the task beside everything else on the worker.
func startsAtOnce(w *worker, needs wire.Resources, _ *task) bool {
	return needs.CPUs == 0 || w.Covers(w.load.Plus(1, needs))
}

// queuesBriefly is room in the worker's own queue: for a wide task that would
// starve behind narrow ones if it waited here, or for short tasks that would
// leave the worker idle between messages. Memory and GPUs are never promised twice.
func queuesBriefly(w *worker, needs wire.Resources, t *task) bool {
	if w.load.Memory+needs.Memory > w.Memory || w.load.GPUs+needs.GPUs > w.GPUs {
		return false
	}
	return w.load.CPUs < w.CPUs || needs.CPUs == 1 && t.cost() < prefetch && w.backlog < w.share()
}

func (w *worker) share() time.Duration { return prefetch * time.Duration(w.CPUs) }

func (s *Supervisor) usable(w *worker) bool { return !w.gone && !w.draining && w.fullUntil <= s.now }

func (s *Supervisor) isHungry(w *worker) bool {
	return s.usable(w) && (w.load.CPUs < w.CPUs || w.backlog < w.share())
}

// offer lists a worker as one that may take more.
func (s *Supervisor) offer(w *worker) {
	if !w.listed && s.isHungry(w) {
		w.listed = true
		s.hungry.Push(w)
	}
}

// revisit has the next dispatch look at the tasks that prefer w, as it has gained one or gained room.
func (s *Supervisor) revisit(w *worker) {
	if !w.changed {
		w.changed, s.changed = true, append(s.changed, w)
	}
}

func (s *Supervisor) dispatch() {
	changed := s.changed
	s.changed = nil
	for _, w := range changed {
		w.changed = false
	}
	s.backups = slices.DeleteFunc(s.backups, s.tryBackup)
	for _, c := range s.classes {
		for _, hasRoom := range []room{startsAtOnce, queuesBriefly} {
			s.place(c, changed, hasRoom)
		}
	}
	s.classes = slices.DeleteFunc(s.classes, func(c *class) bool {
		if c.size == 0 {
			delete(s.classByKey, c.classKey)
		}
		return c.size == 0
	})
}

func (s *Supervisor) place(c *class, changed []*worker, hasRoom room) {
	if c.worker != "" {
		for w := s.workerNamed(c.worker); w != nil && s.give(c, &c.all, w, hasRoom); {
		}
		return
	}
	for _, w := range changed {
		for home := c.homes[w]; home != nil && s.give(c, home, w, hasRoom); {
		}
	}
	for refusals := 0; c.size > 0 && refusals < s.hungry.Len(); {
		w := s.hungry.Pop()
		w.listed = false
		if s.give(c, &c.all, w, hasRoom) {
			refusals = 0
		} else if s.isHungry(w) {
			refusals++
		}
		s.offer(w)
	}
}

// give hands the first of tickets to w, and reports whether the queue moved.
func (s *Supervisor) give(c *class, tickets *queue.FIFO[ticket], w *worker, hasRoom room) bool {
	t := front(tickets)
	if t == nil || !s.usable(w) || !hasRoom(w, c.needsOn(w), t) || !c.fits(w) {
		return false
	}
	if t.located() {
		s.assign(t, w, c.needsOn(w))
	} else {
		s.retry(t) // an input moved or was lost while it queued
	}
	return true
}

func (t *task) located() bool {
	return !slices.ContainsFunc(t.inputs, func(d *datum) bool { return d.located == nil })
}

// Backup starts a second attempt at a running task, as soon as there is room.
func (s *Supervisor) Backup(id wire.TaskID) {
	if t := s.tasks[id-1]; t.phase == running && !t.spec.Policy.Effects && !slices.Contains(s.backups, t) {
		s.backups = append(s.backups, t)
	}
}

// tryBackup reports whether the request is dealt with.
func (s *Supervisor) tryBackup(t *task) bool {
	if t.phase != running || len(t.live) != 1 || t.killed {
		return true
	}
	for _, d := range t.inputs {
		if g := (&gate{}); s.demand(d, present, g) != nil || g.missing > 0 {
			return true
		}
	}
	key, first := t.classKey(), t.live[0].worker
	able := func(w *worker) bool { return s.usable(w) && key.fits(w) }
	onlyFirst := s.findWorker(func(w *worker) bool { return w != first && able(w) }) == nil
	for _, w := range s.hungry.Items() {
		if (w != first || onlyFirst) && able(w) && startsAtOnce(w, key.needsOn(w), t) {
			s.assign(t, w, key.needsOn(w))
			return true
		}
	}
	return false
}

// recallUnstarted asks for tasks back that have sat on a busy worker since
// before the given time while another worker has a free cpu.
func (s *Supervisor) recallUnstarted(before time.Duration) {
	free := 0
	spare := func(w *worker) int {
		if !s.usable(w) {
			return 0
		}
		return max(w.CPUs-w.load.CPUs, 0)
	}
	for _, w := range s.workers {
		free += spare(w)
	}
	for _, w := range s.workers {
		if free == spare(w) {
			continue
		}
		stuck := 0
		for _, a := range w.attempts {
			if !a.started && a.assigned < before {
				stuck++
			}
		}
		if stuck > 0 {
			s.ordersFor(w).Recall = (stuck + 1) / 2
		}
	}
}
