// Package recap turns a run's account into what people ask for: its status, a
// timeline, the tasks' logs and a trace. It only reads, takes no lock, and
// treats live and ended jobs alike. Apart from logs and traces, what it returns
// does not grow with the number of tasks.
package recap

import (
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/jobs"
)

const mostFailures = 100

// Stage is the tasks that share a name.
type Stage struct {
	Name         string      `json:"name"`
	Tasks        jobs.Counts `json:"tasks"`
	Running      int         `json:"running"`
	Seconds      float64     `json:"seconds"` // of the attempts that succeeded
	BytesWritten int64       `json:"bytes_written"`
	After        []int       `json:"after"` // places in the list of stages, from 0
	timed        int
}

// Worker is what one worker did.
type Worker struct {
	Name         string  `json:"name"`
	CPUs         int     `json:"cpus"`
	Gone         bool    `json:"gone"`
	Attempts     int     `json:"attempts"`
	Seconds      float64 `json:"seconds"`
	BytesFetched int64   `json:"bytes_fetched"`
	place        int
	lanes        lanes
}

// Failure is a task that failed.
type Failure struct {
	Task    int    `json:"task"`
	Stage   string `json:"stage"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// wasKilled tells what the controller gave up on from what went wrong; it would bury the cause.
func wasKilled(record *activity.Record) bool { return record.Reason == string(wire.ReasonKilled) }

// span is an attempt's place in time and on its worker.
type span struct {
	start, end         time.Duration
	task, worker, lane int32
	number             int16
	outcome            uint8
}

type openSpan struct {
	span
	command string
}

// Run is the sum of the account of one run of a job, as far as it has been read.
type Run struct {
	roster
	job    *jobs.Glimpse
	reader activity.Reader

	spans         []span
	open          map[int]*openSpan // by attempt
	counters      map[string]Number
	failures      []Failure
	masterFetched int64
}

// Of returns the job's latest run, of which nothing has been read yet.
func Of(job *jobs.Glimpse) *Run {
	return &Run{job: job, reader: activity.Reader{Path: job.Activity()}, open: map[int]*openSpan{}, counters: map[string]Number{}}
}

// Read takes in what has been added to the account.
func (r *Run) Read() error { return r.reader.Read(r.apply) }

func (r *Run) apply(record *activity.Record) {
	if !r.learn(record) {
		return
	}
	switch record.Kind {
	case activity.Sent:
		r.stage(record.Task).Tasks.Total++
	case activity.Edge:
		stage := r.stages[record.Stage-1]
		stage.After = append(stage.After, record.From-1)
	case activity.Left:
		r.byLink[record.Worker].Gone = true
	case activity.Started:
		r.start(record)
	case activity.Ended:
		r.end(record)
	case activity.Replied:
		r.reply(record)
	case activity.Counted:
		r.counters[record.Name] += Number(record.Value)
	case activity.Fetched:
		if w := r.byLink[record.Worker]; w != nil {
			w.BytesFetched += record.Bytes
		} else {
			r.masterFetched += record.Bytes
		}
	}
}

func (r *Run) newSpan(record *activity.Record, start time.Duration) span {
	w := r.byLink[record.Worker]
	if w.Attempts++; record.Number > 1 {
		r.stage(record.Task).Tasks.ExtraAttempts++
	}
	s := span{task: int32(record.Task), worker: int32(w.place), number: int16(min(record.Number, 1<<15-1))}
	s.lane, s.start = w.lanes.take(max(start, 0), w.CPUs)
	return s
}

func (r *Run) start(record *activity.Record) {
	r.stage(record.Task).Running++
	r.open[record.Attempt] = &openSpan{r.newSpan(record, r.now), record.Command}
}

func (r *Run) end(record *activity.Record) {
	stage, w := r.stage(record.Task), r.byLink[record.Worker]
	var s span
	if open := r.open[record.Attempt]; open != nil {
		delete(r.open, record.Attempt)
		stage.Running--
		s = open.span
		s.end = max(r.now, s.start)
	} else {
		s = r.newSpan(record, r.now-record.Time)
		s.end = s.start + record.Time
	}
	if wasKilled(record) {
		record.Outcome = activity.Dropped
	}
	s.outcome, r.workers[s.worker].lanes[s.lane] = uint8(record.Outcome), s.end
	r.spans = append(r.spans, s)
	seconds := (s.end - s.start).Seconds()
	if w.Seconds += seconds; record.Outcome == activity.Done {
		stage.Seconds, stage.timed, stage.BytesWritten = stage.Seconds+seconds, stage.timed+1, stage.BytesWritten+record.Bytes
	}
}

func (r *Run) reply(record *activity.Record) {
	stage := r.stage(record.Task)
	switch record.Outcome {
	case activity.Failed:
		if stage.Tasks.Failed++; len(r.failures) < mostFailures && !wasKilled(record) {
			r.failures = append(r.failures, Failure{record.Task, stage.Name, record.Reason, record.Message})
		}
	case activity.Reused:
		stage.Tasks.Reused++
		fallthrough
	default:
		stage.Tasks.Done++
	}
}
