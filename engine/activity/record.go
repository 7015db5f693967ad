// Package activity is the stored account of one run of a job: what was sent, what
// ran where and for how long, and what it printed. It serves people and never
// the engine, so it is not synced, and a reader accepts any prefix of it.
package activity

import (
	"encoding/binary"
	"math"
	"time"
)

// Kind says which of a Record's fields are set; layout lists them.
type Kind uint8

// The kinds of record. The numbers are stored.
const (
	Clock   Kind = iota + 1 // the records that follow happened at Time
	Stage                   // the next stage, counting from 1
	Edge                    // Stage reads what stage From makes
	Sent                    // the controller sent a task
	Joined                  // a worker came
	Left                    // a worker went
	Started                 // an attempt began; short functions only end
	Printed                 // an attempt wrote text
	Ended                   // an attempt ended after running for Time
	Replied                 // a task ended
	Counted                 // a task that succeeded added to a counter
	Fetched                 // a worker, or the master as worker 0, received data
	Rerun                   // how to run a failed task by hand; it precedes the reply
)

// Outcome is how an attempt or a task ended.
type Outcome int

// The outcomes. The numbers are stored.
const (
	Unfinished Outcome = iota
	Done
	Failed
	Reused
	Lost    // with its worker
	Dropped // its result was no longer wanted
)

func (o Outcome) String() string {
	return [...]string{"unfinished", "done", "failed", "reused", "lost", "dropped"}[o]
}

// Record is one thing that happened.
type Record struct {
	Kind                  Kind
	Task, Attempt, Number int // Number counts a task's attempts from 1
	Stage, From           int
	Worker, CPUs          int
	Outcome               Outcome
	Time                  time.Duration
	Bytes                 int64
	Value                 float64
	Name, Reason, Message string
	Stdout, Stderr        string
	Setup, Env, Command   string // lines for bash
}

// layout moves a record's fields to or from their stored form.
func (r *Record) layout(c *coder) {
	switch r.Kind {
	case Clock:
		number(c, &r.Time)
	case Stage:
		c.texts(&r.Name)
	case Edge:
		c.numbers(&r.From, &r.Stage)
	case Sent:
		c.numbers(&r.Task, &r.Stage)
	case Joined:
		c.numbers(&r.Worker, &r.CPUs)
		c.texts(&r.Name)
	case Left:
		c.numbers(&r.Worker)
	case Started:
		c.numbers(&r.Task, &r.Attempt, &r.Number, &r.Worker)
		c.texts(&r.Command)
	case Printed:
		c.numbers(&r.Task, &r.Attempt)
		c.texts(&r.Stdout, &r.Stderr)
	case Ended:
		c.numbers(&r.Task, &r.Attempt, &r.Number, &r.Worker)
		number(c, &r.Time)
		number(c, &r.Bytes)
		r.ending(c)
	case Replied:
		c.numbers(&r.Task)
		r.ending(c)
	case Counted:
		bits := math.Float64bits(r.Value)
		number(c, &bits)
		r.Value = math.Float64frombits(bits)
		c.texts(&r.Name)
	case Fetched:
		c.numbers(&r.Worker)
		number(c, &r.Bytes)
	case Rerun:
		c.numbers(&r.Task)
		c.texts(&r.Setup, &r.Env, &r.Command)
	default:
		c.failed = true
	}
}

func (r *Record) ending(c *coder) {
	if number(c, &r.Outcome); r.Outcome == Failed {
		c.texts(&r.Reason, &r.Message)
	}
	c.failed = c.failed || r.Outcome < Unfinished || r.Outcome > Dropped
}

// Records are records in their stored form.
type Records []byte

// Add appends a record.
func (records *Records) Add(r *Record) {
	c := coder{bytes: append(*records, byte(r.Kind))}
	r.layout(&c)
	*records = c.bytes
}

// Each calls visit with every record, which is valid until it returns. It
// reports whether all the bytes were records.
func (records Records) Each(visit func(*Record)) bool {
	var r Record
	for c := (coder{bytes: records, reading: true}); len(c.bytes) > 0; visit(&r) {
		r, c.bytes = Record{Kind: Kind(c.bytes[0])}, c.bytes[1:]
		if r.layout(&c); c.failed {
			return false
		}
	}
	return true
}

// coder appends to bytes, or consumes them if it is reading.
type coder struct {
	bytes           []byte
	reading, failed bool
}

func number[T ~int | ~int64 | ~uint64](c *coder, n *T) {
	if !c.reading {
		c.bytes = binary.AppendUvarint(c.bytes, uint64(*n))
	} else if value, size := binary.Uvarint(c.bytes); size > 0 {
		*n, c.bytes = T(value), c.bytes[size:]
	} else {
		c.failed = true
	}
}

func (c *coder) numbers(numbers ...*int) {
	for _, n := range numbers {
		number(c, n)
	}
}

func (c *coder) texts(texts ...*string) {
	for _, text := range texts {
		size := uint64(len(*text))
		switch number(c, &size); {
		case !c.reading:
			c.bytes = append(c.bytes, *text...)
		case size <= uint64(len(c.bytes)):
			*text, c.bytes = string(c.bytes[:size]), c.bytes[size:]
		default:
			c.failed = true
		}
	}
}
