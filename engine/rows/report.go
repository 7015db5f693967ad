package rows

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfengine/tfengine/engine/records"
)

const reportVersion = "rows 1"

// Report is what a run saw. Some mistakes show only when the reports of all of a stream's runs are put together.
type Report struct {
	Summary
	// Uses says, by label, whether any row had a column that a step asked for.
	Uses map[string]*Use
	// Keys holds, by label, the first key that was not nil.
	Keys   map[string]*FirstKey
	Sample [][]byte
	// Uneven says that Run.Even met rows with different columns.
	Uneven bool

	even    []string
	hasEven bool
	layouts map[string][]string // by label, the columns of a step that takes them by position
}

// Use is what became of the requests for a column.
type Use struct {
	Found   bool
	Missing string // the complaint about the first row that lacked it
}

// FirstKey is the key whose type all others must have.
type FirstKey struct {
	Column string
	Cell   []byte
}

// NewReport returns the report of no rows.
func NewReport() *Report {
	return &Report{Uses: map[string]*Use{}, Keys: map[string]*FirstKey{}, layouts: map[string][]string{}}
}

// Encode returns the report as bytes that Add takes. Each entry is a tag and three cells.
func (r *Report) Encode() []byte {
	dst := appendCell(nil, reportVersion)
	add := func(tag byte, name, text string, cell []byte) {
		dst = appendCell(appendCell(appendCell(append(dst, tag), name), text), cell)
	}
	add('n', "", "", records.AppendNumber(nil, float64(r.Count)))
	add('b', "", "", records.AppendNumber(nil, float64(r.Bytes)))
	add('w', "", "", records.AppendBoolean(nil, r.TooWide))
	if r.hasEven {
		add('e', "", string(appendNames(nil, r.even)), records.AppendBoolean(nil, r.Uneven))
	}
	for i, name := range r.Columns {
		add('c', name, "", []byte{byte(r.Types[i])})
	}
	for _, label := range slices.Sorted(maps.Keys(r.Uses)) {
		add('u', label, r.Uses[label].Missing, records.AppendBoolean(nil, r.Uses[label].Found))
	}
	for _, label := range slices.Sorted(maps.Keys(r.Keys)) {
		add('k', label, r.Keys[label].Column, r.Keys[label].Cell)
	}
	for _, label := range slices.Sorted(maps.Keys(r.layouts)) {
		add('l', label, "", appendNames(nil, r.layouts[label]))
	}
	for _, key := range r.Sample {
		add('s', "", "", key)
	}
	return dst
}

// Add takes in the encoded report of the rows that follow. It fails if their keys have another type, or their columns do not line up.
func (r *Report) Add(encoded []byte) error {
	head := appendCell(nil, reportVersion)
	if len(encoded) < len(head) || string(encoded[:len(head)]) != string(head) {
		return errors.New("this is not a report from rows.run")
	}
	for rest := encoded[len(head):]; len(rest) > 0; {
		var name, text, cell []byte
		tag := rest[0]
		name, rest = cutCell(rest[1:])
		text, rest = cutCell(rest)
		cell, rest = cutCell(rest)
		if err := r.addEntry(tag, string(name), string(text), cell); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) addEntry(tag byte, name, text string, cell []byte) error {
	switch tag {
	case 'n':
		r.Count += int64(records.NumberOf(cell))
	case 'b':
		r.Bytes += int64(records.NumberOf(cell))
	case 'w':
		r.TooWide = r.TooWide || records.BooleanOf(cell)
	case 'e':
		r.addEven(readNames([]byte(text)))
		r.Uneven = r.Uneven || records.BooleanOf(cell)
	case 'c':
		place := r.place(name)
		r.Types[place] |= Types(cell[0])
	case 'u':
		if r.Uses[name] == nil {
			r.Uses[name] = &Use{Missing: text}
		}
		r.Uses[name].Found = r.Uses[name].Found || records.BooleanOf(cell)
	case 'k':
		if first := r.Keys[name]; first == nil || len(first.Cell) == 0 {
			r.Keys[name] = &FirstKey{text, cell}
		} else if len(cell) > 0 && records.KindOf(cell) != records.KindOf(first.Cell) {
			return fmt.Errorf("%s%w", faultPrefix(text), mixedTypes(cell, first.Cell))
		}
	case 'l':
		return r.addLayout(name, readNames(cell))
	case 's':
		r.Sample = append(r.Sample, cell)
	}
	return nil
}

// Check fails if a step asked for a column that no row had.
func (r *Report) Check() error {
	for _, label := range slices.Sorted(maps.Keys(r.Uses)) {
		if use := r.Uses[label]; !use.Found {
			return errors.New(use.Missing)
		}
	}
	return nil
}
