package controller

import (
	"errors"
	"slices"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

// Session is a controller whose main actor runs one line after another, so all
// lines share a mailbox. Interrupt and Do are safe for any goroutine; the other
// methods are for the main actor.
type Session struct {
	c       *controller
	running bool // a line
	waiting bool // for the user
	told    struct{ failed, crashed int }

	unanswered atomic.Int32 // calls of Interrupt
}

// ErrCancelled is the error of a line that the user stopped.
var ErrCancelled = errors.New("cancelled")

// NewSession prepares a session. Its lines must be compiled under the name of config.Script.
func NewSession(config Config) *Session {
	s := &Session{c: newController(config, &lua51.Chunk{Name: config.Script.Name})}
	s.c.session = s
	lua51.Interruptible(s.c.L, s.atCheckpoint)
	return s
}

// Run runs prompt as the main actor, then what it leaves, and ends as the function Run does.
func (s *Session) Run(prompt func(*lua.LState)) error {
	defer lua51.Reset(s.c.L)
	return s.c.run(func(L *lua.LState) int {
		prompt(L)
		return 0
	})
}

// Modules is what the session can require.
func (s *Session) Modules() *modules.Set { return s.c.modules }

// Wait calls read on another goroutine, and lets actors and tasks go on until it returns.
func (s *Session) Wait(L *lua.LState, read func()) {
	c := s.c
	s.waiting = true
	go func() {
		read()
		c.completed.Put(func() {
			s.waiting = false
			c.wake(c.main)
		})
	}()
	c.waitFor(L, forever, nil, func() bool { return !s.waiting })
}

// Do has the scheduler call look when no Lua code is running.
func (s *Session) Do(look func()) { s.c.completed.Put(look) }

// Line calls the function on top of L's stack as a new line. What it starts, itself
// or through new actors, is what Interrupt cancels.
func (s *Session) Line(L *lua.LState) (err error) {
	s.c.main.line++
	s.running = true
	defer func() {
		s.running = false
		cause := recover()
		if unwind, ok := cause.(lua51.Unwind); ok && unwind.Reason == any(ErrCancelled) {
			err = ErrCancelled
		} else if cause != nil {
			panic(cause)
		}
	}()
	err = lua51.Call(L, 0, 0)
	s.atCheckpoint() // the line's last call, such as os.execute, may have been interrupted
	if failure, ok := errors.AsType[*lua51.Error](err); ok {
		return s.c.main.origin(failure)
	}
	return err
}

// News returns the failures since it was last called that no actor is there to hear of.
// They then count as heard.
func (s *Session) News() (news []string) {
	c := s.c
	for _, h := range c.failed[s.told.failed:] {
		if !h.heard && !h.owner.abandoned && (h.owner == c.main || h.owner.ended) {
			h.heard, news = true, append(news, h.errorText())
		}
	}
	for _, a := range c.crashed[s.told.crashed:] {
		if !a.heard && a.parent == c.main {
			a.heard, news = true, append(news, a.String()+" failed: "+a.err.Message)
		}
	}
	s.told.failed, s.told.crashed = len(c.failed), len(c.crashed)
	return news
}

// Work is what has not ended.
type Work struct {
	Tasks  []TaskCount // in the order in which they were sent
	Writes []string    // paths
	Actors []string
}

// TaskCount is how many tasks have one name.
type TaskCount struct {
	Name  string
	Count int
}

// Outstanding returns the work that has not ended.
func (s *Session) Outstanding() (work Work) {
	c, places := s.c, map[string]int{}
	c.poll()
	for _, h := range c.pending.inOrder() {
		if _, known := places[h.name]; !known {
			places[h.name], work.Tasks = len(work.Tasks), append(work.Tasks, TaskCount{Name: h.name})
		}
		work.Tasks[places[h.name]].Count++
	}
	for path := range c.writes {
		work.Writes = append(work.Writes, path)
	}
	slices.Sort(work.Writes)
	for _, a := range inOrder(c.live)[1:] {
		work.Actors = append(work.Actors, a.String()+" ("+a.activity()+")")
	}
	return work
}

func (a *actor) activity() string {
	switch {
	case a.runnable:
		return "ready to run"
	case a.receiving:
		return "waiting for a message"
	case a.sent != nil:
		return "waiting, with commands outstanding"
	case a.alarm >= 0:
		return "sleeping"
	}
	return "waiting"
}
