package jsonlib

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// DecodeError is a fault in JSON text. Line and Column count from 1, the column in characters.
type DecodeError struct {
	Line, Column int
	Cause        string
}

func (e *DecodeError) Error() string {
	if e.Line == 1 {
		return fmt.Sprintf("column %d: %s", e.Column, e.Cause)
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// Decode returns the one value in text, or a *DecodeError. The caller may reuse text.
func Decode(L *lua.LState, text []byte) (lua.LValue, error) {
	return decodeString(L, string(text))
}

type decoder struct {
	state  *lua.LState
	text   string // plain strings are slices of it
	input  bytes.Buffer
	tokens jsontext.Decoder
	// The members of the open arrays and objects wait here, so that each table is made at its exact size.
	values []lua.LValue
	names  []string
}

var (
	decoders     = sync.Pool{New: func() any { return new(decoder) }}
	lastNameWins = []jsontext.Options{jsontext.AllowDuplicateNames(true)}
)

func decodeString(L *lua.LState, text string) (lua.LValue, error) {
	d := decoders.Get().(*decoder)
	d.state, d.text = L, strings.TrimPrefix(text, "\ufeff")
	d.input.Reset()
	d.input.WriteString(d.text)
	d.tokens.Reset(&d.input, lastNameWins...)
	value, err := d.value()
	if err != nil {
		return nil, d.explain(err)
	}
	if rest := strings.TrimLeft(d.text[d.tokens.InputOffset():], " \t\r\n"); rest != "" {
		return nil, d.errorAt(len(d.text)-len(rest), "more text after the value")
	}
	d.state, d.text = nil, ""
	decoders.Put(d)
	return value, nil
}

func (d *decoder) value() (lua.LValue, error) {
	switch d.tokens.PeekKind() {
	case '{', '[':
		return d.table()
	case '"':
		text, err := d.string()
		return lua51.String(d.state, text), err
	case '0':
		return d.number()
	}
	token, err := d.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	if token.Kind() == 'n' {
		return Null(d.state), nil
	}
	return lua.LBool(token.Bool()), nil
}

// literal returns the next string or number as it is written.
func (d *decoder) literal() (string, error) {
	raw, err := d.tokens.ReadValue()
	end := int(d.tokens.InputOffset())
	return d.text[end-len(raw) : end], err
}

func (d *decoder) string() (string, error) {
	quoted, err := d.literal()
	if err != nil {
		return "", err
	}
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(unquoted), err
}

func (d *decoder) number() (lua.LValue, error) {
	digits, err := d.literal()
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || losesDigits(digits, number) {
		start := int(d.tokens.InputOffset()) - len(digits)
		return nil, d.errorAt(start, fmt.Sprintf("a Lua number cannot hold %.40s; write it as a string", digits))
	}
	return lua51.Number(d.state, number), nil
}

// losesDigits reports whether digits spell an integer other than number.
func losesDigits(digits string, number float64) bool {
	if -maxExactInteger < number && number < maxExactInteger || strings.ContainsAny(digits, ".eE") {
		return false
	}
	return strconv.FormatFloat(number, 'f', 0, 64) != digits
}

func (d *decoder) table() (lua.LValue, error) {
	opening, err := d.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	if d.tokens.StackDepth() > maxDepth {
		return nil, d.errorAt(int(d.tokens.InputOffset())-1, fmt.Sprintf("nested more than %d deep", maxDepth))
	}
	isObject, first := opening.Kind() == '{', len(d.values)
	for next := d.tokens.PeekKind(); next != '}' && next != ']'; next = d.tokens.PeekKind() {
		if err := d.member(isObject); err != nil {
			return nil, err
		}
	}
	if _, err := d.tokens.ReadToken(); err != nil {
		return nil, err
	}
	var table *lua.LTable
	if isObject {
		table = d.object(d.values[first:])
	} else {
		table = d.array(d.values[first:])
	}
	clear(d.values[first:])
	d.values = d.values[:first]
	return table, nil
}

func (d *decoder) member(named bool) error {
	if named {
		name, err := d.string()
		if err != nil {
			return err
		}
		d.names = append(d.names, name)
	}
	value, err := d.value()
	d.values = append(d.values, value)
	return err
}

func (d *decoder) array(values []lua.LValue) *lua.LTable {
	table := d.state.CreateTable(len(values), 0)
	for _, value := range values {
		table.Append(value)
	}
	return table
}

// object takes the names of values off their stack.
func (d *decoder) object(values []lua.LValue) *lua.LTable {
	table := d.state.CreateTable(0, len(values))
	first := len(d.names) - len(values)
	for i, name := range d.names[first:] {
		table.RawSetString(name, values[i])
	}
	clear(d.names[first:])
	d.names = d.names[:first]
	if len(values) == 0 {
		meta := d.state.CreateTable(0, 1)
		meta.RawSetString(kindField, objectKind)
		table.Metatable = meta
	}
	return table
}

// explain gives the tokenizer's errors a line and column.
func (d *decoder) explain(err error) error {
	if errors.Is(err, io.EOF) {
		return d.errorAt(len(d.text), "there is no value")
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return d.errorAt(len(d.text), "the text ends inside a value")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return d.errorAt(int(syntax.ByteOffset), fmt.Sprint(syntax.Err))
	}
	return err
}

func (d *decoder) errorAt(offset int, cause string) error {
	before := d.text[:offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return &DecodeError{strings.Count(before, "\n") + 1, column, cause}
}
