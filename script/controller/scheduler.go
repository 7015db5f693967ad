package controller

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/system"
)

type scheduler struct {
	main, current *actor
	live          map[*actor]bool
	spawned       int
	runnable      queue.FIFO[*actor]
	alarms        alarms
	moving        int // writes that run beside the actors
	crashed       []*actor
	stopped       error // by os.exit or params
}

// schedule runs actors and delivers messages until nothing more can happen.
func (c *controller) schedule() error {
	for {
		for n := c.runnable.Len(); n > 0; n-- {
			c.current = c.runnable.Pop()
			c.current.runnable = false
			c.enterScope(c.current.scope)
			c.current.resume()
			if c.stopped != nil {
				return c.stopped
			}
			if c.main.err != nil {
				return c.mainFailure()
			}
		}
		c.poll()
		if c.session != nil {
			c.completeAll()
		}
		if err := c.attend(); err != nil {
			return err
		}
		if c.runnable.Len() > 0 {
			continue
		}
		if !c.expectsMore() {
			if c.main.ended {
				return nil
			}
			c.breakDeadlock()
		} else if err := c.idle(); err != nil {
			return err
		}
	}
}

// expectsMore reports whether anything from outside the actors can still wake one.
func (c *controller) expectsMore() bool {
	return c.pending.count+c.moving+len(c.alarms) > 0 ||
		!c.main.ended && c.Cluster && len(c.watches) > 0 ||
		c.session != nil && c.session.waiting
}

func (c *controller) completeAll() {
	completed, _ := c.completed.Poll(nil)
	for _, complete := range completed {
		complete()
	}
}

// poll delivers what has arrived, without waiting and without running any actor.
func (c *controller) poll() {
	if !c.awaited {
		c.awaited = true
		c.Master.Await()
	}
	c.notices, _ = c.Master.Notices.Poll(c.notices)
	for i := range c.notices {
		c.deliver(&c.notices[i])
	}
	if c.moving > 0 {
		c.completeAll()
	}
	for len(c.alarms) > 0 && !time.Now().Before(c.alarms[0].deadline) {
		c.wake(heap.Pop(&c.alarms).(*actor))
	}
}

func (c *controller) idle() error {
	var alarm <-chan time.Time
	if len(c.alarms) > 0 {
		alarm = time.After(time.Until(c.alarms[0].deadline))
	}
	select {
	case <-c.Master.Notices.Ready():
	case <-c.completed.Ready():
	case <-alarm:
	case <-c.Master.Context().Done():
		return context.Cause(c.Master.Context())
	}
	return nil
}

func (c *controller) awaitWorkers() error {
	if err := c.Master.Settle(); err != nil {
		return err
	}
	if c.poll(); len(c.workers) < c.MinWorkers {
		notice := time.AfterFunc(2*time.Second, func() { c.Warn(fmt.Sprintf("waiting until the cluster has %d worker(s)", c.MinWorkers)) })
		defer notice.Stop()
	}
	for ; len(c.workers) < c.MinWorkers; c.poll() {
		if err := cmp.Or(c.idle(), c.attend()); err != nil {
			return err
		}
	}
	return nil
}

// breakDeadlock raises an error in one waiting actor: the oldest that waits for
// a message, since others can only be waiting for actors. In a session, the actors
// of earlier lines are spared: a later line may send them one.
func (c *controller) breakDeadlock() {
	var victim *actor
	for a := range c.live {
		if a.receiving && a.line == c.main.line && (victim == nil || a.number < victim.number) {
			victim = a
		}
	}
	if victim == nil {
		victim = c.main
	}
	victim.deadlocked = true
	c.wake(victim)
}

func (c *controller) wake(a *actor) {
	if !a.runnable {
		a.runnable = true
		c.runnable.Push(a)
	}
}

func (c *controller) wakeAll(waiters *[]*actor) {
	for _, a := range *waiters {
		c.wake(a)
	}
	*waiters = nil
}

// forever is the deadline of a wait that has none.
var forever time.Time

// deadline returns the time given by an optional argument in seconds.
func deadline(L *lua.LState, n int) time.Time {
	if L.Get(n) == lua.LNil {
		return forever
	}
	return time.Now().Add(system.CheckSeconds(L, n))
}

// waitFor parks the running actor until ready is true, and reports false if the
// deadline comes first. Whoever makes it true wakes the waiters.
func (c *controller) waitFor(L *lua.LState, until time.Time, waiters *[]*actor, ready func() bool) bool {
	a := c.current
	for parked := false; !ready(); parked = true {
		if parked && !until.IsZero() && !time.Now().Before(until) {
			return false
		}
		if waiters != nil && !slices.Contains((*waiters)[max(len(*waiters)-4, 0):], a) {
			*waiters = append(*waiters, a)
		}
		if a.deadline = until; !until.IsZero() {
			heap.Push(&c.alarms, a)
		}
		a.yield(struct{}{})
		if a.alarm >= 0 {
			heap.Remove(&c.alarms, a.alarm)
		}
		if a.ended {
			panic(lua51.Unwind{Reason: errKilled})
		}
		if a.cancelled {
			a.cancelled, a.deadlocked, a.receiving = false, false, false
			panic(lua51.Unwind{Reason: ErrCancelled})
		}
		if a.deadlocked {
			a.deadlocked, a.receiving = false, false
			command.Raise(L, errors.New("nothing can ever arrive: no command is outstanding, and every actor is waiting"))
		}
	}
	return true
}

func (c *controller) sleep(L *lua.LState) int {
	c.waitFor(L, time.Now().Add(system.CheckSeconds(L, 1)), nil, func() bool { return false })
	return 0
}

// alarms is a heap of the actors that wait with a deadline.
type alarms []*actor

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].deadline.Before(h[j].deadline) }

func (h alarms) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].alarm, h[j].alarm = i, j
}

func (h *alarms) Push(a any) {
	a.(*actor).alarm = len(*h)
	*h = append(*h, a.(*actor))
}

func (h *alarms) Pop() any {
	last := (*h)[len(*h)-1]
	last.alarm, *h = -1, (*h)[:len(*h)-1]
	return last
}
