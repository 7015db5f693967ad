package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/tfengine/tfengine/engine/records"
)

// NextJSON returns the next line that is not blank.
func (l *Lines) NextJSON() ([]byte, bool) {
	for {
		line, ok := l.Next()
		if !ok {
			l.refuseIfAllBad()
			return nil, false
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			l.records++
			return line, true
		}
	}
}

// JSONLines reads chosen members of one JSON object a line, and decodes no others.
type JSONLines struct {
	*Lines
	names   []string
	members []gjson.Result
}

// OpenJSONLines starts reading the named members from a piece.
func OpenJSONLines(piece Piece, o Options, names []string) (*JSONLines, error) {
	lines, err := OpenLines(piece, o)
	return &JSONLines{lines, names, make([]gjson.Result, len(names))}, err
}

// Next moves to the next object.
func (j *JSONLines) Next() bool {
	for {
		line, ok := j.NextJSON()
		if !ok {
			return false
		}
		if line[0] != '{' || !gjson.ValidBytes(line) {
			_ = j.Bad("", notObject(line)) // unless it is skipped, the reader stops
			continue
		}
		clear(j.members)
		gjson.Parse(unsafe.String(&line[0], len(line))).ForEach(func(name, member gjson.Result) bool {
			if i := slices.Index(j.names, name.Str); i >= 0 {
				j.members[i] = member
			}
			return true
		})
		return true
	}
}

func notObject(line []byte) error {
	if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
		return errors.New("the line is not one JSON value: " + err.Error())
	}
	return errors.New("the line is not a JSON object")
}

// Label returns how messages name member i.
func (j *JSONLines) Label(i int) string { return strconv.Quote(j.names[i]) }

// Field returns the kind and the text of the member called names[i]: a
// String's content; the JSON of a Number, a Boolean, or an Opaque array or
// object; and Nil for null or a missing member. The text must not be changed.
func (j *JSONLines) Field(i int) (records.Kind, []byte) {
	member := &j.members[i]
	kind, text := records.Opaque, member.Raw
	switch member.Type {
	case gjson.Null:
		return records.Nil, nil
	case gjson.String:
		kind, text = records.String, member.Str
	case gjson.Number:
		kind = records.Number
	case gjson.True, gjson.False:
		kind = records.Boolean
	}
	return kind, unsafe.Slice(unsafe.StringData(text), len(text))
}
