package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tfengine/tfengine/store/files"
)

// Ending is what a run says of itself when it ends. One that was killed says nothing.
type Ending struct {
	At    time.Time `json:"at"`
	Error string    `json:"error,omitempty"`
	Tasks Counts    `json:"tasks"`
}

// Counts are numbers of tasks. Done includes Reused.
type Counts struct {
	Total         int `json:"total"`
	Done          int `json:"done"`
	Failed        int `json:"failed"`
	Reused        int `json:"reused"`
	ExtraAttempts int `json:"extra_attempts"`
}

// Add adds other's numbers.
func (c *Counts) Add(other Counts) {
	*c = Counts{c.Total + other.Total, c.Done + other.Done, c.Failed + other.Failed, c.Reused + other.Reused, c.ExtraAttempts + other.ExtraAttempts}
}

// String leaves out the numbers that are 0.
func (c Counts) String() string {
	text := fmt.Sprintf("%d %s done", c.Done, english.PluralWord(c.Done, "task", ""))
	for _, count := range []struct {
		n    int
		what string
	}{
		{c.Reused, "of them reused"}, {c.Failed, "failed"}, {c.Total - c.Done - c.Failed, "unfinished"},
		{c.ExtraAttempts, english.PluralWord(c.ExtraAttempts, "extra attempt", "")},
	} {
		if count.n > 0 {
			text += fmt.Sprintf(", %d %s", count.n, count.what)
		}
	}
	return text
}

// Glimpse is a job as seen from outside, without its lock. If its process was
// killed, its State is Interrupted.
type Glimpse struct {
	Description
	folder string
}

// Latest stands for the job that was started or resumed last.
const Latest = "latest"

// Glimpse looks at a job; "" means the latest.
func (r Root) Glimpse(id string) (*Glimpse, error) {
	ids, err := r.IDs()
	if err == nil && (id == "" || id == Latest) {
		id, err = r.latest()
	} else if err == nil && !slices.Contains(ids, id) {
		err = fmt.Errorf("there is no job %q in %s", id, r)
	}
	if err != nil {
		return nil, err
	}
	return r.glimpse(id)
}

func (r Root) glimpse(id string) (g *Glimpse, err error) {
	g = &Glimpse{folder: filepath.Join(r.jobs(), id)}
	if g.Description, err = r.describe(id); err != nil || g.State != Running {
		return g, err
	}
	if held, err := files.Held(filepath.Join(g.folder, "lock")); held || err != nil {
		return g, err
	}
	// It may have ended, or even been resumed, since it was described.
	epoch := g.Epoch
	if g.Description, err = r.describe(id); g.State == Running && g.Epoch == epoch {
		g.State = Interrupted
	}
	return g, err
}

// Glimpses looks at every job, oldest first. The error is about those that it had to leave out.
func (r Root) Glimpses() (all []*Glimpse, err error) {
	ids, err := r.IDs()
	for _, id := range ids {
		if g, jobErr := r.glimpse(id); jobErr == nil {
			all = append(all, g)
		} else if !errors.Is(jobErr, fs.ErrNotExist) { // as it is while a job is made or removed
			err = errors.Join(err, jobErr)
		}
	}
	slices.SortFunc(all, func(a, b *Glimpse) int { return a.Started.Compare(b.Started) })
	return all, err
}

// Again looks at the same job once more.
func (g *Glimpse) Again() (*Glimpse, error) {
	return Root(filepath.Dir(filepath.Dir(g.folder))).glimpse(g.ID)
}

// Glimpse returns the job as others see it.
func (j *Job) Glimpse() *Glimpse { return &Glimpse{j.Description, j.folder} }

// Each run has files of its own, so that a reader never mistakes one run's for another's.
func (g *Glimpse) runFile(kind string) string {
	return filepath.Join(g.folder, fmt.Sprintf("run-%d.%s", g.Epoch, kind))
}

// Activity is the file that says what the run did.
func (g *Glimpse) Activity() string { return g.runFile("activity") }

// Output is the file that holds a detached run's "stdout" or "stderr".
func (g *Glimpse) Output(stream string) string { return g.runFile(stream) }

// Socket is where a running job answers questions.
func (g *Glimpse) Socket() string { return filepath.Join(g.folder, "socket") }

// forgetRun removes what the latest run left for people to read. The next run says it all again.
func (j *Job) forgetRun() {
	if j.Epoch == 0 {
		return
	}
	for _, kind := range []string{"activity", "stdout", "stderr"} {
		os.Remove(j.Glimpse().runFile(kind))
	}
}
