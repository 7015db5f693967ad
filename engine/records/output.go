package records

import (
	"io"

	"github.com/tfengine/tfengine/store/parts"
)

// Output is a Sink that makes one file: records or lines, arranged as the
// Options say. With Options.Partitions set it ends in the index of package parts.
type Output struct {
	// Sink is the Store if there is one; otherwise records go straight to the file.
	Sink
	store   *Store
	file    io.Writer
	encoder Encoder
	indexed bool
}

// NewOutput writes records to file, or lines if text is not nil. InOrder
// promises that the records will be added in key order.
func NewOutput(file io.Writer, o Options, text *Text, inOrder bool) *Output {
	out := &Output{file: file, indexed: o.Partitions > 0}
	combines := o.Fold != 0 || o.Combine != nil
	sorted := o.Sort || combines || inOrder
	if text != nil {
		out.encoder = NewTextEncoder(file, *text)
	} else {
		out.encoder = NewFileEncoder(file, sorted)
	}
	out.Sink = out.encoder
	if o.Sort = o.Sort && !inOrder; o.Sort || combines || o.Partitions > 1 {
		out.store = NewStore(o)
		out.Sink = out.store
	}
	return out
}

// Finish writes what is left. It does not close the file.
func (out *Output) Finish() error {
	var ends []int64
	if out.store == nil {
		ends = append(ends, out.encoder.EndPart(out.indexed))
	} else {
		for i := range out.store.Partitions {
			if err := out.store.WritePart(out.encoder, i); err != nil {
				return err
			}
			ends = append(ends, out.encoder.EndPart(out.indexed && i == out.store.Partitions-1))
		}
	}
	if err := out.encoder.Flush(); err != nil || !out.indexed {
		return err
	}
	_, err := out.file.Write(parts.AppendIndex(nil, ends))
	return err
}

// Close frees the Output's memory and spills.
func (out *Output) Close() {
	if out.store != nil {
		out.store.Close()
	}
}

// Tee is a Sink that adds each record to all of its own.
type Tee []Sink

// Add implements Sink.
func (t Tee) Add(key, value []byte) error {
	for _, sink := range t {
		if err := sink.Add(key, value); err != nil {
			return err
		}
	}
	return nil
}
