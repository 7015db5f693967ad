package rows

import (
	"math"

	"github.com/tfengine/tfengine/engine/records"
)

// Types is a set of the types that a column's cells have.
type Types uint8

// The members of Types.
const (
	Integers Types = 1 << iota
	Fractions
	Booleans
	Texts // strings and tables
)

// maxColumns bounds the columns that are listed, for JSON whose names are data.
const maxColumns = 20000

// Summary describes the rows that were stored. It is the same however they were divided.
type Summary struct {
	Count, Bytes int64
	// Columns lists every column in the order of first appearance, and Types what each holds.
	Columns []string
	Types   []Types
	// TooWide says that there are more columns than are listed.
	TooWide bool

	shape   *Shape
	places  []int // of the shape's columns in Columns
	placeOf map[string]int
}

// Note adds a row.
func (s *Summary) Note(row *Row) {
	if row.Shape != s.shape {
		s.shape, s.places = row.Shape, s.places[:0]
		for _, name := range row.Names {
			s.places = append(s.places, s.place(name))
		}
	}
	s.Count++
	for i, cell := range row.Cells {
		s.Bytes += int64(len(cell))
		s.Types[s.places[i]] |= typeOf(cell)
	}
}

func (s *Summary) place(name string) int {
	i, known := s.placeOf[name]
	if known {
		return i
	}
	if len(s.Columns) == maxColumns {
		s.TooWide = true
		return 0
	}
	if s.placeOf == nil {
		s.placeOf = map[string]int{}
	}
	s.placeOf[name], s.Columns, s.Types = len(s.Columns), append(s.Columns, name), append(s.Types, 0)
	return len(s.Columns) - 1
}

func typeOf(cell []byte) Types {
	switch records.KindOf(cell) {
	case records.Nil:
		return 0
	case records.Boolean:
		return Booleans
	case records.Number:
		if n := records.NumberOf(cell); n == math.Trunc(n) && math.Abs(n) <= 1<<53 {
			return Integers
		}
		return Fractions
	default:
		return Texts
	}
}
