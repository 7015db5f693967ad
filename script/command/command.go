// Package command is the Lua side of commands: RunTask, MoveData and WatchWorkers,
// built from tables or by setters. A field is checked where it is set, so that an
// error points at that line, and read again at send, when copies are made.
package command

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/spelling"
)

// Command is a command of the kind whose fields are gathered in a T.
type Command[T any] struct {
	kind     *kind[T]
	settings []setting[T]
}

type kind[T any] struct {
	name   string
	fields []field[T]
}

type field[T any] struct {
	name string
	read func(into *T, value lua.LValue) error
}

type setting[T any] struct {
	field *field[T]
	value lua.LValue
}

// Constructors returns the Lua functions that make commands, by name.
func Constructors(L *lua.LState) []modules.Field {
	return []modules.Field{runTask.constructor(L), moveData.constructor(L), watchWorkers.constructor(L)}
}

// Watch is the content of WatchWorkers.
type Watch struct{}

var watchWorkers = kind[Watch]{name: "WatchWorkers"}

func (k *kind[T]) constructor(L *lua.LState) modules.Field {
	metatable := k.metatable(L)
	var scratch T // fields are read into it only to be checked
	return modules.Field{Key: lua.LString(k.name), Value: L.NewFunction(func(L *lua.LState) int {
		c := &Command[T]{kind: k, settings: make([]setting[T], 0, 2)}
		if table := L.OptTable(1, nil); table != nil {
			for key, value := lua51.Next(table, lua.LNil); key != lua.LNil; key, value = lua51.Next(table, key) {
				c.set(L, k.field(L, key), value, &scratch)
			}
		}
		L.Push(&lua.LUserData{Value: c, Env: L.Env, Metatable: metatable})
		return 1
	})}
}

func (k *kind[T]) metatable(L *lua.LState) *lua.LTable {
	self := func(L *lua.LState) *Command[T] {
		if userdata, ok := L.Get(1).(*lua.LUserData); ok {
			if c, ok := userdata.Value.(*Command[T]); ok {
				return c
			}
		}
		L.RaiseError("call a setter with a colon, as in %s():set_name(value)", k.name)
		return nil
	}
	setters := map[*field[T]]lua.LValue{}
	setter := func(f *field[T]) lua.LValue {
		if setters[f] == nil {
			setters[f] = L.NewFunction(func(L *lua.LState) int {
				self(L).set(L, f, L.Get(2), new(T))
				L.SetTop(1)
				return 1
			})
		}
		return setters[f]
	}
	metatable := L.CreateTable(0, 4)
	metatable.RawSetString("__metatable", lua.LString(k.name))
	L.SetFuncs(metatable, map[string]lua.LGFunction{
		"__index": func(L *lua.LState) int {
			if name, isSetter := strings.CutPrefix(L.ToString(2), "set_"); isSetter {
				L.Push(setter(k.field(L, lua.LString(name))))
			} else if name == "type" {
				L.Push(lua.LString(k.name))
			} else {
				L.Push(self(L).get(k.field(L, L.Get(2))))
			}
			return 1
		},
		"__newindex": func(L *lua.LState) int {
			self(L).set(L, k.field(L, L.Get(2)), L.Get(3), new(T))
			return 0
		},
		"__tostring": func(L *lua.LState) int {
			L.Push(lua.LString(k.name))
			return 1
		},
	})
	return metatable
}

func (k *kind[T]) field(L *lua.LState, key lua.LValue) *field[T] {
	name, ok := key.(lua.LString)
	if !ok {
		Raise(L, fmt.Errorf("%s takes named fields, not a list", k.name))
	}
	for i := range k.fields {
		if k.fields[i].name == string(name) {
			return &k.fields[i]
		}
	}
	Raise(L, fmt.Errorf("%s has no field %q%s", k.name, string(name), spelling.Hint(string(name), k.names())))
	return nil
}

// Raise raises err at the nearest line of the user's own code.
func Raise(L *lua.LState, err error) { lua51.Raise(L, lua.LString(modules.Where(L)+err.Error())) }

func (c *Command[T]) get(f *field[T]) lua.LValue {
	for _, s := range c.settings {
		if s.field == f {
			return s.value
		}
	}
	return lua.LNil
}

func (c *Command[T]) set(L *lua.LState, f *field[T], value lua.LValue, scratch *T) {
	if err := c.apply(setting[T]{f, value}, scratch); err != nil {
		Raise(L, err)
	}
	for i := range c.settings {
		if c.settings[i].field == f {
			c.settings[i].value = value
			return
		}
	}
	c.settings = append(c.settings, setting[T]{f, value})
}

func (c *Command[T]) apply(s setting[T], into *T) error {
	if s.value == lua.LNil {
		return nil
	}
	if err := s.field.read(into, s.value); err != nil {
		return fmt.Errorf("%s's %s %w", c.kind.name, s.field.name, err)
	}
	return nil
}

// Read gathers the fields as they are now.
func (c *Command[T]) Read(into *T) error {
	for _, s := range c.settings {
		if err := c.apply(s, into); err != nil {
			return err
		}
	}
	return nil
}

// Move is the content of MoveData.
type Move struct {
	Data    *data.Data
	To      string
	Workers []string
	All     bool
	Drop    bool
}

var moveData = kind[Move]{"MoveData", []field[Move]{
	{"data", func(m *Move, v lua.LValue) (err error) { m.Data, err = readData(v); return }},
	{"to", func(m *Move, v lua.LValue) (err error) { m.To, err = readName(v); return }},
	{"drop", func(m *Move, v lua.LValue) (err error) { m.Drop, err = readBool(v); return }},
	{"workers", func(m *Move, v lua.LValue) (err error) {
		if m.All = v == lua.LString("all"); !m.All {
			m.Workers, err = oneOrMore(v, readName)
			m.Workers = append([]string{}, m.Workers...) // given, even if empty
		}
		return err
	}},
}}
