package recap

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tfengine/tfengine/engine/inquiry"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/store/jobs"
)

const mostRunning = 100

// Summary is a line in the list of jobs.
type Summary struct {
	ID      string      `json:"id"`
	State   jobs.State  `json:"state"`
	Command []string    `json:"command"`
	Dir     string      `json:"dir"`
	Run     int         `json:"run"` // from 1; a resume is the next
	Started time.Time   `json:"started"`
	Seconds float64     `json:"seconds"`
	Error   string      `json:"error,omitempty"`
	Tasks   jobs.Counts `json:"tasks"`
}

// Status is all that is known of a job, short of its logs.
type Status struct {
	Summary
	Note         string            `json:"note,omitempty"`
	Stages       []Stage           `json:"stages"`
	Workers      []Worker          `json:"workers"`
	Running      []Attempt         `json:"running"` // the oldest
	Waiting      []Wait            `json:"waiting"`
	Failures     []Failure         `json:"failures"` // the first
	Counters     map[string]Number `json:"counters"`
	BytesWritten int64             `json:"bytes_written"`
	BytesFetched int64             `json:"bytes_fetched"`
}

// Wait says why some tasks are not running.
type Wait = supervisor.Wait

// Attempt is a task that is running.
type Attempt struct {
	Task    int     `json:"task"`
	Stage   string  `json:"stage"`
	Number  int     `json:"attempt"`
	Worker  string  `json:"worker"`
	Seconds float64 `json:"seconds"`
	Command string  `json:"command,omitempty"`
}

// Number is a float that is null where JSON has no word for it.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// See gives the run a newer glimpse of its job, and starts afresh if that has been resumed.
func (r *Run) See(job *jobs.Glimpse) {
	if job.Epoch != r.job.Epoch {
		*r = *Of(job)
	}
	r.job = job
}

// elapsed is how long the run has taken. For one that was killed, that is until its last record.
func (r *Run) elapsed() time.Duration {
	switch {
	case r.job.State == jobs.Running:
		return max(time.Since(r.job.Started), r.now)
	case r.job.Ending != nil:
		return r.job.Ending.At.Sub(r.job.Started)
	}
	return r.now
}

// Summary reads the account only if the run has not summed itself up. An error
// means that the counts are too low.
func (r *Run) Summary() (summary Summary, err error) {
	job := r.job
	summary = Summary{ID: job.ID, State: job.State, Command: job.Words(), Dir: string(job.Dir), Run: job.Epoch, Started: job.Started}
	if job.Ending != nil {
		summary.Error, summary.Tasks = job.Ending.Error, job.Ending.Tasks
	} else {
		err = r.Read()
		for _, stage := range r.stages {
			summary.Tasks.Add(stage.Tasks)
		}
	}
	summary.Seconds = r.elapsed().Seconds()
	return summary, err
}

// List sums up every job, oldest first, by the run that runOf gives for it. The
// error is about what had to be left out.
func List(root jobs.Root, runOf func(*jobs.Glimpse) *Run) ([]Summary, error) {
	all, err := root.Glimpses()
	list := []Summary{}
	for _, job := range all {
		summary, jobErr := runOf(job).Summary()
		list, err = append(list, summary), errors.Join(err, jobErr)
	}
	return list, err
}

// Ask returns what only a running job knows, and has it bring its account up to
// date. It also returns the job, which may turn out to have ended.
func Ask(job *jobs.Glimpse) (*jobs.Glimpse, inquiry.Answer) {
	if job.State != jobs.Running {
		return job, inquiry.Answer{}
	}
	answer, err := inquiry.Ask(job.Socket(), inquiry.Status)
	if err == nil {
		return job, answer
	}
	if again, err := job.Again(); err == nil && again.State != jobs.Running {
		return again, inquiry.Answer{}
	}
	return job, inquiry.Answer{Note: "the job does not answer: it is starting, ending, suspended or on another machine"}
}

// Status completes the job's answer with its account. An account that cannot be read in full is named in the note.
func (r *Run) Status(answer inquiry.Answer) *Status {
	status := &Status{
		Note: answer.Note, Waiting: append([]Wait{}, answer.Waits...),
		Stages: []Stage{}, Workers: []Worker{}, Running: []Attempt{},
	}
	var err error
	if status.Summary, err = r.Summary(); r.job.Ending != nil {
		err = r.Read()
	}
	if err != nil {
		status.Note = "some of the run is missing here: " + err.Error()
	}
	status.Failures, status.Counters, status.BytesFetched = append([]Failure{}, r.failures...), maps.Clone(r.counters), r.masterFetched
	live := r.job.State == jobs.Running
	for _, stage := range r.stages {
		shown := *stage
		if !live {
			shown.Running = 0
		}
		status.Stages, status.BytesWritten = append(status.Stages, shown), status.BytesWritten+stage.BytesWritten
	}
	for _, w := range r.workersByName() {
		status.Workers, status.BytesFetched = append(status.Workers, *w), status.BytesFetched+w.BytesFetched
	}
	if live {
		status.Running = r.running()
	}
	return status
}

func (r *Run) running() []Attempt {
	open := slices.SortedFunc(maps.Values(r.open), func(a, b *openSpan) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.task, b.task))
	})
	attempts, now := []Attempt{}, r.elapsed()
	for _, s := range open[:min(len(open), mostRunning)] {
		attempts = append(attempts, Attempt{
			int(s.task), r.stage(int(s.task)).Name, int(s.number), r.workers[s.worker].Name, max(now-s.start, 0).Seconds(), s.command,
		})
	}
	return attempts
}
