// Package keymap maps encoded keys to 32-bit values, for joins, groups and the ids of graphs.
//
// Small whole numbers, the commonest keys, index an array; other keys go to a records.Table.
// A large map is as slow as its cache misses, so keys can come in batches whose misses overlap.
package keymap

import (
	"math"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/pages"
)

// A key's code is twice its number, plus one if it is spelt as text, or else inTable.
const inTable = math.MaxUint32

// Map is a map in which the value 0 stands for a key that is not there.
type Map struct {
	table  *records.Table
	arrays [2][]uint32 // the values of small numbers, and of those that are text
	small  uint32      // the least number that is not small
	count  uint32
}

// New returns an empty map, whose arrays for small numbers may take about this many bytes.
func New(arrayBytes int) *Map {
	return &Map{table: records.NewTable(), small: uint32(min(arrayBytes/4, 1<<26))}
}

// Len returns how many keys have been numbered.
func (m *Map) Len() int { return int(m.count) }

// Size returns about how many bytes the keys need, apart from the arrays.
func (m *Map) Size() int { return m.table.Size() }

// Clear removes every key and keeps the memory.
func (m *Map) Clear() {
	m.table.Clear()
	clear(m.arrays[0])
	clear(m.arrays[1])
	m.count = 0
}

// Number returns the number of one key, counting from 1. A new key gets the next.
func (m *Map) Number(key []byte) uint32 {
	if code := m.code(key); code != inTable {
		return m.numberSmall(code)
	}
	return m.numberOther(records.ProbeOf(key), key)
}

// Find returns the value of one key.
func (m *Map) Find(key []byte) uint32 {
	if code := m.code(key); code != inTable {
		return m.findSmall(code)
	}
	value, _ := m.table.Get(key)
	return uint32(value)
}

func (m *Map) code(key []byte) uint32 {
	switch {
	case len(key) == 0 || key[0] > '9':
	case key[0] > '0' || len(key) == 1: // "007" is not "7"
		if n, ok := records.ParseDigits(key); ok && n < m.small {
			return 2*n + 1
		}
	case records.KindOf(key) == records.Number:
		if n := records.NumberOf(key); n >= 0 && n < float64(m.small) && n == math.Trunc(n) {
			return 2 * uint32(n)
		}
	}
	return inTable
}

func (m *Map) findSmall(code uint32) uint32 {
	if array := m.arrays[code&1]; int(code/2) < len(array) {
		return array[code/2]
	}
	return 0
}

func (m *Map) placeOfSmall(code uint32) *uint32 {
	array, i := &m.arrays[code&1], int(code/2)
	if i >= len(*array) {
		*array = pages.Grown(*array, i+1-len(*array))[:i+1]
	}
	return &(*array)[i]
}

func (m *Map) numberSmall(code uint32) uint32 {
	if known := m.findSmall(code); known != 0 {
		return known
	}
	m.count++
	*m.placeOfSmall(code) = m.count
	return m.count
}

func (m *Map) numberOther(probe records.Probe, key []byte) uint32 {
	number, added := m.table.PutProbed(probe, key)
	if added {
		m.count++
		*number = uint64(m.count)
	}
	return uint32(*number)
}
