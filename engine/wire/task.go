// Package wire defines what the parts of the engine say to each other: tasks,
// data, results, and the messages between master, worker and executor. A value
// is never changed once it has been sent, because an in-memory link shares it.
package wire

import (
	"slices"
	"strings"
	"time"

	"github.com/tfengine/tfengine/store/blob"
)

// TaskID names a task within one run of a controller, from 1.
type TaskID uint64

// Task is a command to run a Program or a Function. With neither, it only
// brings its inputs to a worker.
type Task struct {
	*Traits
	Program  *Program
	Function *Function
	Inputs   []DataID // every Data that the task can reach; a Ref indexes this
	Files    *Files
}

// Traits is what many tasks have in common, so they can share one copy.
type Traits struct {
	Name   string
	Scope  string // equal tasks are counted within it
	Needs  Resources
	Policy Policy
}

// Files is what a task finds around it, and what is kept of it.
type Files struct {
	Staged  []Staged
	Stdin   []Ref
	Outputs []string
	Env     []string // NAME=value
	Cwd     string
	Depends []string
}

// Ref is a view of one of a task's Inputs.
type Ref struct {
	Input int
	View  View
}

// Staged is an input that appears under Name in the task's directory.
type Staged struct {
	Name string
	Ref
}

// Program is a command line.
type Program struct {
	Args []Argument
}

// Argument is literal Text or, if Staged is set, the path of the input staged under that name.
type Argument struct {
	Text   string
	Staged bool
}

// Function is a call that only the executor can read.
type Function struct {
	Call   []byte
	Shared []*Shared[[]byte] // code and large values that Call refers to

	code, args blob.Hash
}

// NewFunction returns a call with the hashes that identify it: of its code with
// its captures, and of its arguments.
func NewFunction(call []byte, shared []*Shared[[]byte], code, args blob.Hash) *Function {
	return &Function{call, shared, code, args}
}

// Identity returns the hashes given to NewFunction. They do not travel.
func (f *Function) Identity() (code, args blob.Hash) { return f.code, f.args }

// Resources is what a task needs or a worker has. A task's Memory of 0 reserves none.
type Resources struct {
	CPUs   int
	GPUs   int
	Memory int64
}

// Plus returns r with n times other added.
func (r Resources) Plus(n int, other Resources) Resources {
	return Resources{r.CPUs + n*other.CPUs, r.GPUs + n*other.GPUs, r.Memory + int64(n)*other.Memory}
}

// Covers reports whether r has at least need of everything.
func (r Resources) Covers(need Resources) bool {
	return r.CPUs >= need.CPUs && r.GPUs >= need.GPUs && r.Memory >= need.Memory
}

// Policy is how a task is placed and treated. None of it is part of the task's key.
type Policy struct {
	Tags      Tags
	Worker    string
	Prefer    string
	Priority  int
	Retries   int
	Timeout   time.Duration
	Status    bool
	Effects   bool
	NoRecover bool
	Cache     bool
}

// Tags is a set of names, in a form that can be compared.
type Tags string

// TagsOf returns the set of names, none of which holds a zero byte.
func TagsOf(names []string) Tags {
	return Tags(strings.Join(slices.Sorted(slices.Values(names)), "\x00"))
}

// List returns the names, sorted.
func (t Tags) List() []string {
	if t == "" {
		return nil
	}
	return strings.Split(string(t), "\x00")
}

// Movable reports whether the task runs again elsewhere when its worker is lost.
func (p *Policy) Movable() bool { return p.Worker == "" && !p.NoRecover }

// Reason is why a task failed.
type Reason string

// The reasons that a controller sees.
const (
	ReasonExit       Reason = "exit"
	ReasonError      Reason = "error"
	ReasonMemory     Reason = "memory"
	ReasonTimeout    Reason = "timeout"
	ReasonKilled     Reason = "killed"
	ReasonInput      Reason = "input"
	ReasonWorkerLost Reason = "worker_lost"
)

// Failure is the end of an attempt that did not succeed.
type Failure struct {
	Reason   Reason
	Message  string
	ExitCode int
	Stderr   string // its end

	// Neither of these is the task's fault, so the supervisor tries again.
	Unavailable *Unavailable
	DiskFull    bool
}

// StderrEnd returns the last lines of stderr, to follow a message; or "".
func (f *Failure) StderrEnd() string {
	const mostLines = 20
	stderr := strings.TrimRight(f.Stderr, "\r\n")
	if stderr == "" {
		return ""
	}
	lines := strings.Split(stderr, "\n")
	return "\nthe end of its stderr:\n\t" + strings.Join(lines[max(len(lines)-mostLines, 0):], "\n\t")
}

// Stdout is the name of the output that holds what a task printed.
const Stdout = ""

// Result is the end of an attempt.
type Result struct {
	Attempt  AttemptID
	Seconds  float64
	Value    []byte
	Outputs  []Source // an empty stdout is left out
	Counters []Measure
	Failure  *Failure
}

// Output returns the named output, or nil.
func (r *Result) Output(name string) *Source {
	for i := range r.Outputs {
		if r.Outputs[i].Name == name {
			return &r.Outputs[i]
		}
	}
	if name == Stdout {
		return &emptyStdout
	}
	return nil
}

var emptyStdout = InlineSource(Stdout, nil)

// Blobs lists the blobs in the outputs.
func (r *Result) Blobs() (ids []blob.ID) {
	for i := range r.Outputs {
		r.Outputs[i].Leaves(func(leaf *Source) {
			if leaf.Kind == Blob {
				ids = append(ids, leaf.ID)
			}
		})
	}
	return ids
}

// Measure is a counter or a metric.
type Measure struct {
	Name  string
	Value float64
}

// Status is how far a running attempt has come.
type Status struct {
	Attempt  AttemptID
	Seconds  float64
	Progress float64
	Text     string
	Metrics  []Measure
}
