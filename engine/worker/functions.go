package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"

	"github.com/tfengine/tfengine/engine/executor"
	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/engine/wire"
)

// batchRun follows one batch through an executor. Once a single attempt is left
// running, that one gets the worker's focus.
type batchRun struct {
	session *session
	process *executorProcess
	left    []*attempt // sent, and not yet answered
	focus   *focus
	unwatch func()
	status  atomic.Pointer[wire.Status]
}

func (s *session) runFunctions(batch []*attempt) {
	r := &batchRun{session: s, left: batch, unwatch: func() {}}
	r.status.Store(&wire.Status{})
	var result wire.Result
	var err error
	if r.process, err = s.takeExecutor(batch[0].Task.Needs.Memory); err != nil {
		s.requeue(batch[1:])
		s.focusOn(batch[0]).conclude(result, err)
		return
	}
	stop := context.AfterFunc(s.ctx, func() { r.process.group.Signal(syscall.SIGKILL) })
	result, err = r.run()
	r.unwatch()
	if stop(); err == nil && (r.focus == nil || r.focus.ctx.Err() == nil) {
		restore(s, &s.executors, r.process)
	} else {
		r.process.close()
	}
	if r.focus != nil {
		r.focus.conclude(result, err)
	}
}

// run returns the result of the attempt in focus, if there is one.
func (r *batchRun) run() (wire.Result, error) {
	if len(r.left) == 1 {
		r.focus = r.session.focusOn(r.left[0])
		if err := errors.Join(r.focus.stage(r.process.work), r.focus.ctx.Err()); err != nil {
			return wire.Result{}, err
		}
		r.watch()
	}
	request := &executor.Request{Env: r.left[0].env, Batch: make([]wire.Assignment, 0, len(r.left))}
	for _, a := range r.left {
		assignment := *a.Assignment
		assignment.Inputs = nil // it asks for those that it reads
		request.Batch = append(request.Batch, assignment)
	}
	for err := r.process.send(request); err == nil; {
		var response *executor.Response
		if response, err = r.process.codec.Receive(); err != nil || len(response.Results) > len(r.left) {
			break
		}
		r.session.reportPrinted(response.Printed)
		for _, receipt := range response.Written {
			r.session.depot.Blobs.Trust(receipt)
		}
		if r.focus != nil && len(response.Results) > 0 {
			r.unwatch()
			r.process.tidy(r.focus)
			return response.Results[0], nil
		}
		r.session.report(response.Results)
		if r.left = r.left[len(response.Results):]; len(r.left) == 0 {
			return wire.Result{}, nil
		}
		err = r.attend(response)
	}
	return r.crashed()
}

func (r *batchRun) watch() {
	r.unwatch = r.focus.oversee(r.process.group, func() wire.Status { return *r.status.Load() })
}

func (r *batchRun) attend(response *executor.Response) error {
	if response.Alone && r.focus == nil {
		r.session.requeue(r.left[1:])
		r.left, r.focus = r.left[:1], r.session.focusOn(r.left[0])
		r.watch()
	}
	if response.Status != nil {
		r.status.Store(response.Status)
	}
	if response.Question == nil || r.focus == nil {
		return nil
	}
	var answer executor.Answer
	var err error
	if response.Question.Describe {
		answer.Source, err = r.focus.input(response.Question.Input)
	} else {
		answer.Sections, err = r.focus.open(response.Question.Ref)
	}
	if err != nil {
		answer = executor.Answer{Error: err.Error()}
		r.focus.halt(err) // a function must not catch, and build on, a fault of its input
	}
	return r.process.send(&executor.Request{Answer: &answer})
}

// crashed blames the attempt in focus. If there is none, any of the batch may
// be the cause, so each runs again on its own.
func (r *batchRun) crashed() (wire.Result, error) {
	if r.focus == nil {
		for _, a := range r.left {
			solo := *a.Assignment
			solo.Solo, a.Assignment = true, &solo
		}
		r.session.requeue(r.left)
	}
	return wire.Result{}, r.process.postMortem()
}

// tidy removes what was staged for a function, once it is known to be unchanged.
func (e *executorProcess) tidy(f *focus) {
	if f.Task.Files == nil || len(f.Task.Files.Staged) == 0 {
		return
	}
	if err := errors.Join(f.verifyInputs(), outcome.Clear(e.work)); err != nil {
		f.halt(err)
	}
}
