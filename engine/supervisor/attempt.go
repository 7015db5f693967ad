package supervisor

import (
	"fmt"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/wire"
)

const (
	// fatalDeaths is how many workers may die under a task before it fails.
	fatalDeaths = 3
	// mostMishaps bounds the reruns for failed fetches and full disks.
	mostMishaps = 25
	// fullDiskPause is how long a worker with a full disk gets no work.
	fullDiskPause = 30 * time.Second
)

type attempt struct {
	id        wire.AttemptID
	task      *task
	worker    *worker
	needs     wire.Resources
	cost      time.Duration
	assigned  time.Duration
	number    int
	started   bool
	abandoned bool // its result no longer counts, but it holds its place until it ends
}

func (s *Supervisor) assign(t *task, w *worker, needs wire.Resources) {
	a := &attempt{id: wire.AttemptID(s.nextSerial()), task: t, worker: w, needs: needs, cost: t.cost(), assigned: s.now}
	if a.number = int(t.started) + 1; len(t.live) > 0 && !t.live[0].started {
		a.number++
	}
	if t.stage.Began == 0 {
		t.stage.Began = s.now + 1
	}
	t.live, w.attempts[a.id] = append(t.live, a), a
	w.load, w.backlog = w.load.Plus(1, needs), w.backlog+a.cost
	if t.phase != running {
		s.enter(t, running)
	}
	assignment := wire.Assignment{Attempt: a.id, Number: a.number, Seed: t.owner(), CPUs: needs.CPUs, Solo: t.suspect, Task: t.spec}
	for _, d := range t.inputs {
		assignment.Inputs = append(assignment.Inputs, d.located)
	}
	orders := s.ordersFor(w)
	orders.Assign = append(orders.Assign, assignment)
}

func (s *Supervisor) markStarted(a *attempt) {
	if !a.started {
		a.started = true
		if a.task.started++; a.task.started > 1 {
			a.task.stage.Repeated++
		}
	}
}

// release takes an attempt off its worker, and reports whether it still counted.
func (s *Supervisor) release(a *attempt) bool {
	w := a.worker
	delete(w.attempts, a.id)
	w.load, w.backlog = w.load.Plus(-1, a.needs), w.backlog-a.cost
	s.offer(w)
	s.revisit(w)
	if a.task.live = slices.DeleteFunc(a.task.live, func(other *attempt) bool { return other == a }); len(a.task.live) == 0 {
		a.task.live = nil
	}
	return !a.abandoned
}

func (s *Supervisor) orderKill(a *attempt) {
	orders := s.ordersFor(a.worker)
	orders.Kill = append(orders.Kill, a.id)
}

func (s *Supervisor) abandonAttempts(t *task) {
	for _, a := range t.live {
		a.abandoned = true
		s.orderKill(a)
	}
	t.live = nil
}

// again gives a task with no attempt left another, unless it was killed.
func (s *Supervisor) again(t *task, worker string) {
	if t.killed {
		s.fail(t, killed, worker)
	} else {
		s.retry(t)
	}
}

func (s *Supervisor) attemptEnded(a *attempt, result *wire.Result) {
	s.noteEnded(a, result)
	t, w := a.task, a.worker
	if !s.release(a) {
		// A blob with the name of one that a later attempt is making must stay.
		if result.Failure == nil && t.phase == idle {
			s.heldBy(w, result.Blobs())
			s.discard(t, result)
			for _, d := range t.outputs {
				s.freeIfDropped(d)
			}
		}
		return
	}
	failure := result.Failure
	if failure == nil && slices.ContainsFunc(result.Outputs, func(output wire.Source) bool { return !output.IsOutput() }) {
		failure = &wire.Failure{Reason: wire.ReasonError, Message: "the worker sent an output with an unsafe name, which was refused"}
	}
	if failure == nil || failure.Unavailable == nil {
		s.markStarted(a)
	} else if a.started {
		t.started-- // it never got to run
	}
	if failure != nil {
		s.attemptFailed(t, w, failure)
		return
	}
	t.stage.measure(result.Seconds)
	s.heldBy(w, result.Blobs())
	s.abandonAttempts(t)
	s.finish(t, result, w.Name)
}

func (s *Supervisor) attemptFailed(t *task, w *worker, failure *wire.Failure) {
	if failure.DiskFull {
		w.fullUntil = s.now + fullDiskPause
	}
	switch {
	case len(t.live) > 0: // the other attempt decides
	case t.killed:
		s.fail(t, &wire.Failure{Reason: killed.Reason, Message: killed.Message, Stderr: failure.Stderr}, w.Name)
	case failure.Unavailable != nil:
		s.refetch(t, failure.Unavailable, w.Name)
	case failure.DiskFull:
		s.diskFilled(t, w, failure)
	case failure.Reason != wire.ReasonInput && int(t.retried) < t.spec.Policy.Retries:
		t.own().retried++
		s.retry(t)
	default:
		s.fail(t, failure, w.Name)
	}
}

func (s *Supervisor) refetch(t *task, unavailable *wire.Unavailable, worker string) {
	s.Unreachable(unavailable)
	if t.own().mishaps++; t.mishaps > mostMishaps {
		s.fail(t, &wire.Failure{Reason: wire.ReasonInput, Message: unavailable.Error()}, worker)
	} else {
		s.retry(t)
	}
}

func (s *Supervisor) diskFilled(t *task, w *worker, failure *wire.Failure) {
	key := t.classKey()
	elsewhere := s.findWorker(func(other *worker) bool { return s.usable(other) && key.fits(other) })
	if t.own().mishaps++; elsewhere == nil || t.mishaps > mostMishaps {
		s.abort(fmt.Errorf("the disk of worker %s is full, and no other worker can take %s: %s", w.Name, t, failure.Message))
	} else {
		s.out.Warnings = append(s.out.Warnings, fmt.Sprintf("the disk of worker %s is full; other workers take its tasks", w.Name))
	}
	s.retry(t)
}

func (s *Supervisor) attemptLost(a *attempt) {
	s.noteEnded(a, nil)
	t, name := a.task, a.worker.Name
	if !s.release(a) {
		return
	}
	t.suspect = true
	if a.started {
		t.own().deaths++
	}
	switch {
	case len(t.live) > 0:
	case t.killed || t.spec.Policy.Movable() && t.deaths < fatalDeaths:
		s.again(t, name)
	case t.spec.Policy.Movable():
		message := fmt.Sprintf("%d workers died while they ran it, the last being %s", t.deaths, name)
		s.fail(t, &wire.Failure{Reason: wire.ReasonWorkerLost, Message: message}, name)
	default:
		s.fail(t, &wire.Failure{Reason: wire.ReasonWorkerLost, Message: "worker " + name + " was lost"}, name)
	}
}
