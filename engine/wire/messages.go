package wire

import "github.com/tfengine/tfengine/store/blob"

// AttemptID names one execution of a task. A link belongs to one epoch of one
// job, and no ID is used twice in an epoch, so a stale report matches nothing.
type AttemptID uint64

// Shared is a value that many tasks use. A link sends it once and then only its number.
type Shared[T any] struct {
	ID    blob.Hash
	Value T
}

// Share names value by id.
func Share[T any](id blob.Hash, value T) *Shared[T] { return &Shared[T]{id, value} }

// Assignment is one attempt at a task.
type Assignment struct {
	Attempt AttemptID
	Number  int    // from 1
	Seed    uint64 // from the task's key: seeds its random numbers and owns its blobs
	CPUs    int    // to hold; more than the task needs if it must run alone
	Solo    bool   // not to be batched with others
	Task    *Task
	Inputs  []*Shared[Source]
}

// Orders go from a master to a worker, which applies the fields in this order.
type Orders struct {
	Hello  *MasterHello
	Drop   []blob.ID
	Assign []Assignment
	Heard  []AttemptID // the answer to a report with Confirm
	Kill   []AttemptID
	Recall int // give back up to this many attempts that have not started
	Bye    *Bye
}

// Assignments lets a link find the shared values in the message.
func (o *Orders) Assignments() *[]Assignment { return &o.Assign }

// MasterHello opens a link. With no Job it only asks the worker to describe itself.
type MasterHello struct {
	Job        string
	Epoch      int // how often the job has been started
	Addr       string
	Specialise string // for the executors
}

// Bye closes a link.
type Bye struct {
	Forget bool // the job succeeded, so its data can go
}

// Report goes from a worker to a master, which applies the fields in this order.
type Report struct {
	Hello    *WorkerInfo
	Refusal  string    // with Hello: why the worker cannot take the job
	Holds    []blob.ID // copies that the worker has, besides its results' outputs
	Fetched  int64     // bytes received since the last report
	Draining bool
	Started  []AttemptID
	Confirm  bool // those wait until the master has heard of them
	Statuses []Status
	Printed  []Printed
	Results  []Result
	Returned []AttemptID
}

// Printed is what an attempt has written since it last said so.
type Printed struct {
	Attempt        AttemptID
	Stdout, Stderr string
}

// WorkerInfo describes a worker.
type WorkerInfo struct {
	Name string
	Addr string
	Resources
	Tags []string
}
