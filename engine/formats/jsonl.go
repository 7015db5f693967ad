package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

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
	members []Member // by name
	all     []Member
}

// OpenJSONLines starts reading the named members from a piece.
func OpenJSONLines(piece Piece, o Options, names []string) (*JSONLines, error) {
	lines, err := OpenLines(piece, o)
	return &JSONLines{Lines: lines, names: names, members: make([]Member, len(names))}, err
}

// Next moves to the next object.
func (j *JSONLines) Next() bool {
	for {
		line, ok := j.NextJSON()
		if !ok {
			return false
		}
		if j.all, ok = Members(j.all, line); !ok || line[0] != '{' {
			_ = j.Bad("", notObject(line)) // unless it is skipped, the reader stops
			continue
		}
		clear(j.members)
		for _, member := range j.all {
			for i, name := range j.names {
				if name == string(member.Name) {
					j.members[i] = member
				}
			}
		}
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
	switch kind := member.Kind(); kind {
	case records.Nil:
		return kind, nil
	case records.String:
		return kind, member.Text()
	default:
		return kind, member.JSON
	}
}
