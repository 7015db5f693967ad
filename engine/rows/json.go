package rows

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strconv"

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

	members []formats.Member
	text    []byte
	seen    []seenName // by position, in the objects before
}

// A seenName spares most members a copy of their name and a search for it.
type seenName struct {
	name   string
	chosen bool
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
	var ok bool
	if j.members, ok = formats.Members(j.members, line); !ok {
		j.Bytes, err = j.decode(j.Bytes, line)
		j.End("value")
		return j.Row(Value), "", err
	}
	isObject := line[0] == '{'
	for i := 0; i < len(j.members) && err == nil; i++ {
		if name, chosen := j.nameAt(i); chosen {
			if err = j.add(name, &j.members[i]); err != nil && isObject {
				column = strconv.Quote(name)
			}
		}
	}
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

func (j *jsonRows) nameAt(i int) (name string, chosen bool) {
	if i == len(j.seen) {
		j.seen = append(j.seen, seenName{"", true})
	}
	seen := &j.seen[i]
	if seen.name != string(j.members[i].Name) {
		seen.name = string(j.members[i].Name)
		seen.chosen = seen.name == "" || j.Has(seen.name)
	}
	return seen.name, seen.chosen
}

func (j *jsonRows) add(name string, member *formats.Member) (err error) {
	switch kind := member.Kind(); {
	case kind == records.Nil:
	case kind == records.String && !member.Escaped:
		j.Bytes = records.AppendString(j.Bytes, member.Text())
	case kind == records.String:
		err = j.addEscaped(member)
	case kind == records.Number:
		var n float64
		n, err = records.ParseNumber(member.JSON)
		j.Bytes = records.AppendNumber(j.Bytes, n)
	case kind == records.Boolean:
		j.Bytes = records.AppendBoolean(j.Bytes, member.JSON[0] == 't')
	default:
		j.Bytes, err = j.decode(j.Bytes, member.JSON)
	}
	j.End(name)
	return err
}

func (j *jsonRows) addEscaped(member *formats.Member) (err error) {
	if j.text, err = jsontext.AppendUnquote(j.text[:0], member.JSON); err == nil {
		j.Bytes = records.AppendString(j.Bytes, j.text)
	} else if bytes.Contains(member.JSON, []byte(`\u`)) {
		j.Bytes, err = j.decode(j.Bytes, member.JSON) // which says what is wrong
	} else {
		j.Bytes, err = records.AppendString(j.Bytes, member.Text()), nil // bytes that are not UTF-8 are kept
	}
	return err
}
