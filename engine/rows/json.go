package rows

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
)

// DecodeJSON appends the cell for any JSON text, or says what is wrong with the text.
type DecodeJSON func(dst, text []byte) ([]byte, error)

// Builder makes loose rows a cell at a time.
type Builder struct {
	Names []string
	// Bytes holds the cells so far. Append a cell to it, then call End.
	Bytes []byte
	ends  []int
	row   Row
}

// Reset starts another row.
func (b *Builder) Reset() { b.Names, b.Bytes, b.ends = b.Names[:0], b.Bytes[:0], b.ends[:0] }

// End ends a cell.
func (b *Builder) End(name string) {
	b.Names, b.ends = append(b.Names, name), append(b.ends, len(b.Bytes))
}

// Row returns the cells as a row of the given shape.
func (b *Builder) Row(shape *Shape) *Row {
	b.row.Shape, b.row.Cells = shape, b.row.Cells[:0]
	start := 0
	for _, end := range b.ends {
		b.row.Cells, start = append(b.row.Cells, b.Bytes[start:end]), end
	}
	return &b.row
}

// jsonRows makes rows of the members of objects, and decodes only the chosen ones.
type jsonRows struct {
	Builder
	Choice
	shapes *Shapes
	decode DecodeJSON
}

// ReadJSON pushes the value on each line of a piece: a row for an object, a list for an array. Null is nil.
func (r *Run) ReadJSON(piece formats.Piece, o formats.Options, choice Choice, decode DecodeJSON, next Push) error {
	lines, err := formats.OpenLines(piece, o)
	if err != nil {
		return err
	}
	j := &jsonRows{Choice: choice, shapes: &r.Shapes, decode: decode}
	return r.through(lines, func() (bool, error) {
		line, ok := lines.NextJSON()
		if !ok || string(line) == "null" {
			return ok, nil
		}
		row, column, err := j.parse(line)
		if err != nil {
			return true, lines.Bad(column, err)
		}
		return true, next(row)
	})
}

func (j *jsonRows) parse(line []byte) (row *Row, column string, err error) {
	j.Reset()
	if line[0] != '{' && line[0] != '[' || !gjson.ValidBytes(line) {
		j.Bytes, err = j.decode(j.Bytes, line)
		j.End("value")
		return j.Row(Value), "", err
	}
	isObject := line[0] == '{'
	gjson.Parse(unsafe.String(&line[0], len(line))).ForEach(func(name, member gjson.Result) bool {
		if isObject && name.Str != "" && !j.Has(name.Str) {
			return true
		}
		if err = j.add(name.Str, member); err != nil && isObject {
			column = strconv.Quote(name.Str)
		}
		return err == nil
	})
	if !isObject {
		return j.Row(j.shapes.List(len(j.Names))), column, err
	}
	previous := j.shapes.last
	shape := j.shapes.Of(Loose, j.Names)
	if err == nil && shape != previous {
		column, err = repeatedName(j.Names)
	}
	if err != nil {
		j.shapes.last = nil
	}
	return j.Row(shape), column, err
}

func repeatedName(names []string) (string, error) {
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return strconv.Quote(sorted[i]), errors.New("the object has this member twice")
		}
	}
	return "", nil
}

func (j *jsonRows) add(name string, member gjson.Result) (err error) {
	raw := unsafe.Slice(unsafe.StringData(member.Raw), len(member.Raw))
	switch {
	case member.Type == gjson.Null:
	case member.Type == gjson.String && !bytes.Contains(raw, []byte(`\u`)):
		j.Bytes = records.AppendString(j.Bytes, member.Str)
	case member.Type == gjson.Number:
		var n float64
		n, err = records.ParseNumber(raw)
		j.Bytes = records.AppendNumber(j.Bytes, n)
	default:
		j.Bytes, err = j.decode(j.Bytes, raw)
	}
	j.End(name)
	return err
}
