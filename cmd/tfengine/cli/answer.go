package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tfengine/tfengine/engine/inquiry"
	"github.com/tfengine/tfengine/store/jobs"
)

// answerInquiries serves status, cancel and the job page until stop is called.
func (r *jobRun) answerInquiries() (stop func()) {
	stop, err := inquiry.Listen(r.job.Glimpse().Socket(), r.answer)
	if err != nil {
		r.warn("tfengine status and cancel cannot reach this job: " + err.Error())
		return func() {}
	}
	return stop
}

func (r *jobRun) answer(question inquiry.Question) (answer inquiry.Answer) {
	if question == inquiry.Cancel {
		r.interrupt(errInterrupted)
		return answer
	}
	waits, err := r.master.Waits()
	progress := r.master.Progress()
	total := sum(progress)
	switch answer.Waits = waits; {
	case err != nil:
		answer.Note = "the job is ending"
	case total.Total == 0 && progress.Workers < r.flags.minWorkers:
		answer.Note = fmt.Sprintf("the job waits for %s, and has %d", english.Plural(r.flags.minWorkers, "worker", ""), progress.Workers)
	case total.Done+total.Failed == total.Total:
		answer.Note = "no task is outstanding: the controller is computing, moving data or waiting"
	}
	return answer
}

// ending is what status says of the job once it is over.
func (r *jobRun) ending(err error) *jobs.Ending {
	ending := &jobs.Ending{At: time.Now()}
	if err != nil {
		ending.Error = err.Error()
	}
	if r.master != nil {
		ending.Tasks = sum(r.master.Progress())
	}
	return ending
}
