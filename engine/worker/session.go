package worker

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
)

// session is the worker's side of one link to one master.
type session struct {
	worker  *Worker
	hello   *wire.MasterHello
	link    *link.ToMaster
	depot   *depot.Depot
	ctx     context.Context // ends with the link
	running sync.WaitGroup
	ended   chan struct{}

	// These belong to the worker's mutex.
	queue     queue.FIFO[*attempt]
	attempts  map[wire.AttemptID]*attempt
	cpus      int
	turn      uint64
	bays      []*bay
	executors []*executorProcess
}

var errLinkEnded = errors.New("the link to the master ended")

// Serve works for the master behind l until the link ends.
func (w *Worker) Serve(l *link.ToMaster) {
	defer l.Close()
	first, err := l.Receive()
	if err != nil || first.Hello == nil {
		return // not a master, or one that has gone
	}
	answerOnly := func(refusal string) {
		l.Send(&wire.Report{Hello: &w.config.Info, Refusal: refusal})
		_, _ = l.Receive() // the asker closes once it has the answer
	}
	if first.Hello.Job == "" {
		answerOnly("")
		return
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	s := &session{worker: w, hello: first.Hello, link: l, ctx: ctx, ended: make(chan struct{}), attempts: map[wire.AttemptID]*attempt{}}
	if admitted, err := w.admit(s); !admitted {
		if files.IsFull(err) {
			w.config.Storage.Reclaim()
		}
		if err != nil {
			answerOnly(err.Error())
		}
		return
	}
	defer w.served.Done()
	l.Send(&wire.Report{Hello: &w.config.Info, Holds: s.depot.Blobs.List()})
	bye := s.obey()
	cancel(errLinkEnded)
	s.end(bye != nil && bye.Forget)
}

// admit registers a session, after ending any older one of the same job.
func (w *Worker) admit(s *session) (admitted bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for old := w.sessionOf(s.hello.Job); old != nil; old = w.sessionOf(s.hello.Job) {
		if old.hello.Epoch > s.hello.Epoch {
			return false, nil
		}
		old.link.Close()
		w.mu.Unlock()
		<-old.ended
		w.mu.Lock()
	}
	if w.draining {
		return false, nil
	}
	if s.depot, err = w.config.Storage.Open(s.hello, s.reportCopies); err != nil {
		return false, err
	}
	w.sessions = append(w.sessions, s)
	w.served.Add(1)
	return true, nil
}

func (s *session) obey() *wire.Bye {
	for {
		orders, err := s.link.Receive()
		if err != nil || slices.ContainsFunc(orders.Assign, s.worker.isImpossible) {
			return nil
		}
		s.depot.DropAll(orders.Drop)
		if orders.Bye != nil {
			return orders.Bye
		}
		s.apply(orders)
	}
}

// isImpossible reports whether an assignment could never start here, which no sound master sends.
func (w *Worker) isImpossible(a wire.Assignment) bool {
	needs := a.Task.Needs
	needs.CPUs = a.CPUs
	return !needs.Covers(wire.Resources{}) || !w.config.Info.Covers(needs)
}

// isRemote reports whether the master is another process.
func (s *session) isRemote() bool { return s.depot.Dial != nil }

func (s *session) apply(orders *wire.Orders) {
	s.worker.mu.Lock()
	defer s.worker.mu.Unlock()
	attempts := make([]attempt, len(orders.Assign))
	for i := range attempts {
		a := &attempts[i]
		a.Assignment, s.attempts[orders.Assign[i].Attempt] = &orders.Assign[i], a
		if a.Task.Program == nil && a.Task.Function == nil {
			s.running.Go(func() { s.run([]*attempt{a}) }) // a copy takes no slot
		} else {
			s.queue.Push(a)
		}
	}
	for _, id := range orders.Heard {
		if a := s.attempts[id]; a != nil && a.heard != nil {
			a.heard()
		}
	}
	for _, id := range orders.Kill {
		if a := s.attempts[id]; a != nil {
			a.kill()
		}
	}
	if len(orders.Kill) > 0 {
		s.returnQueued(func(a *attempt) bool { return a.killed })
	}
	s.worker.schedule()
	s.giveBack(orders.Recall, false)
}

// giveBack returns up to n queued attempts to the master, the newest first.
func (s *session) giveBack(n int, pinnedToo bool) {
	if n > 0 {
		s.returnQueued(func(a *attempt) bool {
			if n == 0 || a.Task.Policy.Worker != "" && !pinnedToo {
				return false
			}
			n--
			return true
		})
	}
}

func (s *session) returnQueued(chosen func(*attempt) bool) {
	var kept []*attempt
	var returned []wire.AttemptID
	for s.queue.Len() > 0 {
		if a := s.queue.PopBack(); chosen(a) {
			returned = append(returned, a.Attempt)
			delete(s.attempts, a.Attempt)
		} else {
			kept = append(kept, a)
		}
	}
	for _, a := range slices.Backward(kept) {
		s.queue.Push(a)
	}
	if slices.Reverse(returned); len(returned) > 0 {
		s.link.Send(&wire.Report{Returned: returned})
	}
}

// requeue puts back attempts that an executor did not get to.
func (s *session) requeue(attempts []*attempt) {
	if len(attempts) == 0 {
		return
	}
	s.worker.mu.Lock()
	defer s.worker.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	for _, a := range slices.Backward(attempts) {
		s.queue.PushFront(a)
	}
	if slices.ContainsFunc(attempts, func(a *attempt) bool { return a.killed }) {
		s.returnQueued(func(a *attempt) bool { return a.killed })
	}
	s.worker.schedule()
}

// takeBatch takes the first attempt and, if it is a plain function, up to most like it.
func (s *session) takeBatch(most int) []*attempt {
	batch := []*attempt{s.queue.Pop()}
	for batch[0].batchable() && len(batch) < most && s.queue.Len() > 0 && s.queue.Front().batchable() {
		batch = append(batch, s.queue.Pop())
	}
	return batch
}

// sender lets the reports about single tasks gather while enough others are queued to keep the
// worker busy, so that many share a wake-up of the master and a sync. The caller holds the worker's mutex.
func (s *session) sender(mayWait bool) func(*wire.Report) {
	if mayWait && s.queue.Len() > s.worker.config.Info.CPUs {
		return s.link.SendSoon
	}
	return s.link.Send
}

func (s *session) report(results []wire.Result) {
	if len(results) == 0 {
		return
	}
	s.worker.mu.Lock()
	for i := range results {
		delete(s.attempts, results[i].Attempt)
		s.worker.totals.count(&results[i])
	}
	send := s.sender(len(results) == 1)
	s.worker.mu.Unlock()
	if slices.ContainsFunc(results, func(r wire.Result) bool { return r.Failure != nil && r.Failure.DiskFull }) {
		s.worker.config.Storage.Reclaim()
	}
	if s.isRemote() && slices.ContainsFunc(results, func(r wire.Result) bool { return r.Failure != nil }) && s.lostItsFolders() {
		s.link.Close() // the next link starts afresh
		return
	}
	// What ends because the link did is not the task's failure.
	if s.ctx.Err() == nil {
		send(&wire.Report{Results: results})
	}
}

func (s *session) lostItsFolders() bool {
	_, blobsErr := os.Stat(s.depot.Blobs.Dir())
	_, scratchErr := os.Stat(s.depot.Scratch)
	return blobsErr != nil || scratchErr != nil
}

func (s *session) end(forget bool) {
	w := s.worker
	w.mu.Lock()
	s.queue = queue.FIFO[*attempt]{}
	w.schedule()
	w.mu.Unlock()
	s.running.Wait()
	for _, e := range s.executors {
		e.close()
	}
	for _, b := range s.bays {
		b.close()
	}
	if s.isRemote() { // a local worker is about to end, and its keeper does this
		w.keeper.Sweep(s.hello.Job)
	}
	s.depot.Tidy()
	w.config.Storage.Close(s.depot, forget)
	w.mu.Lock()
	w.sessions = slices.DeleteFunc(w.sessions, func(other *session) bool { return other == s })
	w.mu.Unlock()
	close(s.ended)
}

// borrow takes the most recently used item from one of the session's pools.
func borrow[T any](s *session, pool *[]*T) *T {
	s.worker.mu.Lock()
	defer s.worker.mu.Unlock()
	if len(*pool) == 0 {
		return nil
	}
	last := len(*pool) - 1
	item := (*pool)[last]
	*pool = (*pool)[:last]
	return item
}

func restore[T any](s *session, pool *[]*T, item *T) {
	s.worker.mu.Lock()
	defer s.worker.mu.Unlock()
	*pool = append(*pool, item)
}
