package rows

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tfengine/tfengine/engine/records"
)

// Arrange pushes each row with exactly these columns; those that it lacks are nil.
func Arrange(names []string, next Push) Push {
	out := NewRow(&Shape{Form: Strict, Names: names})
	placeOf := make(map[string]int, len(names))
	for i, name := range names {
		placeOf[name] = i
	}
	var shape *Shape
	var places []int
	var arranged bool
	return func(row *Row) error {
		if row.Shape != shape {
			shape, places, arranged = row.Shape, places[:0], slices.Equal(row.Names, names)
			clear(out.Cells)
			for _, name := range row.Names {
				place, ok := placeOf[name]
				if !ok {
					return fmt.Errorf("a row has the column %q, which is not among those to write", name)
				}
				places = append(places, place)
			}
		}
		if arranged {
			return next(row)
		}
		for i, place := range places {
			out.Cells[place] = row.Cells[i]
		}
		return next(out)
	}
}

// A Format appends a row as a line, without its end.
type Format func(dst []byte, row *Row) ([]byte, error)

// Tabbed writes the cells as they are, with tabs between them.
func Tabbed(text records.Text) Format {
	return func(dst []byte, row *Row) (_ []byte, err error) {
		for i, cell := range row.Cells {
			if i > 0 {
				dst = append(dst, '\t')
			}
			if dst, err = text.Append(dst, cell); err != nil {
				break
			}
		}
		return dst, err
	}
}

// special marks the bytes that call for quotes. Every separator that a reader might detect is among them.
var special = [256]byte{',': 1, ';': 1, '\t': 1, '|': 1, '"': 1, '\n': 1, '\r': 1}

func hasSpecial(field []byte) bool {
	var found byte
	for ; len(field) >= 4; field = field[4:] {
		found |= special[field[0]] | special[field[1]] | special[field[2]] | special[field[3]]
	}
	for _, b := range field {
		found |= special[b]
	}
	return found != 0
}

// Separated writes CSV that reads back exactly.
func Separated(separator byte, text records.Text) Format {
	var scratch []byte
	return func(dst []byte, row *Row) (_ []byte, err error) {
		start := len(dst)
		for i, cell := range row.Cells {
			if i > 0 {
				dst = append(dst, separator)
			}
			field := cell
			if !records.IsPlain(cell) {
				if scratch, err = text.Append(scratch[:0], cell); err != nil {
					return dst, err
				}
				field = scratch
			}
			// A row with no text at all would be skipped as blank.
			blank := i == len(row.Cells)-1 && len(dst)-start == i && len(bytes.TrimSpace(field)) == 0
			dst = appendField(dst, field, blank)
		}
		return dst, nil
	}
}

func appendField(dst, field []byte, quoted bool) []byte {
	if !quoted && !hasSpecial(field) {
		return append(dst, field...)
	}
	dst = append(dst, '"')
	for i := bytes.IndexByte(field, '"'); i >= 0; i = bytes.IndexByte(field, '"') {
		dst, field = append(append(dst, field[:i+1]...), '"'), field[i+1:]
	}
	return append(append(dst, field...), '"')
}

// Header returns the row that names the columns.
func Header(names []string) *Row {
	row := NewRow(&Shape{Form: Strict, Names: names})
	for i, name := range names {
		row.Cells[i] = records.AppendString(nil, name)
	}
	return row
}
