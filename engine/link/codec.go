package link

import (
	"encoding/gob"
	"errors"
	"io"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

const (
	// sharedBudget is roughly how many bytes of shared values a receiver keeps
	// before both sides start afresh.
	sharedBudget = 128 << 20
	// sharedOverhead is about what one takes beside its bytes.
	sharedOverhead = 256
)

// Codec sends Out and receives In over a byte stream. What tasks share is sent
// once, and then named by its number. One goroutine may send while another receives.
type Codec[Out, In any] struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
	sent    numbers
	known   definitions
	packed  []packed
}

// definitions are shared values, each list in the order of their numbers.
type definitions struct {
	Traits  []*wire.Traits
	Code    []*wire.Shared[[]byte]
	Sources []*wire.Shared[wire.Source]
}

type numbers struct {
	traits        map[*wire.Traits]int
	code, sources map[blob.Hash]int
	bytes         int
}

type envelope[M any] struct {
	Afresh      bool
	Fresh       definitions
	Assignments []packed
	Message     *M
}

// packed is an assignment with numbers for what it shares. It is flat because gob is slow to descend.
type packed struct {
	Attempt          wire.AttemptID
	Seed             uint64
	Number, CPUs     int
	Solo, IsFunction bool
	Traits           int
	Call             []byte
	Code, Sources    []int
	Program          *wire.Program
	Inputs           []wire.DataID
	Files            *wire.Files
}

type assigner interface{ Assignments() *[]wire.Assignment }

// NewCodec returns a codec that reads r and writes w.
func NewCodec[Out, In any](r io.Reader, w io.Writer) *Codec[Out, In] {
	return &Codec[Out, In]{encoder: gob.NewEncoder(w), decoder: gob.NewDecoder(r)}
}

// Send writes one message.
func (c *Codec[Out, In]) Send(message *Out) error {
	e := envelope[Out]{Message: new(*message)}
	if carrier, ok := any(e.Message).(assigner); ok {
		if e.Afresh = c.sent.traits == nil || c.sent.bytes > sharedBudget; e.Afresh {
			c.sent = numbers{traits: map[*wire.Traits]int{}, code: map[blob.Hash]int{}, sources: map[blob.Hash]int{}}
		}
		assignments := carrier.Assignments()
		for i := range *assignments {
			c.packed = append(c.packed, c.sent.pack(&(*assignments)[i], &e.Fresh))
		}
		defer clear(c.packed)
		e.Assignments, c.packed, *assignments = c.packed, c.packed[:0], nil
		c.sent.bytes += e.Fresh.size()
	}
	return c.encoder.Encode(&e)
}

func (n *numbers) pack(a *wire.Assignment, fresh *definitions) packed {
	task := a.Task
	p := packed{
		Attempt: a.Attempt, Seed: a.Seed, Number: a.Number, CPUs: a.CPUs, Solo: a.Solo,
		Traits: number(n.traits, task.Traits, task.Traits, &fresh.Traits), Program: task.Program, Inputs: task.Inputs, Files: task.Files,
	}
	for _, source := range a.Inputs {
		p.Sources = append(p.Sources, number(n.sources, source.ID, source, &fresh.Sources))
	}
	if p.IsFunction = task.Function != nil; p.IsFunction {
		p.Call = task.Function.Call
		for _, code := range task.Function.Shared {
			p.Code = append(p.Code, number(n.code, code.ID, code, &fresh.Code))
		}
	}
	return p
}

// number returns the number of a value, which it adds to fresh if that had none yet.
func number[K comparable, V any](numbered map[K]int, key K, value V, fresh *[]V) int {
	n, sent := numbered[key]
	if !sent {
		n = len(numbered)
		numbered[key], *fresh = n, append(*fresh, value)
	}
	return n
}

func (d *definitions) size() int {
	size := sharedOverhead * len(d.Traits)
	for _, code := range d.Code {
		size += sharedOverhead + len(code.Value)
	}
	for _, source := range d.Sources {
		source.Value.Leaves(func(leaf *wire.Source) { size += sharedOverhead + len(leaf.Bytes) })
	}
	return size
}

var errMalformed = errors.New("the peer sent a malformed message")

// Receive reads one message.
func (c *Codec[Out, In]) Receive() (*In, error) {
	e := envelope[In]{Message: new(In)}
	if err := c.decoder.Decode(&e); err != nil {
		return nil, err
	}
	carrier, ok := any(e.Message).(assigner)
	if !ok {
		return e.Message, nil
	}
	known := &c.known
	if e.Afresh {
		*known = definitions{}
	}
	known.Traits = append(known.Traits, e.Fresh.Traits...)
	known.Code, known.Sources = append(known.Code, e.Fresh.Code...), append(known.Sources, e.Fresh.Sources...)
	var err error
	*carrier.Assignments(), err = known.unpack(e.Assignments)
	return e.Message, err
}

func (d *definitions) unpack(all []packed) ([]wire.Assignment, error) {
	assignments, tasks, functions := make([]wire.Assignment, len(all)), make([]wire.Task, len(all)), make([]wire.Function, len(all))
	for i := range all {
		p := &all[i]
		sources, haveSources := lookUp(d.Sources, p.Sources)
		code, haveCode := lookUp(d.Code, p.Code)
		if !haveSources || !haveCode || uint(p.Traits) >= uint(len(d.Traits)) {
			return nil, errMalformed
		}
		tasks[i] = wire.Task{Traits: d.Traits[p.Traits], Program: p.Program, Inputs: p.Inputs, Files: p.Files}
		if p.IsFunction {
			functions[i], tasks[i].Function = wire.Function{Call: p.Call, Shared: code}, &functions[i]
		}
		assignments[i] = wire.Assignment{Attempt: p.Attempt, Number: p.Number, Seed: p.Seed, CPUs: p.CPUs, Solo: p.Solo, Task: &tasks[i], Inputs: sources}
	}
	return assignments, nil
}

func lookUp[T any](known []T, numbers []int) (values []T, found bool) {
	for _, n := range numbers {
		if uint(n) >= uint(len(known)) {
			return nil, false
		}
		values = append(values, known[n])
	}
	return values, true
}
