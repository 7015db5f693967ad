package recap

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/store/jobs"
)

// Selection says which logs are wanted.
type Selection struct {
	Task       string // a task's number or a stage's name; "" is every task that printed or failed
	Failed     bool   // only tasks that failed in the end
	ScriptOnly bool   // only the scripts that run failed programs by hand
	HideEnv    bool
}

// Logs writes the tasks' logs as text, each attempt in one piece unless it is followed.
type Logs struct {
	roster
	Selection
	number int
	job    *jobs.Glimpse
	reader activity.Reader
	out    io.Writer

	attempts map[int]*attemptLog   // those that have not ended
	held     map[int]*bytes.Buffer // by task, until it is known whether it fails
	scripts  map[int]rerun.Script
	last     struct { // where out stands
		attempt *attemptLog
		stream  string
		midLine bool
	}

	// Found says that a task matches the selection, and Shown that something was written.
	Found, Shown bool
}

type attemptLog struct {
	task, number    int
	worker, command string
	began           time.Duration
	stdout, stderr  []byte
	introduced      bool
}

// NewLogs returns the logs of a job's latest run.
func NewLogs(job *jobs.Glimpse, selection Selection, out io.Writer) *Logs {
	l := &Logs{
		Selection: selection, job: job, reader: activity.Reader{Path: job.Activity()}, out: out,
		attempts: map[int]*attemptLog{}, held: map[int]*bytes.Buffer{}, scripts: map[int]rerun.Script{},
	}
	l.number, _ = strconv.Atoi(selection.Task) // 0 for a name
	return l
}

// Write writes what has been added since the last call.
func (l *Logs) Write() error {
	err := l.reader.Read(l.apply)
	if l.Failed || l.ScriptOnly {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(l.attempts)) {
		if a := l.attempts[id]; len(a.stdout)+len(a.stderr) > 0 || l.Task != "" && !a.introduced {
			l.writeAttempt(a, "unfinished")
		}
	}
	return err
}

func (l *Logs) selects(task int) bool {
	return l.Task == "" || task == l.number || l.number == 0 && l.stage(task).Name == l.Task
}

func (l *Logs) apply(record *activity.Record) {
	if !l.learn(record) || record.Task == 0 {
		return
	}
	if record.Kind == activity.Rerun { // its task may be sent later in the same batch
		l.scripts[record.Task] = rerun.Script{Setup: record.Setup, Env: record.Env, Command: record.Command}
		return
	}
	if record.Kind == activity.Replied {
		defer delete(l.scripts, record.Task)
	}
	if !l.selects(record.Task) {
		return
	}
	switch l.Found = true; record.Kind {
	case activity.Started:
		a := l.attempt(record)
		a.command, a.began = record.Command, l.now
	case activity.Printed:
		a := l.attempt(record)
		a.stdout, a.stderr = append(a.stdout, record.Stdout...), append(a.stderr, record.Stderr...)
	case activity.Ended:
		l.end(record)
	case activity.Replied:
		l.reply(record)
	}
}

// attempt returns the log that a record belongs to. That of a reused result has the ID 0.
func (l *Logs) attempt(record *activity.Record) *attemptLog {
	a := l.attempts[record.Attempt]
	if a == nil {
		a = &attemptLog{task: record.Task}
		l.attempts[record.Attempt] = a
	}
	if w := l.byLink[record.Worker]; w != nil {
		a.number, a.worker = record.Number, w.Name
	}
	return a
}

func (l *Logs) end(record *activity.Record) {
	notable := l.Task != "" || record.Outcome == activity.Failed || record.Outcome == activity.Lost
	if !notable && l.attempts[record.Attempt] == nil {
		return
	}
	a := l.attempt(record)
	delete(l.attempts, record.Attempt)
	if notable || a.introduced || len(a.stdout)+len(a.stderr) > 0 {
		state := fmt.Sprintf("%s after %s", record.Outcome, Roughly(cmp.Or(record.Time, l.now-a.began)))
		if record.Message != "" {
			state += ": " + FirstLine(record.Message)
		}
		if a.introduced { // the last of its text comes before the news of its end
			l.writeAttempt(a, "unfinished")
		}
		l.last.attempt = nil
		l.writeAttempt(a, state)
	}
}

func (l *Logs) reply(record *activity.Record) {
	task := record.Task
	if record.Outcome == activity.Reused && (l.Task != "" || l.attempts[0] != nil) {
		l.writeAttempt(l.attempt(record), "reused from an earlier run")
		delete(l.attempts, 0)
	}
	defer delete(l.held, task)
	if record.Outcome != activity.Failed || wasKilled(record) && l.Task == "" {
		return
	}
	script, isProgram := l.scripts[task]
	if l.HideEnv && script.Env != "" {
		script.Env, script.Setup = "", script.Setup+"\n# Its env is left out here; tfengine logs shows it."
	}
	if l.ScriptOnly {
		if isProgram {
			l.Shown = true
			fmt.Fprint(l.out, script)
		}
		return
	}
	l.heading(task, "== task %d (%s) failed (%s): %s", task, l.title(task), record.Reason, record.Message)
	if isProgram {
		l.heading(task, "-- to run it by hand, in bash:\n%s", script)
	} else if !wasKilled(record) {
		l.heading(task, "-- to try it again, with the finished tasks reused: tfengine resume %s", l.job.ID)
	}
	if l.last.attempt = nil; l.Failed {
		l.Shown = true
		_, _ = l.held[task].WriteTo(l.out) // the caller's writer keeps its error
	}
}

func (l *Logs) writeAttempt(a *attemptLog, state string) {
	if l.last.attempt != a {
		where := ""
		if a.worker != "" {
			where = fmt.Sprintf(", attempt %d on %s", a.number, a.worker)
		}
		l.heading(a.task, "== task %d (%s)%s: %s", a.task, l.title(a.task), where, state)
		l.last.attempt, l.last.stream = a, ""
	}
	if !a.introduced && a.command != "" {
		l.heading(a.task, "$ %s", a.command)
	}
	l.writeStream(a.task, "stdout", a.stdout)
	l.writeStream(a.task, "stderr", a.stderr)
	a.stdout, a.stderr, a.introduced = nil, nil, true
}

func (l *Logs) writeStream(task int, name string, text []byte) {
	if len(text) == 0 {
		return
	}
	if l.last.stream != name {
		l.last.stream = name
		l.heading(task, "-- %s", name)
	}
	// A task's held text must end its own line, because another task's may follow it.
	if l.put(task, text); l.Failed {
		l.endLine(task)
	}
}

// title is a task's name on one line.
func (l *Logs) title(task int) string {
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(l.stage(task).Name)
}

// heading writes whole lines.
func (l *Logs) heading(task int, format string, args ...any) {
	l.endLine(task)
	l.put(task, fmt.Appendf(nil, format, args...))
	l.endLine(task)
}

// Close completes a line that a task left open.
func (l *Logs) Close() { l.endLine(0) }

func (l *Logs) endLine(task int) {
	if l.last.midLine {
		l.put(task, []byte("\n"))
	}
}

func (l *Logs) put(task int, text []byte) {
	switch l.last.midLine = !bytes.HasSuffix(text, []byte("\n")); {
	case l.ScriptOnly:
	case l.Failed:
		if l.held[task] == nil {
			l.held[task] = &bytes.Buffer{}
		}
		l.held[task].Write(text)
	default:
		l.Shown = true
		_, _ = l.out.Write(text) // the caller's writer keeps its error
	}
}
