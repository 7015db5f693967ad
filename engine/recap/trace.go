package recap

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tfengine/tfengine/engine/activity"
)

// Trace writes what has been read in the Chrome trace format: a process for each
// worker, a thread for each of its lanes, and an event for each attempt.
func (r *Run) Trace(to io.Writer) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, `{"displayTimeUnit":"ms","otherData":{"job":%s},"traceEvents":[`, quote(r.job.ID))
	separator := "\n"
	event := func(format string, args ...any) {
		fmt.Fprint(out, separator)
		fmt.Fprintf(out, format, args...)
		separator = ",\n"
	}
	for i, w := range r.workers {
		event(`{"ph":"M","name":"process_name","pid":%d,"tid":0,"ts":0,"args":{"name":%s}}`, i+1, quote(w.Name))
		for lane := range w.lanes {
			event(`{"ph":"M","name":"thread_name","pid":%d,"tid":%d,"ts":0,"args":{"name":"slot %[2]d"}}`, i+1, lane+1)
		}
	}
	names := make([]string, len(r.stages))
	for i, stage := range r.stages {
		names[i] = quote(stage.Name)
	}
	for s := range r.allSpans() {
		start := s.start.Microseconds()
		event(`{"ph":"X","cat":"task","name":%s,"pid":%d,"tid":%d,"ts":%d,"dur":%d,"args":{"task":%d,"attempt":%d,"outcome":"%s"}}`,
			names[r.stageOf[s.task]-1], s.worker+1, s.lane+1, start, s.end.Microseconds()-start, s.task, s.number, activity.Outcome(s.outcome))
	}
	fmt.Fprintln(out, "\n]}")
	return out.Flush()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // every string can be encoded
	return string(quoted)
}
