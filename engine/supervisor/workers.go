package supervisor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// WorkerID names one link to a worker. A worker that comes back gets a new one.
type WorkerID uint64

type worker struct {
	*wire.WorkerInfo
	id       WorkerID
	attempts map[wire.AttemptID]*attempt
	load     wire.Resources // of the attempts
	backlog  time.Duration  // their expected work
	blobs    map[blob.ID]bool
	orders   *wire.Orders

	fullUntil             time.Duration // it gets no work before then, because its disk filled
	listed                bool          // in Supervisor.hungry
	changed               bool          // in Supervisor.changed
	draining, handingOver bool
	handedOver, gone      bool
}

// Join adds a worker, which has the given blobs from earlier links.
func (s *Supervisor) Join(id WorkerID, info *wire.WorkerInfo, holds []blob.ID) {
	if old := s.workerAt(info.Addr); old != nil {
		s.Lose(old.id)
	}
	if twin := s.workerNamed(info.Name); twin != nil {
		s.out.Warnings = append(s.out.Warnings, fmt.Sprintf("the workers at %s and %s are both named %s; the name now means the second", twin.Addr, info.Addr, info.Name))
	}
	w := &worker{WorkerInfo: info, id: id, attempts: map[wire.AttemptID]*attempt{}, blobs: map[blob.ID]bool{}}
	s.workers, s.workerByID[id] = append(s.workers, w), w
	s.noteWorker(activity.Joined, w)
	s.heldBy(w, holds)
	s.offer(w)
	s.out.Notices = append(s.out.Notices, Notice{Joined: info})
}

func (s *Supervisor) workerAt(addr string) *worker {
	return s.findWorker(func(w *worker) bool { return w.Addr == addr })
}

func (s *Supervisor) workerNamed(name string) *worker {
	return s.findWorker(func(w *worker) bool { return w.Name == name })
}

// findWorker prefers the newest, because a restarted worker's old link may linger.
func (s *Supervisor) findWorker(match func(*worker) bool) *worker {
	for _, w := range slices.Backward(s.workers) {
		if match(w) {
			return w
		}
	}
	return nil
}

// Lose says that the link to a worker has ended.
func (s *Supervisor) Lose(id WorkerID) {
	w := s.workerByID[id]
	if w == nil {
		return
	}
	w.gone = true
	s.noteWorker(activity.Left, w)
	delete(s.workerByID, id)
	s.workers = slices.DeleteFunc(s.workers, func(other *worker) bool { return other == w })
	s.out.Notices = append(s.out.Notices, Notice{Lost: w.WorkerInfo})
	for id := range w.blobs {
		s.copies[id].forget(id, w)
	}
	byID := func(a, b *attempt) int { return cmp.Compare(a.id, b.id) }
	for _, a := range slices.SortedFunc(maps.Values(w.attempts), byID) {
		s.attemptLost(a)
	}
	for _, c := range slices.Clone(s.classes) {
		s.checkFit(c)
	}
}

// Report applies what a worker said. Anything about an attempt that it does not hold is stale.
func (s *Supervisor) Report(id WorkerID, report *wire.Report) {
	w := s.workerByID[id]
	if w == nil {
		return
	}
	s.noteReport(w, report)
	s.heldBy(w, report.Holds)
	w.draining = w.draining || report.Draining
	for _, id := range report.Started {
		if a := w.attempts[id]; a != nil {
			s.markStarted(a)
		}
	}
	for i := range report.Statuses {
		status := &report.Statuses[i]
		// A backup's own progress would look like the task going backwards.
		if a := w.attempts[status.Attempt]; a != nil && !a.abandoned && !a.task.replied && a.task.live[0] == a {
			s.out.Notices = append(s.out.Notices, Notice{Task: a.task.id, Status: status, Worker: w.Name})
		}
	}
	for i := range report.Results {
		if a := w.attempts[report.Results[i].Attempt]; a != nil {
			s.attemptEnded(a, &report.Results[i])
		}
	}
	for _, id := range slices.Backward(report.Returned) {
		if a := w.attempts[id]; a != nil && s.release(a) && len(a.task.live) == 0 {
			a.task.recalled = true
			s.again(a.task, w.Name)
		}
	}
	s.drain(w)
}

// drain lets a leaving worker go once it is idle and the master has the blobs
// that only it holds.
func (s *Supervisor) drain(w *worker) {
	if !w.draining || w.gone || w.handingOver || len(w.attempts) > 0 {
		return
	}
	if w.handedOver {
		s.ordersFor(w).Bye = &wire.Bye{}
		return
	}
	var sole []wire.Source
	for id := range w.blobs {
		c := s.copies[id]
		if !c.atMaster && id.Owner != 0 && !slices.ContainsFunc(c.workers, func(other *worker) bool { return !other.draining }) {
			sole = append(sole, wire.Source{Kind: wire.Blob, Name: "data of " + w.Name, ID: id, Holders: []string{w.Addr}})
		}
	}
	slices.SortFunc(sole, func(a, b wire.Source) int { return cmp.Compare(a.ID.String(), b.ID.String()) })
	w.handingOver, w.handedOver = true, true
	s.out.Saves = append(s.out.Saves, Save{Outputs: sole, Done: func(err error) {
		stillWanted := slices.DeleteFunc(slices.Clone(sole), func(source wire.Source) bool { return !w.blobs[source.ID] })
		switch {
		case err == nil:
			s.heldByMaster(stillWanted)
		case len(stillWanted) < len(sole) && !w.gone:
			w.handedOver = false // it failed on a blob that was dropped meanwhile
		default:
			s.out.Warnings = append(s.out.Warnings, fmt.Sprintf("worker %s leaves with data that is rebuilt if needed: %v", w.Name, err))
		}
		w.handingOver = false
		s.drain(w)
	}})
}

func (s *Supervisor) ordersFor(w *worker) *wire.Orders {
	if w.orders == nil {
		w.orders, s.ordered = &wire.Orders{}, append(s.ordered, w)
	}
	return w.orders
}
