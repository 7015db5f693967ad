// Package graph holds one partition of a graph, and moves values along its edges.
//
// A vertex belongs to the partition that records.HashPartition gives its id.
// Ids are looked up once, in Build and Link; after that a message along an edge
// is an index into an array. Values are in the encoding of package records.
// What is written depends only on the edges, their order and the partition count.
package graph

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Each stored form starts with its mark, which holds its version.
const (
	partitionMark = "tfgraph1"
	wantedMark    = "tfwants1"
	stateMark     = "tfstate1"
	mailMark      = "tfmails1"
)

var errMismatch = errors.New("an input is not what this graph operation takes, or belongs to another graph")

// words is an array of 32-bit numbers in its stored form, so that loading it is only a read.
type words []byte

func newWords(n int) words { return make(words, 4*n) }

func (w words) len() int           { return len(w) / 4 }
func (w words) at(i int) int       { return int(binary.LittleEndian.Uint32(w[4*i:])) }
func (w words) set(i, n int)       { binary.LittleEndian.PutUint32(w[4*i:], uint32(n)) }
func (w words) with(n int) words   { return binary.LittleEndian.AppendUint32(w, uint32(n)) }
func (w words) cut(i, j int) words { return w[4*i : 4*j] }

// span returns the range of item i, in an array of the items' ends.
func (w words) span(i int) (start, end int) {
	if i > 0 {
		start = w.at(i - 1)
	}
	return start, w.at(i)
}

// names is a list of ids.
type names struct {
	ends words
	text []byte
}

func (n *names) len() int { return n.ends.len() }

func (n *names) at(i int) []byte {
	start, end := n.ends.span(i)
	return n.text[start:end]
}

func (n *names) add(name []byte) {
	n.text = append(n.text, name...)
	n.ends = n.ends.with(len(n.text))
}

func writeArrays(w io.Writer, mark string, arrays ...*[]byte) error {
	header := []byte(mark)
	for _, array := range arrays {
		header = binary.LittleEndian.AppendUint64(header, uint64(len(*array)))
	}
	_, err := w.Write(header)
	for i := 0; i < len(arrays) && err == nil; i++ {
		_, err = w.Write(*arrays[i])
	}
	return err
}

// readArrays points the arrays into stored.
func readArrays(stored []byte, mark string, arrays ...*[]byte) error {
	lengths, ok := bytes.CutPrefix(stored, []byte(mark))
	if !ok || len(lengths) < 8*len(arrays) {
		return errMismatch
	}
	rest := lengths[8*len(arrays):]
	for i, array := range arrays {
		length := binary.LittleEndian.Uint64(lengths[8*i:])
		if length > uint64(len(rest)) {
			return errMismatch
		}
		*array, rest = rest[:length:length], rest[length:]
	}
	if len(rest) > 0 {
		return errMismatch
	}
	return nil
}

func appendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func cutSized(b []byte) (value, rest []byte) {
	size, n := uint64(b[0]), 1
	if size >= 0x80 {
		size, n = binary.Uvarint(b)
	}
	return b[n : n+int(size)], b[n+int(size):]
}
