package rows

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfengine/tfengine/engine/records"
)

// A Keyer returns a row's key, which is valid as long as the row and until the next call.
type Keyer func(*Row) ([]byte, error)

// Whole keys a plain item by itself, and a row by all its cells in order.
func (r *Run) Whole(label string, descending bool) Keyer {
	column := r.Column(label, "value")
	column.Descending = descending
	var tuple []byte
	column.Compute = func(row *Row) []byte {
		if row.Form == Plain {
			return row.Cells[0]
		}
		tuple = append(tuple[:0], byte(records.Tuple))
		for _, cell := range row.Cells {
			tuple = records.AppendField(tuple, cell)
		}
		return tuple
	}
	key, aligned := r.Key(label, []*Column{column}), r.Aligned(label+" key")
	return func(row *Row) ([]byte, error) {
		if row.Form == Plain && !descending && records.KindOf(row.Cells[0]) == records.KindOf(key.firsts[0].Cell) {
			return row.Cells[0], nil
		}
		if err := aligned(row); err != nil {
			return nil, err
		}
		return key.Of(row)
	}
}

// Identity gives equal keys to equal items, whatever the order of their columns. Text spells nested tables.
func Identity(text records.Text) Keyer {
	var shape *Shape
	var order []int
	var key, spelt []byte
	return func(row *Row) (_ []byte, err error) {
		if row.Form == Plain && records.KindOf(row.Cells[0]) != records.Opaque {
			return row.Cells[0], nil
		}
		if row.Shape != shape {
			shape, order = row.Shape, order[:0]
			for i := range shape.Names {
				order = append(order, i)
			}
			slices.SortFunc(order, func(a, b int) int { return cmp.Compare(shape.Names[a], shape.Names[b]) })
		}
		key = append(key[:0], byte(records.Opaque))
		for _, i := range order {
			cell := row.Cells[i]
			if records.KindOf(cell) == records.Opaque {
				if spelt, err = text.Append(append(spelt[:0], cell[0]), cell); err != nil {
					return nil, err
				}
				cell = spelt
			}
			if len(cell) > 0 {
				key = appendCell(appendCell(key, shape.Names[i]), cell)
			}
		}
		return key, nil
	}
}

// Fingerprint shortens the keys that Identity makes of rows, which would hold each row a second time.
// Different rows may then share a key; Reader.Distinct tells them apart.
func Fingerprint(identity Keyer) Keyer {
	short := []byte{byte(records.Opaque)}
	return func(row *Row) ([]byte, error) {
		key, err := identity(row)
		if records.KindOf(key) != records.Opaque {
			return key, err
		}
		short = binary.LittleEndian.AppendUint64(short[:1], xxh3.Hash(key))
		return short, err
	}
}

// Ordered sorts the rows of each group by order. Partitions and groups go by the group's key alone.
func Ordered(group, order Keyer) Keyer {
	var rank, key []byte
	return func(row *Row) ([]byte, error) {
		within, err := order(row)
		if err != nil {
			return nil, err
		}
		of, err := group(row)
		rank = append(records.AppendField(rank[:0], of), within...)
		key = records.AppendRanked(key[:0], rank, of)
		return key, err
	}
}
