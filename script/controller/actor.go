package controller

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

type actor struct {
	number int
	scope  *scope
	line   int32 // of a session: the one that started it, or that the main actor runs
	value  *lua.LUserData
	resume func() (struct{}, bool)
	yield  func(struct{}) bool

	runnable, receiving, deadlocked, cancelled bool
	deadline                                   time.Time
	alarm                                      int // its place among the alarms, or -1

	mailbox  mailbox
	sent     *handle // the newest of its commands that has not replied
	parent   *actor
	children map[*actor]bool

	ended, heard, killed, abandoned bool
	results                         []lua.LValue
	err                             *lua51.Error
	cause                           *lua51.Error // the last error of another actor that it raised
	waiters                         []*actor
}

func (a *actor) String() string { return fmt.Sprint("actor ", a.number) }

func inOrder(actors map[*actor]bool) []*actor {
	return slices.SortedFunc(maps.Keys(actors), func(x, y *actor) int { return x.number - y.number })
}

var errKilled = errors.New("the actor was killed")

func (c *controller) spawn(parent *actor, fn lua.LValue, args []lua.LValue) *actor {
	c.spawned++
	a := &actor{number: c.spawned, alarm: -1, parent: parent}
	if parent != nil {
		a.scope = parent.scope.forActor()
	} else {
		a.scope = &scope{random: rand.NewPCG(c.Seed, 0)}
	}
	a.value = &lua.LUserData{Value: a, Env: c.L.Env, Metatable: c.types.actor}
	a.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		if a.yield = yield; !a.ended {
			c.runActor(a, fn, args)
		}
		fn, args = nil, nil // its handles keep an actor, which must not keep what came before it
	})
	if c.live == nil {
		c.live = map[*actor]bool{}
	}
	c.live[a] = true
	if a.adoptBy(parent); parent != nil {
		a.line = parent.line
	}
	c.wake(a)
	return a
}

func (a *actor) adoptBy(parent *actor) {
	if a.parent = parent; parent != nil {
		if parent.children == nil {
			parent.children = map[*actor]bool{}
		}
		parent.children[a] = true
	}
}

func (c *controller) runActor(a *actor, fn lua.LValue, args []lua.LValue) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case lua51.Unwind:
			if reason := cause.Reason.(error); !errors.Is(reason, errKilled) {
				c.stopped = reason
			}
		default:
			panic(cause)
		}
	}()
	L := lua51.NewThread(c.L)
	L.Push(fn)
	for _, arg := range args {
		L.Push(arg)
	}
	if err := lua51.Call(L, len(args), lua.MultRet); err != nil {
		failure, _ := errors.AsType[*lua51.Error](err)
		a.err = a.origin(failure)
		c.crashed = append(c.crashed, a)
		c.abandonWork(a)
	} else {
		for i := 1; i <= L.GetTop(); i++ {
			a.results = append(a.results, L.Get(i))
		}
	}
	c.end(a)
}

// origin returns an error that a only passed on as it was where it began.
func (a *actor) origin(err *lua51.Error) *lua51.Error {
	// If it began in a model, the user's own lines are in a's traceback alone.
	if a.cause != nil && a.cause.Value == err.Value && slices.ContainsFunc(strings.Split(a.cause.Traceback, "\n\t")[1:], isUserFrame) {
		return a.cause
	}
	return err
}

func isUserFrame(frame string) bool {
	return !modules.IsStandard(frame) && !strings.HasPrefix(frame, "[C]") && !strings.HasPrefix(frame, "(tail call)")
}

func (c *controller) end(a *actor) {
	a.ended, a.mailbox = true, mailbox{}
	delete(c.live, a)
	if a.parent != nil {
		delete(a.parent.children, a)
	}
	for child := range a.children {
		child.adoptBy(a.parent)
	}
	c.watches = slices.DeleteFunc(c.watches, func(watch *handle) bool { return watch.owner == a })
	c.wakeAll(&a.waiters)
}

// abandonWork ends the tasks and actors that a started. Nobody need hear of them.
func (c *controller) abandonWork(a *actor) {
	a.abandoned = true
	for _, child := range inOrder(a.children) {
		c.kill(child)
	}
	for h := a.sent; h != nil; h = h.older {
		c.killHandle(h)
	}
}

func (c *controller) kill(a *actor) {
	if a.heard = true; !a.ended {
		a.killed = true
		c.abandonWork(a)
		c.end(a)
		c.wake(a) // to unwind
	}
}

func (c *controller) luaSpawn(L *lua.LState) int {
	fn := L.CheckFunction(1)
	var args []lua.LValue
	for i := 2; i <= L.GetTop(); i++ {
		args = append(args, L.Get(i))
	}
	L.Push(c.spawn(c.current, fn, args).value)
	return 1
}

func (c *controller) self(L *lua.LState) int {
	L.Push(c.current.value)
	return 1
}

func (c *controller) actorWait(L *lua.LState) int {
	a := check[*actor](L, "actor")
	if a == c.current {
		command.Raise(L, errors.New("an actor cannot wait for itself"))
	}
	if !c.waitFor(L, deadline(L, 2), &a.waiters, func() bool { return a.ended }) {
		L.Push(lua.LNil)
		return 1
	}
	if a.heard = true; a.killed {
		command.Raise(L, errKilled)
	}
	if a.err != nil {
		c.current.cause = a.err
		lua51.Raise(L, a.err.Value)
	}
	for _, result := range a.results {
		L.Push(result)
	}
	return len(a.results)
}

func (c *controller) actorDone(L *lua.LState) int {
	L.Push(lua.LBool(check[*actor](L, "actor").ended))
	return 1
}

func (c *controller) actorKill(L *lua.LState) int {
	a := check[*actor](L, "actor")
	if a == c.main && c.session != nil {
		command.Raise(L, errors.New("the REPL's own actor cannot be killed; leave with Ctrl-D"))
	}
	if c.kill(a); c.current.ended {
		panic(lua51.Unwind{Reason: errKilled})
	}
	return 0
}

func (c *controller) unheardActorErrors() (unheard []error) {
	for _, a := range c.crashed {
		if !a.heard && a != c.main && (a.parent == nil || a.parent == c.main || !a.parent.abandoned) {
			unheard = append(unheard, a.err)
		}
	}
	return unheard
}

// mainFailure adds the errors of other actors, since one of them is often the cause.
func (c *controller) mainFailure() error {
	if others := c.unheardActorErrors(); len(others) > 0 {
		return fmt.Errorf("%w\n%w", c.main.err, summarize("Before that, other actors met", others))
	}
	return c.main.err
}
