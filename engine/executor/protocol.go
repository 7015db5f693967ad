// Package executor is the inside of a warm process that runs a job's functions
// for a worker, one at a time; what a function is, it leaves to its caller.
//
// The worker sends batches. A batch is a short lease: if it takes longer, or its
// running task needs the worker, the executor hands back the tasks that it has
// not begun. So a slow task holds up no other, and can be killed alone.
package executor

import (
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// The executor's descriptors for its two pipes.
const (
	RequestFD  = 3
	ResponseFD = 4
)

// Request goes from the worker to the executor.
type Request struct {
	Setup  *Setup // in the first
	Batch  []wire.Assignment
	Env    []string // for a batch of one
	Answer *Answer
}

// Assignments lets the codec find the shared values in the message.
func (r *Request) Assignments() *[]wire.Assignment { return &r.Batch }

// Setup is what stays the same for an executor's life.
type Setup struct {
	Worker       string
	Blobs        string
	Work, Temp   string
	MemoryPerCPU int64
	Specialise   string
	Remote       bool // outputs are published from the master's copy, not from here
}

// Response goes from the executor to the worker. Results come in the batch's order.
type Response struct {
	Results []wire.Result
	Printed []wire.Printed
	Written []blob.Receipt
	// Alone says that the next task is running and that those after it are handed back.
	Alone    bool
	Status   *wire.Status
	Question *Question
}

// Question asks for one of the running task's inputs.
type Question struct {
	wire.Ref
	Describe bool
}

// Answer has the Source if the question was to describe, else the sections.
type Answer struct {
	Source   *wire.Source
	Sections []files.Section
	Error    string
}
