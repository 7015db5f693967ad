package graph

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/tfengine/tfengine/engine/records"
)

// A Merge returns one value that stands for two. It may reuse the bytes of total.
type Merge func(total, value []byte) ([]byte, error)

// Combiner says how the values for one slot become one: by Sum, Min or Max, or else by Merge.
type Combiner struct {
	Fold  records.Fold
	Merge Merge
}

// Concat is the Merge that joins tuples.
func Concat(total, value []byte) ([]byte, error) { return append(total, value[1:]...), nil }

// noSum marks an empty slot of a Sum, which so needs no second array. No encoded
// number is minus zero, and no sum of other numbers is.
var noSum = math.Copysign(0, -1)

// Box keeps one combined value in each of its slots.
type Box struct {
	Combiner
	full    []bool
	numbers []float64 // while a Fold has had only numbers
	values  [][]byte  // otherwise
	scratch []byte
}

// NewBox returns a box of empty slots.
func NewBox(slots int, combiner Combiner) *Box {
	b := &Box{Combiner: combiner, full: make([]bool, slots)}
	if b.Merge == nil {
		b.numbers = slices.Repeat([]float64{noSum}, slots)
	} else {
		b.values = make([][]byte, slots)
	}
	return b
}

func (b *Box) addSlot() {
	if b.full = append(b.full, false); b.Merge == nil {
		b.numbers = append(b.numbers, noSum)
	} else {
		b.values = append(b.values, nil)
	}
}

// Get returns a slot's value, valid until the next call, or nil if it is empty.
func (b *Box) Get(slot int) []byte {
	switch {
	case !b.full[slot] && (b.Fold != records.Sum || math.Float64bits(b.numbers[slot]) == math.Float64bits(noSum)):
		return nil
	case b.Merge != nil:
		return b.values[slot]
	}
	b.scratch = records.AppendNumber(b.scratch[:0], b.numbers[slot])
	return b.scratch
}

// Put adds a value to a slot.
func (b *Box) Put(slot int, value []byte) (err error) {
	if b.Merge == nil {
		if records.KindOf(value) == records.Number {
			b.fold(slot, records.NumberOf(value))
			return nil
		} else if err := b.admit(value); err != nil {
			return err
		}
	}
	if b.full[slot] {
		value, err = b.Merge(b.values[slot], value)
	} else {
		value = bytes.Clone(value)
	}
	if err == nil {
		b.full[slot], b.values[slot] = true, value
	}
	return err
}

func (b *Box) fold(slot int, n float64) {
	switch total := &b.numbers[slot]; {
	case b.Fold == records.Sum:
		*total += n
	case !b.full[slot], b.Fold == records.Min && n < *total, b.Fold == records.Max && n > *total:
		*total = n
	}
	b.full[slot] = true
}

func (b *Box) putAll(slots words, value []byte) (err error) {
	if b.Merge != nil || records.KindOf(value) != records.Number {
		for i := 0; i < slots.len() && err == nil; i++ {
			err = b.Put(slots.at(i), value)
		}
		return err
	}
	for n := records.NumberOf(value); len(slots) >= 4; slots = slots[4:] {
		b.fold(slots.at(0), n)
	}
	return nil
}

// admit prepares a Fold for a value that is not a number. Min and Max also order strings.
func (b *Box) admit(value []byte) error {
	if b.Fold == records.Sum || records.KindOf(value) != records.String {
		return fmt.Errorf("%q cannot combine %s", b.Fold, records.Describe(value))
	}
	b.values = make([][]byte, len(b.full))
	for slot := range b.values {
		b.values[slot] = bytes.Clone(b.Get(slot))
	}
	b.numbers, b.Merge = nil, b.extreme
	return nil
}

func (b *Box) extreme(total, value []byte) ([]byte, error) {
	if kind := records.KindOf(value); kind != records.KindOf(total) || kind != records.String && kind != records.Number {
		return nil, fmt.Errorf("%q cannot compare %s with %s", b.Fold, records.Describe(total), records.Describe(value))
	}
	if (bytes.Compare(value, total) < 0) == (b.Fold == records.Min) {
		return append(total[:0], value...), nil
	}
	return total, nil
}
