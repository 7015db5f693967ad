package controller

import (
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
)

func (c *controller) sendMove(move *command.Move) (*handle, error) {
	toWorkers := move.All || move.Workers != nil
	switch {
	case move.Data == nil:
		return nil, errors.New("MoveData needs data")
	case move.To != "" && toWorkers:
		return nil, errors.New("MoveData takes to or workers, not both")
	case move.To == "" && !toWorkers:
		return nil, errors.New("MoveData needs a path in to, or workers")
	case move.Drop && toWorkers:
		return nil, errors.New("MoveData takes drop only with to")
	case toWorkers:
		return c.spread(move), nil
	}
	return c.write(move.Data, move.To, move.Drop), nil
}

func (c *controller) write(d *data.Data, target string, drop bool) *handle {
	h, id := c.newHandle(moveHandle, fmt.Sprintf("writing %s to %s", d.Name, target)), c.declare(d.Origin)
	release := c.Master.Hold(id)
	// Two writes to one path land in the order in which they were sent.
	previous, done := c.writes[target], make(chan struct{})
	c.writes[target] = done
	c.moving++
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		var outcome supervisor.Reply
		if err := c.Master.Publish(id, d.View, target, drop); err != nil {
			outcome.Failure = &wire.Failure{Reason: wire.ReasonError, Message: err.Error()}
		}
		release()
		c.completed.Put(func() {
			if c.moving--; c.writes[target] == done {
				delete(c.writes, target)
			}
			c.settle(h, outcome)
		})
	}()
	return h
}

// spread gives each worker a task that only fetches.
func (c *controller) spread(move *command.Move) *handle {
	names := move.Workers
	if move.All {
		for _, info := range c.workers {
			names = append(names, info.Name)
		}
	}
	h := c.newHandle(moveHandle, fmt.Sprintf("copying %s to workers", move.Data.Name))
	var failures []string
	left := len(names)
	settleIfLast := func() {
		if left == 0 && failures == nil {
			c.settle(h, supervisor.Reply{})
		} else if left == 0 {
			c.settle(h, supervisor.Reply{Failure: &wire.Failure{Reason: wire.ReasonError, Message: strings.Join(failures, "; ")}})
		}
	}
	for _, name := range names {
		part := c.newHandle(taskHandle, "copy")
		part.origins, h.more().parts = []*data.Origin{move.Data.Origin}, append(h.more().parts, part)
		part.more().onReply = func(outcome *supervisor.Reply) {
			// A worker that has gone is no longer one of "all".
			if failure := outcome.Failure; failure != nil && (!move.All || failure.Reason != wire.ReasonWorkerLost) {
				failures = append(failures, fmt.Sprintf("to %s: %s", name, failure.Message))
			}
			left--
			settleIfLast()
		}
		c.submit(part, &wire.Task{Traits: &wire.Traits{Name: part.name, Scope: part.owner.scope.skippable, Policy: wire.Policy{Worker: name}}})
	}
	settleIfLast()
	return h
}

func (c *controller) dataSave(L *lua.LState) int {
	move := &command.Move{Data: data.Check(L, 1), To: lua51.CheckString(L, 2)}
	if move.To == "" {
		L.ArgError(2, "the path is empty")
	}
	h, err := c.sendMove(move)
	if err != nil {
		command.Raise(L, err)
	}
	L.SetTop(1)
	c.take(L, h)
	h.raiseFailure(L)
	return 0
}
