package keymap

import "github.com/tfengine/tfengine/engine/records"

// BatchSize is the most keys that a Batch holds.
const BatchSize = 128

// Batch collects keys to look up together. Find, Number and Update empty it.
type Batch struct {
	m       *Map
	copies  Copies
	count   int
	probed  bool   // some key is for the table
	touched uint64 // keeps the early loads from being optimised away
	keys    [BatchSize][]byte
	codes   [BatchSize]uint32
	probes  [BatchSize]records.Probe
	values  [BatchSize]uint32
}

// NewBatch returns an empty batch of keys for the map.
func (m *Map) NewBatch() *Batch { return &Batch{m: m} }

// Len returns the number of keys that wait.
func (b *Batch) Len() int { return b.count }

// Key returns key i, which is valid until the next Add.
func (b *Batch) Key(i int) []byte { return b.keys[i] }

// Add copies a key, and reports whether the batch is now full.
func (b *Batch) Add(key []byte) (full bool) {
	code, i := b.m.code(key), b.count
	if code == inTable {
		b.probes[i], b.probed = records.ProbeOf(key), true
	}
	b.keys[i], b.codes[i] = b.copies.Of(key), code
	b.count++
	return b.count == BatchSize || b.copies.Many()
}

// Find returns the value of each key.
func (b *Batch) Find() []uint32 {
	values, probed := b.take()
	for i := 0; i < len(values) && probed; i++ {
		if b.codes[i] == inTable {
			values[i] = uint32(b.m.table.GetProbed(b.probes[i], b.keys[i]))
		}
	}
	return values
}

// Number is Map.Number for each key in turn.
func (b *Batch) Number() []uint32 {
	values, _ := b.take()
	for i, code := range b.codes[:len(values)] {
		if code == inTable {
			values[i] = b.m.numberOther(b.probes[i], b.keys[i])
		} else if values[i] == 0 {
			values[i] = b.m.numberSmall(code)
		}
	}
	return values
}

// Update gives each key in turn the value that change makes of its present one. It is for a map that numbers no keys.
func (b *Batch) Update(change func(i int, value uint32) uint32) {
	values, _ := b.take()
	for i, code := range b.codes[:len(values)] {
		if code == inTable {
			value, _ := b.m.table.PutProbed(b.probes[i], b.keys[i])
			*value = uint64(change(i, uint32(*value)))
		} else {
			value := b.m.placeOfSmall(code)
			*value = change(i, *value)
		}
	}
}

// take empties the batch. It returns the values of the small keys, and loads what the others lead to.
func (b *Batch) take() (values []uint32, probed bool) {
	values, probed = b.values[:b.count], b.probed
	for i := range values {
		values[i] = b.m.findSmall(b.codes[i]) // inTable is beyond every array
	}
	if probed {
		b.touched = b.m.table.Load(b.probes[:b.count])
	}
	b.count, b.probed = 0, false
	b.copies.Reset()
	return values, probed
}
