package rows

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tfengine/tfengine/engine/records"
)

// Column takes one cell from each row: that of a name, or one that is computed.
type Column struct {
	Name       string
	Compute    func(*Row) []byte
	Descending bool

	run   *Run
	label string
	shape *Shape
	index int
}

// Column returns the named column. The label tells the step that asks from others in the Report.
func (r *Run) Column(label, name string) *Column {
	return &Column{Name: name, run: r, label: label + " " + name}
}

// Of returns the cell, which is empty for nil.
func (c *Column) Of(row *Row) ([]byte, error) {
	if row.Shape == c.shape {
		return row.Cells[c.index], nil
	}
	return c.find(row)
}

func (c *Column) find(row *Row) ([]byte, error) {
	if c.Compute != nil {
		return c.Compute(row), nil
	}
	use := c.run.Uses[c.label]
	if use == nil {
		use = &Use{}
		c.run.Uses[c.label] = use
	}
	switch i := slices.Index(row.Names, c.Name); {
	case i >= 0:
		c.shape, c.index, use.Found = row.Shape, i, true
		return row.Cells[i], nil
	case row.Form == Plain || row.Form == Strict:
		return nil, c.unknown(row)
	case row.Form == Padded:
		use.Found = true
	case use.Missing == "" && !use.Found:
		use.Missing = c.unknown(row).Error()
	}
	return nil, nil
}

func (c *Column) unknown(row *Row) error {
	err := fmt.Errorf("there is no column %q in any row", c.Name)
	switch row.Form {
	case Strict:
		err = UnknownColumn(c.Name, row.Shape)
	case Plain:
		err = fmt.Errorf("there is no column %q: the item %s is not a row", c.Name, records.Describe(row.Cells[0]))
	}
	if c.run.at != nil {
		return c.run.at("", err)
	}
	return err
}

// UnknownColumn returns the error for a name that is not among a shape's.
func UnknownColumn(name string, shape *Shape) error {
	names := slices.Concat(shape.Names, shape.Unread)
	return fmt.Errorf("there is no column %q; the row has %.40q (if that is not the header, set skip, separator or header)",
		name, names[:min(len(names), 30)])
}

// text returns the cell as text, or false if it is nil.
func (c *Column) text(row *Row) ([]byte, bool, error) {
	cell, err := c.Of(row)
	switch records.KindOf(cell) {
	case records.String:
		return records.StringOf(cell), true, nil
	case records.Nil:
		return nil, false, err
	default:
		return nil, false, c.run.fault(c.Name, fmt.Errorf("%s is not text", records.Describe(cell)))
	}
}

// number converts the cell, or returns false if it is nil or blank.
func (c *Column) number(row *Row) (float64, bool, error) {
	cell, err := c.Of(row)
	switch records.KindOf(cell) {
	case records.Number:
		if n := records.NumberOf(cell); !math.IsNaN(n) {
			return n, true, nil
		}
		return 0, false, c.run.fault(c.Name, errors.New("nan is not a number"))
	case records.String:
		n, ok, err := ParseCell(records.StringOf(cell))
		if err != nil {
			err = c.run.fault(c.Name, err)
		}
		return n, ok, err
	case records.Nil:
		return 0, false, err
	default:
		return 0, false, c.run.fault(c.Name, fmt.Errorf("%s is not a number", records.Describe(cell)))
	}
}

// ParseCell converts text to a number, or returns false if it is blank.
func ParseCell(text []byte) (float64, bool, error) {
	if n, ok := records.ParseDigits(text); ok {
		return float64(n), true, nil
	}
	if len(text) == 0 || text[0] <= ' ' && len(bytes.TrimSpace(text)) == 0 {
		return 0, false, nil
	}
	n, err := records.ParseFinite(text)
	return n, err == nil, err
}

func typeName(cell []byte) string {
	return [...]string{"boolean", "number", "list", "table", "", "string", "nil"}[records.KindOf(cell)]
}

// Key makes a key of each row, whose bytes sort as its columns do, with nil first.
type Key struct {
	// NilMatchesNothing makes the whole key empty if a column of it is nil, as joins need.
	NilMatchesNothing bool

	run     *Run
	columns []*Column
	firsts  []*FirstKey
	bytes   []byte

	// In a row of this shape, the cell at index is the key if it has this kind.
	shape *Shape
	index int
	kind  records.Kind
}

// Key returns the key of these columns. All keys under one label must agree in their types.
func (r *Run) Key(label string, columns []*Column) *Key {
	k := &Key{run: r, columns: columns}
	for i, column := range columns {
		first := &FirstKey{Column: column.Name}
		k.firsts, r.Keys[label+" "+strconv.Itoa(i+1)] = append(k.firsts, first), first
	}
	return k
}

// Of returns the key, which is valid as long as the row and until the next call.
func (k *Key) Of(row *Row) ([]byte, error) {
	if row.Shape == k.shape {
		if cell := row.Cells[k.index]; records.KindOf(cell) == k.kind {
			return cell, nil
		}
	}
	return k.build(row)
}

func (k *Key) build(row *Row) ([]byte, error) {
	if len(k.columns) == 1 && !k.columns[0].Descending {
		cell, err := k.part(0, row)
		k.shape, k.index, k.kind = k.columns[0].shape, k.columns[0].index, records.KindOf(k.firsts[0].Cell)
		return cell, err
	}
	k.bytes = append(k.bytes[:0], byte(records.Tuple))
	for i, column := range k.columns {
		cell, err := k.part(i, row)
		switch {
		case err != nil || len(cell) == 0 && k.NilMatchesNothing:
			return nil, err
		case column.Descending:
			k.bytes = records.AppendDescending(k.bytes, cell)
		default:
			k.bytes = records.AppendField(k.bytes, cell)
		}
	}
	return k.bytes, nil
}

func (k *Key) part(i int, row *Row) ([]byte, error) {
	cell, err := k.columns[i].Of(row)
	first := k.firsts[i]
	switch kind := records.KindOf(cell); {
	case kind == records.KindOf(first.Cell) || kind == records.Nil:
		return cell, err
	case kind == records.Opaque:
		return nil, k.run.fault(first.Column, fmt.Errorf("%s cannot be a key", records.Describe(cell)))
	case first.Cell != nil:
		return nil, k.run.fault(first.Column, mixedTypes(cell, first.Cell))
	}
	first.Cell = bytes.Clone(cell)
	return cell, nil
}

func mixedTypes(cell, other []byte) error {
	return fmt.Errorf(`%s is a %s, but the key %s is a %s; keys of mixed types never match, so convert one, as with types = { name = "number" }`,
		records.Describe(cell), typeName(cell), records.Describe(other), typeName(other))
}
