package jsonlib

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// Append appends value as compact JSON, with the keys of objects in byte order.
// An error names the path to the fault, and leaves dst at its old length.
func Append(_ *lua.LState, dst []byte, value lua.LValue) ([]byte, error) {
	e := encoder{text: dst}
	if err := e.value(value); err != nil {
		return dst, e.explain(err)
	}
	return e.text, nil
}

type encoder struct {
	text []byte
	open []*lua.LTable
	path []string // to the fault, innermost step first
}

type member struct {
	name  string
	value lua.LValue
}

func (e *encoder) value(value lua.LValue) error {
	switch value := value.(type) {
	case lua.LString:
		return e.string(string(value))
	case lua.LNumber:
		return e.number(float64(value))
	case lua.LBool:
		e.text = strconv.AppendBool(e.text, bool(value))
		return nil
	case *lua.LTable:
		return e.table(value)
	}
	if value != lua.LNil && !IsNull(value) {
		return fmt.Errorf("JSON cannot hold a %s", value.Type())
	}
	e.text = append(e.text, "null"...)
	return nil
}

func (e *encoder) string(text string) (err error) {
	if e.text, err = jsontext.AppendQuote(e.text, text); err != nil {
		return fmt.Errorf("the string %.40q is not valid UTF-8", text)
	}
	return nil
}

func (e *encoder) number(number float64) error {
	switch size := math.Abs(number); {
	case math.IsNaN(size) || math.IsInf(size, 0):
		return fmt.Errorf("JSON cannot hold the number %s", lua51.AppendNumber(nil, number))
	case size > maxExactInteger: // written out, the shortest digits would spell a different integer
		e.text = strconv.AppendFloat(e.text, number, 'e', -1, 64)
	case size >= 1 && size == math.Trunc(size):
		e.text = strconv.AppendInt(e.text, int64(number), 10)
	default:
		e.text = jsontext.AppendFloat(e.text, number, 64)
	}
	return nil
}

func (e *encoder) table(table *lua.LTable) (err error) {
	if slices.Contains(e.open, table) {
		return errors.New("a table contains itself")
	}
	if len(e.open) == maxDepth {
		return fmt.Errorf("nested more than %d deep", maxDepth)
	}
	e.open = append(e.open, table)
	if length, isArray := arrayLength(table); isArray {
		err = e.array(table, length)
	} else {
		err = e.object(table)
	}
	e.open = e.open[:len(e.open)-1]
	return err
}

// arrayLength reports whether the keys of table are exactly 1 to length.
func arrayLength(table *lua.LTable) (length int, isArray bool) {
	highest := 0
	for key, _ := lua51.Next(table, lua.LNil); key != lua.LNil; key, _ = lua51.Next(table, key) {
		index, _ := key.(lua.LNumber)
		if index < 1 || index > math.MaxInt32 || index != lua.LNumber(int(index)) {
			return 0, false
		}
		length, highest = length+1, max(highest, int(index))
	}
	if meta, ok := table.Metatable.(*lua.LTable); ok && meta.RawGetString(kindField) == objectKind {
		return 0, false
	}
	return length, length == highest
}

func (e *encoder) array(table *lua.LTable, length int) error {
	e.text = append(e.text, '[')
	for i := 1; i <= length; i++ {
		if i > 1 {
			e.text = append(e.text, ',')
		}
		item := table.RawGetInt(i)
		if item == lua.LNil { // it is in the hash part
			item = lua51.Get(table, lua.LNumber(i))
		}
		if err := e.value(item); err != nil {
			e.path = append(e.path, fmt.Sprintf("[%d]", i))
			return err
		}
	}
	e.text = append(e.text, ']')
	return nil
}

func (e *encoder) object(table *lua.LTable) error {
	members, err := sortedMembers(table, make([]member, 0, 8))
	if err != nil {
		return err
	}
	e.text = append(e.text, '{')
	for i, m := range members {
		if i > 0 {
			if m.name == members[i-1].name {
				return fmt.Errorf("the key %s is there both as a number and as a string", m.name)
			}
			e.text = append(e.text, ',')
		}
		if err := e.string(m.name); err != nil {
			return err
		}
		e.text = append(e.text, ':')
		if err := e.value(m.value); err != nil {
			e.path = append(e.path, fmt.Sprintf(".%.40s", m.name))
			return err
		}
	}
	e.text = append(e.text, '}')
	return nil
}

func sortedMembers(table *lua.LTable, members []member) ([]member, error) {
	for key, value := lua51.Next(table, lua.LNil); key != lua.LNil; key, value = lua51.Next(table, key) {
		switch key := key.(type) {
		case lua.LString:
			members = append(members, member{string(key), value})
		case lua.LNumber:
			var digits encoder
			if err := digits.number(float64(key)); err != nil {
				return nil, err
			}
			members = append(members, member{string(digits.text), value})
		default:
			return nil, fmt.Errorf("a key must be a string or a number, not a %s", key.Type())
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return members, nil
}

func (e *encoder) explain(err error) error {
	if len(e.path) == 0 {
		return err
	}
	slices.Reverse(e.path)
	const shownSteps = 12
	if len(e.path) > shownSteps {
		e.path = append(e.path[:shownSteps], "...")
	}
	return fmt.Errorf("at value%s: %w", strings.Join(e.path, ""), err)
}
