package supervisor

import (
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/engine/wire"
)

// account gathers Effects.Activity. No decision depends on it.
type account struct {
	activity.Records
	edges map[[2]int]bool
}

// Rerun is a failed program, for the caller to record before Effects.Activity.
type Rerun struct {
	ID wire.TaskID
	rerun.Task
}

// listed reports whether people are told of t. Copies belong to no stage.
func (t *task) listed() bool { return t.stage.number != 0 }

func (s *Supervisor) noteStage(stage *Stage) {
	stage.number = len(s.stages)
	s.account.Add(&activity.Record{Kind: activity.Stage, Name: stage.Name})
}

func (s *Supervisor) noteSent(t *task) {
	if t.listed() {
		s.account.Add(&activity.Record{Kind: activity.Sent, Task: int(t.id), Stage: t.stage.number})
		s.noteEdges(t.inputs, t.stage.number)
	}
}

// noteEdges looks into a group once for a stage, not once for each of its tasks.
func (s *Supervisor) noteEdges(inputs []*datum, stage int) {
	for _, d := range inputs {
		if d.readBy == stage {
			continue
		}
		d.readBy = stage
		if s.noteEdges(d.members, stage); d.producer == nil || !d.producer.listed() {
			continue
		}
		if edge := [2]int{d.producer.stage.number, stage}; !s.account.edges[edge] {
			s.account.edges[edge] = true
			s.account.Add(&activity.Record{Kind: activity.Edge, From: edge[0], Stage: stage})
		}
	}
}

func (s *Supervisor) noteWorker(kind activity.Kind, w *worker) {
	s.account.Add(&activity.Record{Kind: kind, Worker: int(w.id), CPUs: w.CPUs, Name: w.Name})
}

// noteReport comes before the report is applied, while its attempts are still known.
func (s *Supervisor) noteReport(w *worker, report *wire.Report) {
	s.Fetched(w.id, report.Fetched)
	for _, id := range report.Started {
		if a := w.attempts[id]; a != nil && !a.started && a.task.listed() {
			record := a.record(activity.Started)
			if spec := a.task.spec; spec != nil && spec.Program != nil {
				record.Command = rerun.Line(spec.Program)
			}
			s.account.Add(&record)
		}
	}
	for _, printed := range report.Printed {
		if a := w.attempts[printed.Attempt]; a != nil {
			record := a.record(activity.Printed)
			record.Stdout, record.Stderr = printed.Stdout, printed.Stderr
			s.account.Add(&record)
		}
	}
}

// Fetched says that a worker, or the master as worker 0, has received data.
func (s *Supervisor) Fetched(id WorkerID, bytes int64) {
	if bytes > 0 {
		s.account.Add(&activity.Record{Kind: activity.Fetched, Worker: int(id), Bytes: bytes})
	}
}

func (a *attempt) record(kind activity.Kind) activity.Record {
	return activity.Record{Kind: kind, Task: int(a.task.id), Attempt: int(a.id), Number: a.number, Worker: int(a.worker.id)}
}

// noteEnded takes no result for an attempt that was lost.
func (s *Supervisor) noteEnded(a *attempt, result *wire.Result) {
	if !a.task.listed() || result == nil && !a.started {
		return
	}
	record := a.record(activity.Ended)
	switch {
	case result == nil:
		record.Outcome = activity.Lost
	case a.abandoned:
		record.Outcome = activity.Dropped
	case result.Failure != nil:
		record.Outcome, record.Reason, record.Message = activity.Failed, string(result.Failure.Reason), result.Failure.Message
	default:
		record.Outcome = activity.Done
		for i := range result.Outputs {
			record.Bytes += result.Outputs[i].Size
		}
	}
	if result != nil {
		record.Time = time.Duration(result.Seconds * float64(time.Second))
	}
	s.account.Add(&record)
}

func (s *Supervisor) noteDone(t *task, result *wire.Result, reused bool) {
	if t.stage.Latest = s.now; !t.listed() {
		return
	}
	for _, counter := range result.Counters {
		s.account.Add(&activity.Record{Kind: activity.Counted, Name: counter.Name, Value: counter.Value})
	}
	outcome := activity.Done
	if reused {
		outcome = activity.Reused
		if stdout := result.Output(wire.Stdout).Bytes; len(stdout) > 0 {
			s.account.Add(&activity.Record{Kind: activity.Printed, Task: int(t.id), Stdout: string(stdout)})
		}
	}
	s.account.Add(&activity.Record{Kind: activity.Replied, Task: int(t.id), Outcome: outcome})
}

func (s *Supervisor) noteFailed(t *task, failure *wire.Failure) {
	if t.stage.Latest = s.now; !t.listed() {
		return
	}
	if t.started > 0 && !t.killed && t.spec.Program != nil {
		failed := Rerun{t.id, rerun.Task{Task: t.spec}}
		for _, d := range t.inputs {
			source := d.content
			if d.located != nil {
				source = &d.located.Value
			}
			failed.Sources = append(failed.Sources, source)
		}
		s.out.Reruns = append(s.out.Reruns, failed)
	}
	s.account.Add(&activity.Record{Kind: activity.Replied, Task: int(t.id), Outcome: activity.Failed, Reason: string(failure.Reason), Message: failure.Message})
}
