package executor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
)

// Attempt is the task that is running, as its function sees it.
type Attempt struct {
	wire.Assignment
	outcome.Meter

	stderr   outcome.Tail
	feed     outcome.Feed
	server   *server
	env      []string
	sinks    []*outcome.Sink
	cleanups []func()
	entered  bool
	hasTemp  bool
}

func (a *Attempt) run(run Runner) wire.Result {
	began := time.Now()
	var err error
	if a.Task.Files != nil {
		err = a.Enter()
	}
	result := wire.Result{Attempt: a.Attempt}
	if err == nil {
		result.Value, result.Failure = run(a)
	}
	if err == nil && result.Failure == nil {
		collector := outcome.Collector{Blobs: a.server.blobs, Owner: a.Seed, Work: a.server.setup.Work}
		result.Outputs, err = collector.Collect(a.sinks, a.Task.Files)
		result.Counters = a.Counters()
	}
	if err != nil {
		result.Failure = outcome.FailureOf(err)
	}
	if failure := result.Failure; failure != nil {
		failure.Stderr = a.stderr.String()
		failure.DiskFull = failure.DiskFull || outcome.BlamesDisk(a.Task, failure, a.server.setup.Work) ||
			slices.ContainsFunc(a.sinks, func(sink *outcome.Sink) bool { return files.IsFull(sink.Err()) })
	}
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
	result.Seconds = time.Since(began).Seconds()
	return result
}

// Enter gives the process the task's directory and environment until the task
// ends. Most functions never touch either, and are spared the cost.
func (a *Attempt) Enter() error {
	if a.entered {
		return nil
	}
	a.entered = true
	work := a.server.setup.Work
	staged := a.Task.Files != nil && len(a.Task.Files.Staged) > 0 // the worker checks those, then clears
	a.Defer(func() {
		if os.Chdir(work) != nil || !staged && outcome.Clear(work) != nil {
			_ = errors.Join(files.RemoveAll(work), os.MkdirAll(work, 0o700), os.Chdir(work)) // the next task reports it
		}
	})
	for _, setting := range slices.Concat(Environment(&a.Assignment), a.env) {
		name, value, _ := strings.Cut(setting, "=")
		if old, was := os.LookupEnv(name); was {
			a.Defer(func() { os.Setenv(name, old) })
		} else {
			a.Defer(func() { os.Unsetenv(name) })
		}
		os.Setenv(name, value)
	}
	if a.Task.Files != nil && a.Task.Files.Cwd != "" {
		return os.Chdir(a.Task.Files.Cwd)
	}
	return nil
}

// Environment is what an attempt adds to its worker's environment, for programs too.
func Environment(a *wire.Assignment) []string {
	env := []string{"TF_ATTEMPT=" + strconv.Itoa(a.Number), "TF_CPUS=" + strconv.Itoa(a.Task.Needs.CPUs)}
	if a.Task.Files != nil {
		env = append(env, a.Task.Files.Env...)
	}
	return env
}

// Environ is the environment for programs that the task starts.
func (a *Attempt) Environ() []string {
	_ = a.Enter() // only a task with a cwd can fail here, and that one has entered already
	return os.Environ()
}

// Log is the task's stderr.
func (a *Attempt) Log() io.Writer { return a.feed.Stderr(&a.stderr) }

// Worker is the name of the worker.
func (a *Attempt) Worker() string { return a.server.setup.Worker }

// Specialise is the job's choice of how hot functions run.
func (a *Attempt) Specialise() string { return a.server.setup.Specialise }

// Memory is how many bytes the task may use.
func (a *Attempt) Memory() int64 {
	if reserved := a.Task.Needs.Memory; reserved > 0 {
		return reserved
	}
	return a.server.setup.MemoryPerCPU * int64(a.CPUs)
}

// Defer runs cleanup when the task ends.
func (a *Attempt) Defer(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

// TempDir is a directory that is emptied when the task ends.
func (a *Attempt) TempDir() string {
	if !a.hasTemp {
		a.hasTemp = true
		a.Defer(func() { _ = outcome.Clear(a.server.setup.Temp) }) // it goes with the job at the latest
	}
	return a.server.setup.Temp
}

func (a *Attempt) sink(name string) (sink *outcome.Sink, existed bool) {
	for _, sink := range a.sinks {
		if sink.Name == name {
			return sink, true
		}
	}
	sink = &outcome.Sink{Name: name, Blobs: a.server.blobs}
	a.sinks = append(a.sinks, sink)
	a.Defer(sink.Discard)
	return sink, false
}

// Output returns the writer of a named output, or of stdout, which may have been started before.
func (a *Attempt) Output(name string) io.Writer {
	sink, _ := a.sink(name)
	if name == wire.Stdout {
		return a.feed.Stdout(sink)
	}
	return sink
}

// CreateOutput starts an output that has not been started yet.
func (a *Attempt) CreateOutput(name string) (io.WriteCloser, error) {
	sink, existed := a.sink(name)
	if existed {
		return nil, fmt.Errorf("the task has already written its output %q", name)
	}
	return openOutput{sink, a.server.setup.Remote}, nil
}

// openOutput leaves the real closing to the end of the task.
type openOutput struct {
	*outcome.Sink
	remote bool
}

func (o openOutput) ExpectSync() {
	if !o.remote {
		o.Sink.ExpectSync()
	}
}

func (o openOutput) Close() error { return o.Err() }

// Describe says what one of the task's inputs holds.
func (a *Attempt) Describe(input int) (*wire.Source, error) {
	answer, err := a.server.ask(Question{Input: input, Describe: true})
	if err != nil {
		return nil, err
	}
	if answer.Source == nil {
		return &wire.Source{}, nil
	}
	return answer.Source, nil
}

// Open has the worker make an input readable.
func (a *Attempt) Open(ref wire.Ref) ([]files.Section, error) {
	answer, err := a.server.ask(Question{Ref: ref})
	if err != nil {
		return nil, err
	}
	return answer.Sections, nil
}
