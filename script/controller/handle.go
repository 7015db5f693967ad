package controller

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
)

type handleKind uint8

const (
	taskHandle handleKind = iota
	moveHandle
	watchHandle
)

// handle is one command that was sent. A job may hold millions, so it is kept small.
type handle struct {
	id           wire.TaskID
	kind         handleKind
	done, taken  bool
	heard        bool  // if it failed, the controller knows or does not care
	line         int32 // its owner's, when it was sent
	name         string
	owner        *actor
	value        lua.LUserData
	older, newer *handle // among its owner's commands that have not replied

	program *wire.Program // emptied once it has succeeded
	origins []*data.Origin
	outcome *supervisor.Reply
	reply   weak.Pointer[lua.LTable] // one that nobody holds or has changed is as good as a new one
	rare    *rarities
}

// rarities are what few handles need.
type rarities struct {
	waiters  []*actor
	reply    *lua.LTable // once it has fields of its own
	result   lua.LValue
	declared []string
	outputs  map[string]*data.Origin
	onReply  func(*supervisor.Reply) // in place of a message, for a part of a move
	parts    []*handle
}

func (h *handle) more() *rarities {
	if h.rare == nil {
		h.rare = &rarities{}
	}
	return h.rare
}

var (
	forgottenProgram = &wire.Program{}
	noOutcome        = &supervisor.Reply{}
)

func (h *handle) String() string {
	if h.kind == moveHandle {
		return h.name
	}
	return fmt.Sprintf("task %d (%s)", h.id, h.name)
}

func (c *controller) newHandle(kind handleKind, name string) *handle {
	c.lastID++
	h := &handle{id: c.lastID, kind: kind, line: c.current.line, name: name, owner: c.current, outcome: noOutcome}
	h.value = lua.LUserData{Value: h, Env: c.L.Env, Metatable: c.types.handle}
	if h.older, h.owner.sent = h.owner.sent, h; h.older != nil {
		h.older.newer = h
	}
	return h
}

func (c *controller) send(L *lua.LState) int {
	var target any
	if userdata, ok := L.Get(1).(*lua.LUserData); ok {
		target = userdata.Value
	}
	var h *handle
	var err error
	switch target := target.(type) {
	case *actor:
		if L.Get(2) == lua.LNil {
			L.ArgError(2, "a message cannot be nil")
		}
		c.post(target, message{value: L.Get(2)})
		return 0
	case *command.Command[command.Run]:
		h, err = c.sendTask(target)
	case *command.Command[command.Move]:
		var move command.Move
		if err = target.Read(&move); err == nil {
			h, err = c.sendMove(&move)
		}
	case *command.Command[command.Watch]:
		h = c.sendWatch()
	default:
		err = fmt.Errorf("send takes a command, such as RunTask { ... }, or an actor and a value; not a %s", L.Get(1).Type())
	}
	if err != nil {
		command.Raise(L, err)
	}
	L.Push(&h.value)
	return 1
}

func (c *controller) sendTask(runTask *command.Command[command.Run]) (*handle, error) {
	run := &c.sending
	*run = command.Run{}
	if err := runTask.Read(run); err != nil {
		return nil, err
	}
	task, origins, err := run.Build(&c.build, c.current.scope.skippable)
	if err != nil {
		return nil, err
	}
	h := c.newHandle(taskHandle, task.Name)
	h.program, h.origins = task.Program, origins
	if task.Files != nil && len(task.Files.Outputs) > 0 {
		if h.more().declared = task.Files.Outputs; task.Files.Cwd == "" {
			c.withOutputs = append(c.withOutputs, h)
		}
	}
	c.submit(h, task)
	return h, nil
}

func (c *controller) submit(h *handle, task *wire.Task) {
	for _, origin := range h.origins {
		task.Inputs = append(task.Inputs, c.declare(origin))
	}
	c.pending.add(h)
	c.awaited = false
	c.Master.Submit(h.id, task)
}

func (c *controller) deliver(notice *supervisor.Notice) {
	h := c.pending.get(notice.Task)
	switch {
	case h == nil:
		c.noteWorker(notice)
	case notice.Status != nil:
		c.post(h.owner, message{c.statusMessage(h, notice), h})
	default:
		c.pending.remove(h)
		c.settle(h, notice.Reply)
	}
}

// settle gives a command its one reply.
func (c *controller) settle(h *handle, outcome supervisor.Reply) {
	h.done, h.outcome = true, &outcome
	h.unlink()
	if h.rare != nil && h.rare.onReply != nil {
		h.rare.onReply(h.outcome)
		return
	}
	if outcome.Failure != nil {
		c.failed = append(c.failed, h)
	} else if h.program != nil {
		h.program = forgottenProgram
	}
	if c.post(h.owner, message{about: h}); h.rare != nil {
		c.wakeAll(&h.rare.waiters)
	}
}

// await waits for a handle's reply, and reports false if the deadline comes first.
func (c *controller) await(L *lua.LState, h *handle, until time.Time) bool {
	return h.done || c.waitFor(L, until, &h.more().waiters, func() bool { return h.done })
}

func (h *handle) unlink() {
	if h.older != nil {
		h.older.newer = h.newer
	}
	if h.newer != nil {
		h.newer.older = h.older
	} else if h.owner.sent == h {
		h.owner.sent = h.older
	}
	h.older, h.newer = nil, nil
}

// take waits for a handle's reply and takes it out of its mailbox; nil if the time runs out.
func (c *controller) take(L *lua.LState, h *handle) lua.LValue {
	if h.kind == watchHandle {
		command.Raise(L, errors.New("WatchWorkers has no single reply; use receive()"))
	}
	if !h.done && !c.await(L, h, deadline(L, 2)) {
		return lua.LNil
	}
	if !h.taken {
		h.taken, h.heard = true, true
		h.owner.mailbox.noteTaken()
	}
	return c.replyOf(h)
}

func (c *controller) handleResult(L *lua.LState) int {
	L.Push(c.take(L, check[*handle](L, "handle")))
	return 1
}

func (c *controller) handleWait(L *lua.LState) int {
	h := check[*handle](L, "handle")
	L.Push(c.take(L, h))
	h.raiseFailure(L)
	return 1
}

func (h *handle) raiseFailure(L *lua.LState) {
	if h.outcome.Failure != nil {
		h.heard = true
		command.Raise(L, errors.New(h.errorText()))
	}
}

func (c *controller) handleDone(L *lua.LState) int {
	h := check[*handle](L, "handle")
	if !h.done {
		c.poll()
	}
	L.Push(lua.LBool(h.done))
	return 1
}

func (c *controller) handleKill(L *lua.LState) int {
	c.killHandle(check[*handle](L, "handle"))
	return 0
}

func (c *controller) killHandle(h *handle) {
	h.heard = true
	c.watches = slices.DeleteFunc(c.watches, func(watch *handle) bool { return watch == h })
	// If the controller has failed, the end of the job stops the task, and it counts as unfinished.
	if c.pending.get(h.id) != nil && c.main.err == nil {
		c.Master.Kill(h.id)
	}
	if h.rare != nil {
		for _, part := range h.rare.parts {
			c.killHandle(part)
		}
	}
}

func (c *controller) handleBackup(L *lua.LState) int {
	if h := check[*handle](L, "handle"); c.pending.get(h.id) != nil {
		c.Master.Backup(h.id)
	}
	return 0
}
