package link

import (
	"encoding/gob"
	"errors"
	"io"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// sharedBudget is roughly how many bytes of shared values a receiver keeps
// before both sides start afresh.
const sharedBudget = 128 << 20

// Codec sends Out and receives In over a byte stream, and sends each shared
// value once. One goroutine may send while another receives.
type Codec[Out, In any] struct {
	encoder *gob.Encoder
	decoder *gob.Decoder

	sent      map[blob.Hash]bool
	sentBytes int
	code      map[blob.Hash]*wire.Shared[[]byte]
	sources   map[blob.Hash]*wire.Shared[wire.Source]
}

type envelope[M any] struct {
	Afresh  bool
	Code    []definition[[]byte]
	Sources []definition[wire.Source]
	Message *M
}

type definition[T any] struct {
	ID    blob.Hash
	Value T
}

type assigner interface{ Assignments() []wire.Assignment }

// NewCodec returns a codec that reads r and writes w.
func NewCodec[Out, In any](r io.Reader, w io.Writer) *Codec[Out, In] {
	return &Codec[Out, In]{encoder: gob.NewEncoder(w), decoder: gob.NewDecoder(r)}
}

// Send writes one message.
func (c *Codec[Out, In]) Send(message *Out) error {
	e := envelope[Out]{Message: message}
	if carrier, ok := any(message).(assigner); ok {
		if e.Afresh = c.sent == nil || c.sentBytes > sharedBudget; e.Afresh {
			c.sent, c.sentBytes = map[blob.Hash]bool{}, 0
		}
		for _, a := range carrier.Assignments() {
			e.Sources = define(e.Sources, a.Inputs, c.sent)
			if a.Task.Function != nil {
				e.Code = define(e.Code, a.Task.Function.Shared, c.sent)
			}
		}
		const overhead = 256
		for _, code := range e.Code {
			c.sentBytes += overhead + len(code.Value)
		}
		for i := range e.Sources {
			e.Sources[i].Value.Leaves(func(leaf *wire.Source) { c.sentBytes += overhead + len(leaf.Bytes) })
		}
	}
	return c.encoder.Encode(&e)
}

func define[T any](definitions []definition[T], values []*wire.Shared[T], sent map[blob.Hash]bool) []definition[T] {
	for _, shared := range values {
		if !sent[shared.ID] {
			sent[shared.ID] = true
			definitions = append(definitions, definition[T]{shared.ID, *shared.Value()})
		}
	}
	return definitions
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
	c.code, c.sources = learn(c.code, e.Code, e.Afresh), learn(c.sources, e.Sources, e.Afresh)
	for _, a := range carrier.Assignments() {
		if a.Task == nil || !supply(a.Inputs, c.sources) || a.Task.Function != nil && !supply(a.Task.Function.Shared, c.code) {
			return nil, errMalformed
		}
	}
	return e.Message, nil
}

func learn[T any](known map[blob.Hash]*wire.Shared[T], definitions []definition[T], afresh bool) map[blob.Hash]*wire.Shared[T] {
	if afresh || known == nil {
		known = map[blob.Hash]*wire.Shared[T]{}
	}
	for _, d := range definitions {
		known[d.ID] = wire.Share(d.ID, &d.Value)
	}
	return known
}

func supply[T any](values []*wire.Shared[T], known map[blob.Hash]*wire.Shared[T]) bool {
	for i, shared := range values {
		if values[i] = known[shared.ID]; values[i] == nil {
			return false
		}
	}
	return true
}
