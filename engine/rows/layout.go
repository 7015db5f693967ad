package rows

import (
	"fmt"
	"slices"
)

// Aligned returns a check for a step that takes cells by their position: each
// column must be at the same place in every row, of this run and of the others.
func (r *Run) Aligned(label string) Push {
	var shape *Shape
	return func(row *Row) error {
		if row.Shape == shape {
			return nil
		}
		if shape = row.Shape; row.Form == Plain || row.Form == List {
			return nil
		}
		err := r.addLayout(label, row.Names)
		if err != nil && r.at != nil {
			return r.at("", err)
		}
		return err
	}
}

// Even passes on the rows while all have the columns of the first, which it reports and gives to start.
func (r *Run) Even(start func(names []string) error, next Push) Push {
	var shape *Shape
	return func(row *Row) error {
		if row.Shape != shape && !r.Uneven {
			isFirst := shape == nil
			shape = row.Shape
			if r.addEven(row.Names); isFirst {
				if err := start(row.Names); err != nil {
					return err
				}
			}
		}
		if r.Uneven {
			return nil
		}
		return next(row)
	}
}

func (r *Report) addEven(names []string) {
	if !r.hasEven {
		r.even, r.hasEven = names, true
		for _, name := range names {
			r.place(name)
		}
	}
	r.Uneven = r.Uneven || !slices.Equal(r.even, names)
}

// addLayout keeps the longest list of names. Rows that only lack the last columns still line up.
func (r *Report) addLayout(label string, names []string) error {
	known := r.layouts[label]
	if n := min(len(known), len(names)); !slices.Equal(known[:n], names[:n]) {
		return fmt.Errorf("one row has the columns %.40q and another %.40q, but pipe, and sort or top with no key, "+
			"take columns by their position; line them up first with select", known[:min(len(known), 30)], names[:min(len(names), 30)])
	}
	if len(names) > len(known) {
		r.layouts[label] = names
	}
	return nil
}

func appendNames(dst []byte, names []string) []byte {
	for _, name := range names {
		dst = appendCell(dst, name)
	}
	return dst
}

func readNames(encoded []byte) (names []string) {
	for len(encoded) > 0 {
		var name []byte
		name, encoded = cutCell(encoded)
		names = append(names, string(name))
	}
	return names
}
