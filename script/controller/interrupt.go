package controller

import (
	"errors"
	"slices"

	"github.com/tfengine/tfengine/script/lua51"
)

// ErrInterrupted ends a session that was interrupted while it waited for its
// workers, or for the work that its last line left.
var ErrInterrupted = errors.New("interrupted")

// Interrupt cancels the running line. If an actor of another line computes and so
// keeps the session from answering, a second call kills that actor.
func (s *Session) Interrupt() {
	s.unanswered.Add(1)
	s.Do(func() {}) // wakes the scheduler
}

// Stuck reports whether a call of Interrupt has had no effect yet.
func (s *Session) Stuck() bool { return s.unanswered.Load() > 0 }

// attend answers an interrupt while no actor runs.
func (c *controller) attend() error {
	s := c.session
	switch {
	case s == nil || s.unanswered.Swap(0) == 0:
	case c.main == nil || c.main.ended:
		return ErrInterrupted
	case s.running:
		s.cancelLine()
		c.main.cancelled = true
		c.wake(c.main)
	}
	return nil
}

// atCheckpoint answers an interrupt from inside an actor that computes.
func (s *Session) atCheckpoint() {
	c, presses := s.c, s.unanswered.Load()
	switch a := c.current; {
	case presses == 0:
	case a == c.main:
		s.unanswered.Store(0)
		s.cancelLine()
		panic(lua51.Unwind{Reason: ErrCancelled})
	case presses > 1 || c.main.ended || s.running && a.line == c.main.line:
		if !s.running || a.line != c.main.line {
			c.Warn("killed " + a.String() + ", which was computing")
		}
		c.kill(a) // the scheduler does the rest
		panic(lua51.Unwind{Reason: errKilled})
	}
}

func (s *Session) cancelLine() { s.cancel(s.c.main.line) }

// CancelAll ends all tasks and all other actors.
func (s *Session) CancelAll() { s.cancel(0) }

// cancel ends what was started by the lines from first on.
func (s *Session) cancel(first int32) {
	c := s.c
	// The newest go first, so that none starts in the slot of one that was killed.
	for _, h := range slices.Backward(slices.Concat(c.pending.inOrder(), c.watches)) {
		if h.line >= first {
			h.taken = true // a later receive should not find its reply
			c.killHandle(h)
		}
	}
	for h := c.main.sent; h != nil && h.line >= first; h = h.older {
		h.taken, h.heard = true, true // moves
	}
	for _, a := range inOrder(c.live) {
		if a != c.main && a.line >= first {
			c.kill(a)
		}
	}
}
