package records

import (
	"errors"
	"fmt"
	"io"
	"strconv"
)

// Text says how records become lines. The zero Text writes key TAB value, or
// the key alone when the value is nil.
type Text struct {
	Separator      string // between key and value and within tuples; by default a tab
	AlwaysSeparate bool   // write the separator before a nil value too
	// Opaque appends the text of an Opaque value's bytes.
	Opaque func(dst, payload []byte) ([]byte, error)
}

// AppendLine appends a record as a line, without a line end.
func (t *Text) AppendLine(dst, key, value []byte) ([]byte, error) {
	dst, err := t.Append(dst, key)
	if err != nil || len(value) == 0 && !t.AlwaysSeparate {
		return dst, err
	}
	return t.Append(t.separate(dst), value)
}

// Append appends the text of an encoded key or value.
func (t *Text) Append(dst, v []byte) ([]byte, error) {
	switch KindOf(v) {
	case String:
		return append(dst, StringOf(v)...), nil
	case Number:
		return AppendNumberText(dst, NumberOf(v)), nil
	case Boolean:
		return strconv.AppendBool(dst, BooleanOf(v)), nil
	case Tuple:
		return t.appendTuple(dst, v[1:])
	case Ranked:
		return t.Append(dst, Unranked(v))
	case Opaque:
		if t.Opaque == nil {
			return dst, errors.New("a table cannot be written as text here")
		}
		return t.Opaque(dst, v[1:])
	default:
		return dst, nil
	}
}

func (t *Text) appendTuple(dst, fields []byte) (_ []byte, err error) {
	for len(fields) > 0 && err == nil {
		var field []byte
		field, fields = CutField(fields)
		if dst, err = t.Append(dst, field); len(fields) > 0 {
			dst = t.separate(dst)
		}
	}
	return dst, err
}

func (t *Text) separate(dst []byte) []byte {
	if t.Separator == "" {
		return append(dst, '\t')
	}
	return append(dst, t.Separator...)
}

// Describe returns an encoded value as an error message shows it.
func Describe(v []byte) string {
	switch KindOf(v) {
	case Nil:
		return "nil"
	case String:
		return fmt.Sprintf("%.60q", StringOf(v))
	case Tuple, Opaque:
		return "a table"
	default:
		text, _ := new(Text).Append(nil, v)
		return string(text)
	}
}

// TextEncoder is an Encoder that writes a line for each record.
type TextEncoder struct {
	counted
	text Text
}

// NewTextEncoder writes to w.
func NewTextEncoder(w io.Writer, text Text) *TextEncoder {
	return &TextEncoder{counted: newCounted(w), text: text}
}

// Add implements Sink.
func (e *TextEncoder) Add(key, value []byte) error {
	line, err := e.text.AppendLine(e.buffer, key, value)
	if err != nil {
		return err
	}
	e.buffer = append(line, '\n')
	return e.drain()
}

// EndPart implements Encoder.
func (e *TextEncoder) EndPart(bool) int64 { return e.written() }
