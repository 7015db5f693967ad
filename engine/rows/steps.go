package rows

import (
	"bytes"
	"container/heap"
	"errors"
	"strings"

	"github.com/tfengine/tfengine/engine/records"
)

// EachText calls visit with the text in a column of each row, unless that is nil.
func EachText(column *Column, visit func(text []byte) error) Push {
	return func(row *Row) error {
		text, ok, err := column.text(row)
		if !ok {
			return err
		}
		return visit(text)
	}
}

// Select pushes rows of the given columns, under the given names.
func Select(names []string, columns []*Column, next Push) Push {
	out := NewRow(&Shape{Form: Strict, Names: names})
	return func(row *Row) (err error) {
		for i, column := range columns {
			if out.Cells[i], err = column.Of(row); err != nil {
				return err
			}
		}
		return next(out)
	}
}

// Limit pushes the first n rows. It then stops the source, unless a column
// that was asked for has not been seen yet: only the rest can tell if it exists.
func (r *Run) Limit(n int, next Push) Push {
	return func(row *Row) error {
		if n > 0 {
			n--
			return next(row)
		}
		for _, use := range r.Uses {
			if !use.Found {
				return nil
			}
		}
		return ErrEnough
	}
}

// Leading drops rows that cannot be among the first n in key order, as far as memory allows.
func (r *Run) Leading(n int, key Keyer, next Push) Push {
	const overhead = 48
	var least greatestFirst
	room := r.Storage.Memory / 3
	return func(row *Row) error {
		k, err := key(row)
		switch {
		case err != nil:
			return err
		case len(least) < n:
			if room -= len(k) + overhead; room > 0 {
				heap.Push(&least, bytes.Clone(k))
			}
		case n == 0 || bytes.Compare(k, least[0]) >= 0:
			return nil
		default:
			least[0] = append(least[0][:0], k...)
			heap.Fix(&least, 0)
		}
		return next(row)
	}
}

type greatestFirst [][]byte

func (h greatestFirst) Len() int           { return len(h) }
func (h greatestFirst) Less(i, j int) bool { return bytes.Compare(h[i], h[j]) > 0 }
func (h greatestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *greatestFirst) Push(key any)      { *h = append(*h, key.([]byte)) }
func (h *greatestFirst) Pop() any          { panic("keys are only replaced") }

// Locate fails at the first row that holds the cell which an error of another
// run complained of. That run, after a shuffle or a join, knew no file or line.
func (r *Run) Locate(message string) Push {
	var shape *Shape
	complaints := map[int]string{}
	return func(row *Row) error {
		if row.Shape != shape {
			shape = row.Shape
			clear(complaints)
			for i, name := range shape.Names {
				for _, renamed := range []string{name, name + rightSuffix} {
					if _, complaint, ok := strings.Cut(message, faultPrefix(renamed)); ok {
						complaints[i] = complaint
					}
				}
			}
		}
		for i, complaint := range complaints {
			if isAbout(complaint, row.Cells[i]) {
				return r.fault(shape.Names[i], errors.New(complaint))
			}
		}
		return nil
	}
}

func isAbout(complaint string, cell []byte) bool {
	if records.KindOf(cell) == records.String && strings.Contains(complaint, "2^53") {
		_, _, err := ParseCell(records.StringOf(cell))
		return err != nil && strings.HasPrefix(complaint, err.Error())
	}
	return strings.HasPrefix(complaint, records.Describe(cell)+" ")
}
