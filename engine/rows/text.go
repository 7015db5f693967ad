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
var special = [256]bool{',': true, ';': true, '\t': true, '|': true, '"': true, '\n': true, '\r': true}

// Separated writes CSV that reads back exactly.
func Separated(separator byte, text records.Text) Format {
	var field []byte
	return func(dst []byte, row *Row) (_ []byte, err error) {
		start := len(dst)
		for i, cell := range row.Cells {
			if i > 0 {
				dst = append(dst, separator)
			}
			if field, err = text.Append(field[:0], cell); err != nil {
				return dst, err
			}
			// A row with no text at all would be skipped as blank.
			blank := i == len(row.Cells)-1 && len(dst)-start == i && len(bytes.TrimSpace(field)) == 0
			dst = appendField(dst, field, blank)
		}
		return dst, nil
	}
}

func appendField(dst, field []byte, quoted bool) []byte {
	for _, b := range field {
		quoted = quoted || special[b]
	}
	if !quoted {
		return append(dst, field...)
	}
	dst = append(dst, '"')
	for _, b := range field {
		if dst = append(dst, b); b == '"' {
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// Header returns the row that names the columns.
func Header(names []string) *Row {
	row := NewRow(&Shape{Form: Strict, Names: names})
	for i, name := range names {
		row.Cells[i] = records.AppendString(nil, name)
	}
	return row
}
