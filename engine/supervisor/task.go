package supervisor

import (
	"errors"
	"fmt"

	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

type phase uint8

const (
	idle      phase = iota // ended; it starts again if its output is needed and gone
	waiting                // for inputs
	lookingUp              // in the cache
	queued
	running
	saving // its outputs are on their way to the master
)

// task is kept for the whole run, and there may be millions, so it is small.
type task struct {
	id     wire.TaskID
	spec   *wire.Task // nil once the task can never run again
	key    blob.Hash
	stage  *Stage
	class  *class
	live   []*attempt
	result *wire.Result
	*ties  // write to these only through own

	turn    uint32 // changes with the phase, which voids older wake-ups and queue entries
	started int32
	phase   phase

	replied, killed, final bool
	valueRead              bool
	missedCache            bool
	suspect                bool // it was on a worker that died
	recalled               bool
}

// ties are what a task that stands alone and succeeds at once never has.
type ties struct {
	inputs, outputs []*datum
	waiters         []*gate
	recorded        *history.Done
	failure         *wire.Failure

	retried, deaths, mishaps int32
}

var untied ties

func (t *task) own() *ties {
	if t.ties == &untied {
		t.ties = &ties{}
	}
	return t.ties
}

func isCopy(spec *wire.Task) bool { return spec.Program == nil && spec.Function == nil }

func (t *task) owner() uint64 { return t.key.Uint64() }

func (t *task) rebuildable() bool {
	return t.spec != nil && t.spec.Policy.Movable() && !t.spec.Policy.Effects
}

// Submit adds a task whose inputs have been declared. IDs rise, and may leave gaps.
func (s *Supervisor) Submit(id wire.TaskID, spec *wire.Task) {
	t := &task{id: id, spec: spec, stage: s.stageOf(spec), ties: &untied}
	s.tasks = append(append(s.tasks, make([]*task, int(id)-1-len(s.tasks))...), t)
	s.awaiting = false
	t.stage.Sent++

	var scratch [192]byte
	digest := taskkey.Digest(scratch[:0]).Facets(taskkey.Of(spec)).Text(spec.Scope)
	for _, id := range spec.Inputs {
		d := s.data[id-1]
		t.own().inputs, digest = append(t.inputs, d), digest.Hash(d.key)
		if !d.stable() {
			d.consumers = append(d.consumers, t)
		}
	}
	s.noteSent(t)
	sum := digest.Sum()
	same := [8]byte(sum[:])
	t.key = digest.Int(int64(s.occurrences[same])).Sum()
	s.occurrences[same]++

	if recorded := s.config.Recorded[t.key]; recorded != nil {
		t.own().recorded = recorded
		delete(s.config.Recorded, t.key)
	}
	s.enter(t, waiting)
	s.advance(t)
}

// enter is the one place where a task's phase changes.
func (s *Supervisor) enter(t *task, next phase) {
	if t.phase == queued {
		t.class.size--
		t.class = nil
	}
	wasIdle := t.phase == idle
	t.phase = next
	t.turn++
	if wasIdle != (next == idle) {
		for _, d := range t.inputs {
			s.use(d, wasIdle)
		}
	}
}

// during wraps an event that counts only while t stays in its present phase.
func during[T any](t *task, event func(T)) func(T) {
	turn := t.turn
	return func(value T) {
		if t.turn == turn {
			event(value)
		}
	}
}

// retry sends t back to wait for its inputs and run.
func (s *Supervisor) retry(t *task) {
	s.enter(t, waiting)
	s.woken.Push(s.resumption(t))
}

func (s *Supervisor) resumption(t *task) func() {
	turn := t.turn
	return func() {
		if t.turn == turn {
			s.advance(t)
		}
	}
}

// advance moves a waiting task as far as its inputs allow.
func (s *Supervisor) advance(t *task) {
	askCache := t.spec.Policy.Cache && !t.missedCache
	if (t.recorded != nil || askCache) && !s.inputsAre(t, known) {
		return
	}
	if recorded := t.recorded; recorded != nil {
		if t.own().recorded = nil; s.reusable(t, recorded) {
			s.succeed(t, recorded, true)
			return
		}
	}
	if askCache {
		s.lookUp(t)
	} else if s.inputsAre(t, present) {
		s.enqueue(t)
	}
}

// inputsAre reports whether all inputs have reached need. If not, it has failed
// the task or arranged to look again.
func (s *Supervisor) inputsAre(t *task, need level) bool {
	if len(t.inputs) == 0 {
		return true
	}
	g := &gate{}
	for _, d := range t.inputs {
		if err := s.demand(d, need, g); err != nil {
			s.fail(t, &wire.Failure{Reason: wire.ReasonInput, Message: err.Error()}, "")
			return false
		}
	}
	if g.missing > 0 {
		g.open = s.resumption(t)
	}
	return g.missing == 0
}

func (s *Supervisor) reusable(t *task, recorded *history.Done) bool {
	if recorded.Inputs != t.inputHash() {
		return false
	}
	// Other tasks' lost outputs are rebuilt if they turn out to be needed.
	return t.spec.Policy.Movable() || t.spec.Policy.Effects || s.allPresent(recorded.Result.Blobs())
}

func (t *task) inputHash() (hash blob.Hash) {
	for _, d := range t.inputs {
		var scratch [32]byte
		hash = taskkey.Digest(scratch[:0]).Hash(hash).Hash(d.hash).Sum()
	}
	return hash
}

func (t *task) cacheKey() CacheKey {
	key := CacheKey{Task: t.spec}
	for _, d := range t.inputs {
		key.Inputs = append(key.Inputs, d.content)
	}
	return key
}

func (s *Supervisor) lookUp(t *task) {
	s.enter(t, lookingUp)
	s.out.Lookups = append(s.out.Lookups, Lookup{t.cacheKey(), t.owner(), during(t, func(result *wire.Result) {
		if result == nil {
			t.missedCache = true
			s.retry(t)
			return
		}
		s.heldByMaster(result.Outputs)
		s.succeed(t, &history.Done{Result: result, Worker: "cache"}, true)
	})})
}

// finish accepts an attempt's result, once what cannot be rebuilt is safe.
func (s *Supervisor) finish(t *task, result *wire.Result, worker string) {
	done := &history.Done{Result: result, Worker: worker, Attempts: int(t.started)}
	policy := &t.spec.Policy
	if !policy.Cache && (!policy.Effects || len(result.Blobs()) == 0) {
		s.succeed(t, done, false)
		return
	}
	s.enter(t, saving)
	save := Save{Result: result}
	for i := range result.Outputs {
		save.Outputs = append(save.Outputs, s.withHolders(&result.Outputs[i]))
	}
	if policy.Cache {
		key := t.cacheKey()
		save.Cache = &key
	}
	save.Done = during(t, func(err error) {
		if unavailable, ok := errors.AsType[*wire.Unavailable](err); ok {
			s.refetch(t, unavailable, worker)
		} else if err != nil {
			s.abort(fmt.Errorf("cannot keep the outputs of %s: %w", t, err))
		} else {
			s.heldByMaster(result.Outputs)
			s.succeed(t, done, false)
		}
	})
	s.out.Saves = append(s.out.Saves, save)
}

func (s *Supervisor) succeed(t *task, done *history.Done, reused bool) {
	if done.Order == 0 && !isCopy(t.spec) {
		done.Key, done.Inputs, done.Name = t.key, t.inputHash(), t.spec.Name
		s.out.Records = history.AppendDone(s.out.Records, done)
	}
	s.adopt(t, done.Result)
	s.enter(t, idle)
	if len(t.waiters) > 0 {
		s.wake(&t.own().waiters, false)
	}
	if t.final = len(done.Result.Blobs()) == 0 && allStable(t.inputs); t.final {
		t.retire()
	}
	if t.replied {
		return
	}
	t.replied = true
	t.stage.Done++
	s.noteDone(t, done.Result, reused)
	notice := Notice{
		Task: t.id, order: done.Order,
		Result: done.Result, Worker: done.Worker, Attempts: int32(done.Attempts), Reused: reused, Final: t.final,
	}
	if reused {
		t.stage.Reused++
	}
	if done.Order > 0 {
		s.reused = append(s.reused, notice)
	} else {
		s.out.Notices = append(s.out.Notices, notice)
	}
}

// retire frees what only another run of t would need.
func (t *task) retire() {
	if t.spec = nil; len(t.outputs) == 0 {
		t.ties = &untied
	} else {
		t.own().inputs = nil
	}
}

func (s *Supervisor) fail(t *task, failure *wire.Failure, worker string) {
	s.abandonAttempts(t)
	t.own().failure = failure
	s.enter(t, idle)
	s.wake(&t.own().waiters, true)
	if !t.replied {
		t.replied = true
		t.stage.Failed++
		s.noteFailed(t, failure)
		s.out.Notices = append(s.out.Notices, Notice{Task: t.id, Failure: failure, Worker: worker, Attempts: t.started})
	}
}

var killed = &wire.Failure{Reason: wire.ReasonKilled, Message: "killed by the controller"}

// Kill ends a task that has not replied. The reply waits until it has stopped.
func (s *Supervisor) Kill(id wire.TaskID) {
	t := s.tasks[id-1]
	if t.replied || t.killed || t.phase == saving {
		return
	}
	t.killed = true
	if t.phase != running {
		s.fail(t, killed, "")
	}
	for _, a := range t.live {
		s.orderKill(a)
	}
}

func (t *task) String() string { return fmt.Sprintf("task %d (%s)", t.id, t.stage.Name) }
