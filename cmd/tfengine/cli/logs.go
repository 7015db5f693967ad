package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/engine/recap"
	"github.com/tfengine/tfengine/store/jobs"
)

const followEvery = 100 * time.Millisecond

func logsCommand() *cobra.Command {
	var selection recap.Selection
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs [JOB [TASK]]",
		Short: "Show what tasks printed, and how to run failed ones by hand",
		Long: "Show what a job's tasks printed, why they failed, and how to run the failed ones by hand.\n" +
			"JOB may be \"latest\", and TASK is a task's number or name. Without TASK, a detached job's own output is shown too.",
		Args: jobArgs(2),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the job ends")
	cmd.Flags().BoolVar(&selection.Failed, "failed", false, "show only the tasks that failed")
	cmd.Flags().BoolVar(&selection.ScriptOnly, "script", false, "print only the bash lines that run failed programs by hand")
	return aboutJob(cmd, func(job *jobs.Glimpse, more []string) error {
		if len(more) > 0 {
			selection.Task = more[0]
		}
		return showLogs(job, selection, follow)
	})
}

func showLogs(job *jobs.Glimpse, selection recap.Selection, follow bool) error {
	job, _ = recap.Ask(job)
	out := bufio.NewWriter(os.Stdout)
	logs := recap.NewLogs(job, selection, printableWriter{out})
	stdout, stderr := &growingFile{path: job.Output("stdout")}, &growingFile{path: job.Output("stderr")}
	for epoch := job.Epoch; ; time.Sleep(followEvery) {
		// The job is looked at before its files, so that their last lines are not missed.
		last := !follow || job.State != jobs.Running || job.Epoch != epoch
		err := logs.Write()
		if last {
			logs.Close()
		}
		if err = cmp.Or(out.Flush(), err); err == nil && selection == (recap.Selection{}) {
			err = cmp.Or(stdout.copyTo(os.Stdout), stderr.copyTo(os.Stderr))
		}
		if err != nil {
			return err
		}
		if last {
			return explainSilence(job, logs, stdout.offset > 0)
		}
		if job, err = job.Again(); err != nil {
			return err
		}
	}
}

func explainSilence(job *jobs.Glimpse, logs *recap.Logs, controllerSpoke bool) error {
	say := newTerminal(true).warn
	switch {
	case logs.Shown || controllerSpoke:
	case logs.Task != "" && !logs.Found:
		return fmt.Errorf("job %s has no task %q", job.ID, logs.Task)
	case logs.ScriptOnly:
		return fmt.Errorf("found no program that ran and failed in job %s", job.ID)
	case logs.Failed && job.Ending != nil && job.Ending.Error != "":
		say("found no failed task; the job itself failed: " + job.Ending.Error)
	case logs.Failed:
		say("found no failed task")
	case logs.Task != "":
		say("it has not started; see: tfengine status " + job.ID)
	default:
		say("no task has printed anything or failed")
	}
	return nil
}

type printableWriter struct{ out io.Writer }

func (w printableWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, printable(string(p)))
	return len(p), err
}

// growingFile is a file that may not exist, and whose start has been copied.
type growingFile struct {
	path   string
	offset int64
}

func (g *growingFile) copyTo(out io.Writer) error {
	file, err := os.Open(g.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.Copy(out, io.NewSectionReader(file, g.offset, 1<<62))
	g.offset += n
	return err
}
