package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
)

const statusEvery = time.Second

type attempt struct {
	*wire.Assignment
	env []string

	// These belong to the worker's mutex.
	killed bool
	cancel context.CancelCauseFunc
	heard  func()
}

// halt is the cause with which the worker ends a task.
type halt struct {
	reason  wire.Reason
	message string
}

func (h *halt) Error() string { return h.message }

var errKilled = &halt{wire.ReasonKilled, "killed"}

func (a *attempt) kill() {
	if a.killed = true; a.cancel != nil {
		a.cancel(errKilled)
	}
}

// batchable reports whether the attempt needs nothing from the worker until it asks.
func (a *attempt) batchable() bool {
	policy := &a.Task.Policy
	return a.Task.Function != nil && !a.Solo && a.Task.Files == nil && a.CPUs == 1 &&
		a.Task.Needs == wire.Resources{CPUs: 1} && policy.Timeout == 0 && !policy.Status && !policy.Effects
}

func (s *session) run(batch []*attempt) {
	a := batch[0]
	if a.Task.Function != nil {
		s.runFunctions(batch)
		return
	}
	f := s.focusOn(a)
	var result wire.Result
	var err error
	if a.Task.Program != nil {
		result, err = f.runProgram()
	} else {
		err = f.copyInputs()
	}
	f.conclude(result, err)
}

// focus is an attempt that has the worker's attention: it can be stopped, is
// measured, and reads inputs.
type focus struct {
	*attempt
	session *session
	ctx     context.Context
	halt    context.CancelCauseFunc
	began   time.Time
	reading *depot.Reading
	staged  []stagedCopy
}

func (s *session) focusOn(a *attempt) *focus {
	f := &focus{attempt: a, session: s, began: time.Now(), reading: s.depot.NewReading()}
	f.ctx, f.halt = context.WithCancelCause(s.ctx)
	s.worker.mu.Lock()
	if a.cancel = f.halt; a.killed {
		f.halt(errKilled)
	}
	// A task that kills its worker is charged only if the master knows that it started. So it
	// waits for that, unless it is one of many short tasks and no worker has died with it.
	confirm := s.isRemote() && (a.Solo || a.Task.Program != nil && s.queue.Len() == 0)
	var heard context.Context
	if confirm {
		heard, a.heard = context.WithCancel(f.ctx)
	}
	send := s.sender(!confirm)
	s.worker.mu.Unlock()
	if send(&wire.Report{Started: []wire.AttemptID{a.Attempt}, Confirm: confirm}); confirm {
		<-heard.Done()
	}
	return f
}

// oversee holds a group to the task's limits and reports its status, until the
// returned function is called.
func (f *focus) oversee(group *process.Group, status func() wire.Status) (end func()) {
	policy := &f.Task.Policy
	ends := []func() bool{
		f.session.worker.memory.watch(group.ID, f.Task.Needs.Memory, f.halt),
		context.AfterFunc(f.ctx, func() {
			if h, ok := errors.AsType[*halt](context.Cause(f.ctx)); ok && h.reason == wire.ReasonMemory {
				group.Kill()
			} else {
				group.Terminate()
			}
		}),
	}
	if policy.Timeout > 0 {
		expired := &halt{wire.ReasonTimeout, fmt.Sprintf("it ran past its timeout of %v", policy.Timeout)}
		ends = append(ends, time.AfterFunc(policy.Timeout, func() { f.halt(expired) }).Stop)
	}
	if policy.Status {
		ends = append(ends, f.reportStatus(status))
	}
	return sync.OnceFunc(func() {
		for _, end := range ends {
			end()
		}
	})
}

func (f *focus) reportStatus(current func() wire.Status) (end func() bool) {
	send := func(status wire.Status) {
		status.Attempt, status.Seconds = f.Attempt, time.Since(f.began).Seconds()
		f.session.link.Send(&wire.Report{Statuses: []wire.Status{status}})
	}
	send(wire.Status{})
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(statusEvery):
				send(current())
			}
		}
	}()
	return func() bool {
		close(done)
		return true
	}
}

// conclude reports the attempt. What the worker knows overrides what the task says.
func (f *focus) conclude(result wire.Result, err error) {
	if f.ctx.Err() != nil {
		err = context.Cause(f.ctx)
	}
	if err == nil {
		err = f.verifyInputs()
	}
	if err != nil {
		failure := failureOf(err)
		if result.Failure != nil {
			failure.Stderr = result.Failure.Stderr
		}
		result = wire.Result{Failure: failure}
	}
	f.halt(nil)
	f.reading.Close()
	if result.Attempt == 0 {
		result.Attempt, result.Seconds = f.Attempt, time.Since(f.began).Seconds()
	}
	f.session.report([]wire.Result{result})
}

func failureOf(err error) *wire.Failure {
	failure := outcome.FailureOf(err)
	if h, ok := errors.AsType[*halt](err); ok {
		failure.Reason = h.reason
	} else if input, ok := errors.AsType[depot.InputError](err); ok {
		failure.Reason, failure.Message = wire.ReasonInput, input.Error()
	} else {
		failure.Unavailable, _ = errors.AsType[*wire.Unavailable](err)
	}
	return failure
}
