package recordlib

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/spelling"
)

// options reads a table of named options, raising an error that names a wrong one.
type options struct {
	L     *lua.LState
	table *lua.LTable
}

// optionsOf accepts nil, or a table with only the known fields.
func optionsOf(L *lua.LState, v lua.LValue, known ...string) options {
	table, ok := v.(*lua.LTable)
	if !ok {
		if v != lua.LNil {
			fail(L, "the options must be a table, not a %s", v.Type())
		}
		return options{L, L.CreateTable(0, 0)}
	}
	for name, _ := lua51.Next(table, lua.LNil); name != lua.LNil; name, _ = lua51.Next(table, name) {
		if !slices.Contains(known, name.String()) {
			fail(L, "there is no option %q here%s", name, spelling.Hint(name.String(), known))
		}
	}
	return options{L, table}
}

func (o options) get(name string) lua.LValue { return o.table.RawGetString(name) }

func (o options) has(name string) bool { return o.get(name) != lua.LNil }

func (o options) refuse(name, wanted string) {
	fail(o.L, "%s must be %s, not %s", name, wanted, describe(o.get(name)))
}

func (o options) text(name string) string {
	s, ok := o.get(name).(lua.LString)
	if !ok && o.has(name) {
		o.refuse(name, "a string")
	}
	return string(s)
}

// choice returns one of the choices, by default the first.
func (o options) choice(name string, choices ...string) string {
	if !o.has(name) {
		return choices[0]
	}
	s, _ := o.get(name).(lua.LString)
	if !slices.Contains(choices, string(s)) {
		o.refuse(name, `one of "`+strings.Join(choices, `", "`)+`"`)
	}
	return string(s)
}

func (o options) flag(name string) bool {
	b, ok := o.get(name).(lua.LBool)
	if !ok && o.has(name) {
		o.refuse(name, "true or false")
	}
	return bool(b)
}

// whole returns a whole number within limits, or 0 if the option is not given.
func (o options) whole(name string, least, most int64) int64 {
	n, ok := wholeNumber(o.get(name), least, most)
	if !ok && o.has(name) {
		fail(o.L, "%s must be a whole number from %d to %d, not %s", name, least, most, describe(o.get(name)))
	}
	return n
}

func wholeNumber(v lua.LValue, least, most int64) (int64, bool) {
	n, ok := v.(lua.LNumber)
	if f := float64(n); !ok || f != math.Trunc(f) || f < float64(least) || f > float64(most) {
		return 0, false
	}
	return int64(n), true
}

// list returns nil if the option is not given.
func (o options) list(name string) []lua.LValue {
	table, ok := o.get(name).(*lua.LTable)
	if !ok && o.has(name) || ok && !isList(table) {
		o.refuse(name, "a list")
	}
	if !ok {
		return nil
	}
	return items(table)
}

func (o options) texts(name string) (texts []string) {
	list := o.list(name)
	if list != nil {
		texts = make([]string, len(list))
	}
	for i, item := range list {
		s, ok := item.(lua.LString)
		if !ok {
			fail(o.L, "%s must be a list of strings, but holds %s", name, describe(item))
		}
		texts[i] = string(s)
	}
	return texts
}

// fields calls visit for each entry of a table option, in order.
func (o options) fields(name string, visit func(key string, value lua.LValue)) {
	table, ok := o.get(name).(*lua.LTable)
	if !ok && o.has(name) {
		o.refuse(name, "a table")
	}
	if !ok {
		return
	}
	for key, value := lua51.Next(table, lua.LNil); key != lua.LNil; key, value = lua51.Next(table, key) {
		visit(key.String(), value)
	}
}

// isList reports whether the keys of t are 1 to its length.
func isList(t *lua.LTable) bool {
	count := 0
	for key, _ := lua51.Next(t, lua.LNil); key != lua.LNil; key, _ = lua51.Next(t, key) {
		if _, ok := wholeNumber(key, 1, int64(lua51.Len(t))); !ok {
			return false
		}
		count++
	}
	return count == lua51.Len(t)
}

func items(t *lua.LTable) []lua.LValue {
	list := make([]lua.LValue, lua51.Len(t))
	for i := range list {
		list[i] = t.RawGetInt(i + 1)
	}
	return list
}

func listOf[T any](L *lua.LState, list []T, convert func(T) lua.LValue) *lua.LTable {
	table := L.CreateTable(len(list), 0)
	for i, item := range list {
		table.RawSetInt(i+1, convert(item))
	}
	return table
}

func textList(L *lua.LState, texts []string) *lua.LTable {
	return listOf(L, texts, func(text string) lua.LValue { return lua.LString(text) })
}
