package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/engine/inquiry"
	"github.com/tfengine/tfengine/store/jobs"
)

// cancelPatience covers a job that is still opening its journal, and tasks that ignore TERM.
const cancelPatience = 20 * time.Second

func cancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel [JOB]", Short: "Stop a job as Ctrl-C does, so that it can be resumed", Args: jobArgs(1)}
	return aboutJob(cmd, func(job *jobs.Glimpse, _ []string) error {
		say := newTerminal(true).warn
		if job.State != jobs.Running {
			say(fmt.Sprintf("job %s is not running (%s)", job.ID, job.State))
			return nil
		}
		job, err := cancelJob(job)
		if err == nil {
			say(fmt.Sprintf("job %s has stopped (%s)", job.ID, job.State))
		}
		return err
	})
}

// cancelJob returns when the job has ended.
func cancelJob(job *jobs.Glimpse) (_ *jobs.Glimpse, err error) {
	heard, began := false, time.Now()
	for epoch := job.Epoch; err == nil && job.State == jobs.Running && job.Epoch == epoch; job, err = job.Again() {
		if !heard {
			_, err = inquiry.Ask(job.Socket(), inquiry.Cancel)
			heard = err == nil
		}
		if time.Since(began) < cancelPatience {
			time.Sleep(20 * time.Millisecond)
		} else if heard {
			return nil, fmt.Errorf("job %s was told to stop, and has not yet done so", job.ID)
		} else {
			return nil, fmt.Errorf("job %s does not answer; it may be suspended or on another machine: %w", job.ID, err)
		}
	}
	return job, err
}
