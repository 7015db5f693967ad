package rows

import (
	"encoding/binary"
	"math"

	"github.com/tfengine/tfengine/engine/records"
)

// Function is a way to aggregate a column.
type Function uint8

// The functions, in the order of FunctionNames.
const (
	Count Function = iota
	Sum
	Min
	Max
	Mean
)

// FunctionNames lists the functions.
var FunctionNames = []string{"count", "sum", "min", "max", "mean"}

// Measure is one aggregate of a group. Only Count may have no Column, and then counts rows.
type Measure struct {
	Function Function
	Column   *Column
}

// A tally is a measure so far: how many cells it has taken, and their sum, least or greatest.
type tally struct{ count, value float64 }

const tallySize = 16

func (t *tally) add(f Function, other tally) {
	switch {
	case other.count == 0:
	case t.count == 0:
		t.value = other.value
	case f == Min:
		t.value = min(t.value, other.value)
	case f == Max:
		t.value = max(t.value, other.value)
	default:
		t.value += other.value
	}
	t.count += other.count
}

func (t tally) appendResult(dst []byte, f Function) []byte {
	switch {
	case f == Count:
		return records.AppendNumber(dst, t.count)
	case f != Sum && t.count == 0:
		return dst
	case f == Mean:
		return records.AppendNumber(dst, t.value/t.count)
	default:
		return records.AppendNumber(dst, t.value)
	}
}

// CountsRows reports whether the measures are one count of rows, whose partial results are plain numbers.
func CountsRows(measures []Measure) bool { return len(measures) == 1 && measures[0].Column == nil }

// CountInto counts the rows of each key in a store that sums.
func CountInto(key Keyer, store *records.Store) Push {
	return func(row *Row) error {
		k, err := key(row)
		if err != nil {
			return err
		}
		return store.AddNumber(k, 1)
	}
}

// Totals merges partial results that come in key order, and pushes a row for
// each key. Names has the key's columns, then the measures. With no key there is always one row.
func Totals(partials records.Source, names []string, measures []Measure, next Push) error {
	row, keys := NewRow(&Shape{Form: Strict, Names: names}), len(names)-len(measures)
	groups, tallies := records.NewGroups(partials), make([]tally, len(measures))
	key, ok := groups.NextKey()
	for ok = ok || keys == 0 && groups.Err() == nil; ok; key, ok = groups.NextKey() {
		clear(tallies)
		for value, ok := groups.NextValue(); ok; value, ok = groups.NextValue() {
			addPartial(tallies, measures, value)
		}
		splitKey(row.Cells[:keys], key)
		for i, measure := range measures {
			row.Cells[keys+i] = tallies[i].appendResult(row.Cells[keys+i][:0], measure.Function)
		}
		if err := next(row); err != nil {
			return err
		}
	}
	return groups.Err()
}

func addPartial(tallies []tally, measures []Measure, value []byte) {
	if CountsRows(measures) {
		tallies[0].count += records.NumberOf(value)
		return
	}
	for i, measure := range measures {
		count, n := binary.Uvarint(value)
		tallies[i].add(measure.Function, tally{float64(count), math.Float64frombits(binary.LittleEndian.Uint64(value[n:]))})
		value = value[n+8:]
	}
}

// splitKey undoes Key.Of for columns in ascending order.
func splitKey(cells [][]byte, key []byte) {
	if len(cells) == 1 {
		cells[0] = key
	} else if len(cells) > 1 {
		key = key[1:]
		for i := range cells {
			cells[i], key = records.CutField(key)
		}
	}
}
