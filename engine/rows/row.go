// Package rows passes items with named columns through steps that select,
// aggregate, join and sort them, while their cells stay bytes.
//
// A cell is a value in the encoding of package records. Each row points to its
// Shape, so the rows of one stream may differ in their columns; steps look names
// up only when the shape changes. A row is valid only during the call that
// pushes it. Whatever a step holds is bounded by the Run's memory, apart from an Index.
package rows

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// Form says what kind of item a row stands for, and what a column that it lacks means.
type Form uint8

// The forms.
const (
	Plain  Form = iota // one value, in the column "value"
	Strict             // a lacking column is a mistake
	Loose              // a lacking column is nil, if any other row has it
	Padded             // a lacking column is nil: it may belong to the absent side of a join
	List               // like Loose, with columns named "1", "2", ...
)

// Shape is the columns of a row. It never changes.
type Shape struct {
	Form  Form
	Names []string
	// Unread names the columns that the source has but was not asked for. It serves messages.
	Unread []string
}

// Value is the shape of an item that is no row, such as a line.
var Value = &Shape{Form: Plain, Names: []string{"value"}}

// Row is one item.
type Row struct {
	*Shape
	Cells [][]byte
}

// NewRow returns a row of nil cells.
func NewRow(shape *Shape) *Row { return &Row{shape, make([][]byte, len(shape.Names))} }

// Push takes a row, and keeps none of it.
type Push func(*Row) error

const maxCachedShapes = 4096

// Shapes hands out one Shape for each set of columns. The zero value is ready.
type Shapes struct {
	known      map[string]*Shape
	last       *Shape
	definition []byte
}

// Of returns the shape with these names, which it copies.
func (s *Shapes) Of(form Form, names []string) *Shape {
	if s.last == nil || s.last.Form != form || !slices.Equal(s.last.Names, names) {
		s.definition = appendShape(s.definition[:0], &Shape{Form: form, Names: names})
		s.last = s.defined(s.definition)
	}
	return s.last
}

// List returns the shape of a list of n items.
func (s *Shapes) List(n int) *Shape {
	s.definition = binary.AppendUvarint(append(s.definition[:0], byte(List)), uint64(n))
	return s.defined(s.definition)
}

func (s *Shapes) defined(definition []byte) *Shape {
	shape := s.known[string(definition)]
	if shape == nil {
		if s.known == nil || len(s.known) == maxCachedShapes {
			s.known = map[string]*Shape{}
		}
		shape = readShape(definition)
		s.known[string(definition)] = shape
	}
	return shape
}

func appendShape(dst []byte, shape *Shape) []byte {
	dst = binary.AppendUvarint(append(dst, byte(shape.Form)), uint64(len(shape.Names)))
	if shape.Form == List {
		return dst
	}
	return appendNames(appendNames(dst, shape.Names), shape.Unread)
}

func readShape(definition []byte) *Shape {
	count, n := binary.Uvarint(definition[1:])
	form, names := Form(definition[0]), readNames(definition[1+n:])
	for form == List && len(names) < int(count) {
		names = append(names, strconv.Itoa(len(names)+1))
	}
	return &Shape{Form: form, Names: names[:count:count], Unread: names[count:]}
}

func appendCell[S string | []byte](dst []byte, cell S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(cell))), cell...)
}

func cutCell(b []byte) (cell, rest []byte) {
	length, n := uint64(b[0]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(b)
	}
	return b[n : n+int(length)], b[n+int(length):]
}
