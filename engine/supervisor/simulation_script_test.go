package supervisor_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// step is one task of the simulated job, and what its controller does with it.
type step struct {
	index   int
	task    wire.Task
	inputs  []*step
	bundled bool
	after   *step // it is sent once this one has replied
	takes   time.Duration

	large, fails, erratic                bool // an erratic step gives other bytes each time
	killed, backedUp, dropped, read, ask bool
	doomed                               bool // it, or something that it needs, may rightly fail

	deaths    int
	replied   *epoch
	succeeded bool
}

func (s *step) String() string { return fmt.Sprint("step ", s.index) }

// lineage says which execution of each erratic step some content came from.
type lineage map[int]int

// merge adds the lineage of source, and fails if that mixes two executions.
func (w *world) merge(into lineage, source *wire.Source, who string) {
	source.Leaves(func(leaf *wire.Source) {
		from, ok := w.lineage[leaf.ID.Hash]
		if !ok {
			w.failf("%s got content that no accepted attempt made", who)
		}
		for index, execution := range from {
			if other, ok := into[index]; ok && other != execution {
				w.failf("%s mixes two executions of step %d", who, index)
			}
			into[index] = execution
		}
	})
}

func (w *world) makePlan(size int) {
	erratic, odd := w.rand.IntN(3)*5*100/size, w.rand.IntN(3)*3
	for i := range size {
		s := &step{index: i, large: w.chance(70), erratic: w.chance(erratic), takes: w.upTo(time.Millisecond)}
		s.task = wire.Task{Traits: &wire.Traits{Name: "short", Needs: wire.Resources{CPUs: 1}}, Program: &wire.Program{Args: []wire.Argument{{Text: strconv.Itoa(i)}}}}
		if w.chance(60) {
			s.task.Name, s.takes = "long", 20*time.Millisecond+w.upTo(3*time.Second)
		}
		if s.bundled = w.chance(10); i > 0 {
			for range w.rand.IntN(3 + 20*boolToInt(s.bundled)) {
				s.inputs = append(s.inputs, w.plan[w.rand.IntN(i)])
			}
			if w.chance(5) {
				s.after = w.plan[w.rand.IntN(i)]
			}
		}
		w.addOddities(s, odd)
		w.plan = append(w.plan, s)
	}
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (w *world) addOddities(s *step, percent int) {
	policy := &s.task.Policy
	if w.chance(20) {
		s.task.Needs = wire.Resources{CPUs: 1 + w.rand.IntN(4), Memory: w.rand.Int64N(9), GPUs: w.rand.IntN(5) / 2}
	}
	if w.chance(5) {
		policy.Tags = "big"
	}
	if w.chance(percent / 2) {
		policy.Worker = "w0"
	}
	if w.chance(10) {
		policy.Prefer = w.machines[w.rand.IntN(len(w.machines))].info.Name
	}
	policy.Priority, policy.Retries, policy.Status = w.rand.IntN(10)/8, w.rand.IntN(10)/9*2, w.chance(20)
	policy.Effects, policy.Cache, policy.NoRecover = w.chance(percent), w.chance(percent), w.chance(percent/2)
	s.fails, s.killed = w.chance(percent/3), w.chance(percent/3)
	s.backedUp, s.dropped, s.read, s.ask = w.chance(20), w.chance(20) && !policy.Effects, w.chance(15), w.chance(10)
	s.doomed = s.fails || s.killed || !policy.Movable()
}

// script is the simulated controller's state in one epoch.
type script struct {
	sent, replies, reading int
	lastData               wire.DataID
	outputs                map[*step]wire.DataID
	steps                  map[wire.AttemptID]*step
	known                  lineage // of all that it has read
}

func (w *world) stepOf(a *wire.Assignment) *step {
	index, _ := strconv.Atoi(a.Task.Program.Args[0].Text)
	return w.plan[index]
}

// unreported counts a finished attempt whose result was lost with its link as a death.
func (s *script) unreported(attempt wire.AttemptID) {
	if step := s.steps[attempt]; step != nil {
		step.deaths++
	}
}

func (s *script) finished(w *world) bool { return s.replies == len(w.plan) && s.reading == 0 }

func (s *script) outstanding() string {
	return fmt.Sprintf("%d tasks sent, %d replies, %d reads waiting", s.sent, s.replies, s.reading)
}

func (w *world) startScript() {
	w.epoch.script = script{outputs: map[*step]wire.DataID{}, steps: map[wire.AttemptID]*step{}, known: lineage{}}
	w.inEpoch(5*time.Millisecond, w.proceed)
}

// proceed sends steps until one has to wait for a reply.
func (w *world) proceed() {
	e := w.epoch
	for ; e.sent < len(w.plan); e.sent++ {
		s := w.plan[e.sent]
		if s.after != nil && s.after.replied != e {
			break
		}
		w.send(s)
	}
	e.Await()
}

func (e *epoch) declare(declaration wire.Declaration) wire.DataID {
	e.lastData++
	declaration.ID = e.lastData
	e.Declare(declaration)
	return declaration.ID
}

func (w *world) send(s *step) {
	e, task, id := w.epoch, s.task, wire.TaskID(s.index+1)
	bundle := wire.Declaration{Kind: wire.Bundle}
	for _, input := range s.inputs {
		task.Inputs, bundle.Members = append(task.Inputs, e.outputs[input]), append(bundle.Members, wire.Member{Data: e.outputs[input]})
	}
	if s.bundled {
		task.Inputs = []wire.DataID{e.declare(bundle)}
	}
	e.Submit(id, &task)
	e.outputs[s] = e.declare(wire.Declaration{Task: id, Output: "out"})
	if s.killed {
		w.inEpoch(w.upTo(3*time.Second), func() { e.Kill(id) })
	}
	if s.backedUp {
		w.inEpoch(w.upTo(5*time.Second), func() {
			w.seen["backup"]++
			e.Backup(id)
		})
	}
	// To drop what cannot be made again, and then need it, is a fault of the script's own.
	if s.dropped && (!s.erratic || w.now < faultsEnd) {
		w.inEpoch(w.upTo(20*time.Second), func() { e.Drop(e.outputs[s]) })
	}
}

func (w *world) notice(notice *supervisor.Notice) {
	if notice.Task == 0 {
		return
	}
	e, s := w.epoch, w.plan[notice.Task-1]
	if s.replied == e {
		w.failf("%s got a message after its reply", s)
	}
	if notice.Status != nil {
		return
	}
	s.replied = e
	e.replies++
	if notice.Failure != nil {
		w.checkFailure(s, string(notice.Failure.Reason)+": "+notice.Failure.Message)
		return
	}
	if s.succeeded && !notice.Reused && len(s.inputs) == 0 && s.task.Policy.Movable() {
		w.failf("%s ran again, although its reply had been given before the restart", s)
	}
	s.succeeded = true
	w.seen["reuse"] += boolToInt(notice.Reused)
	if notice.Final && (s.read || s.ask) {
		w.merge(e.known, notice.Result.Output("out"), "the controller")
	} else if s.read || s.ask {
		e.reading++
		w.inEpoch(w.upTo(10*time.Second), func() { w.look(s) })
	}
}

// look has the controller read a step's value or its output.
func (w *world) look(s *step) {
	e := w.epoch
	seen := func(source *wire.Source, err error) {
		if err != nil && !strings.Contains(err.Error(), "different output") {
			w.checkFailure(s, err.Error())
		} else if err == nil {
			w.merge(e.known, source, "the controller")
		}
	}
	if s.ask {
		e.ReadValue(wire.TaskID(s.index+1), func(value []byte, err error) {
			seen(&wire.Source{ID: blob.ID{Hash: blob.Sum(value)}}, err)
			w.inEpoch(0, func() { e.reading-- })
		})
		return
	}
	e.Locate(e.outputs[s], true, func(source *wire.Source, err error) {
		seen(source, err)
		w.inEpoch(w.delay(), func() {
			defer e.Release(e.outputs[s])
			if err == nil {
				if unavailable := w.fetch(nil, source); unavailable != nil {
					e.Unreachable(unavailable)
					w.look(s)
					return
				}
			}
			e.reading--
		})
	})
}

// checkFailure fails the test unless the step, or one that it needs, had a reason to fail.
func (w *world) checkFailure(s *step, message string) {
	visited := map[*step]bool{}
	var excused func(*step) bool
	excused = func(s *step) bool {
		if visited[s] {
			return false
		}
		visited[s] = true
		return s.doomed || s.deaths >= 3 || slices.ContainsFunc(s.inputs, excused)
	}
	if !excused(s) {
		w.failf("%s failed for no fault of its own: %s", s, message)
	}
}

func (w *world) checkAbort(err error) {
	w.seen["divergence"]++
	if !strings.Contains(err.Error(), "different output") || !slices.ContainsFunc(w.plan, func(s *step) bool { return s.erratic }) {
		w.failf("the job was stopped: %v", err)
	}
}
