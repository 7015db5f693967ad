package table

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// Shape makes many tables with the same string keys, faster than key by key.
// It never changes, so any goroutine may use it.
type Shape struct {
	names  []string
	keys   []lua.LValue
	places map[lua.LValue]int
}

// NewShape returns the shape with these distinct keys, in this order.
func NewShape(names []string) *Shape {
	s := &Shape{names: names, places: make(map[lua.LValue]int, len(names))}
	for i, name := range names {
		s.keys = append(s.keys, lua.LString(name))
		s.places[s.keys[i]] = i
	}
	s.keys = slices.Clip(s.keys) // so a table that adds a key gets its own copy
	return s
}

// New returns a table with a value for each key. A nil one counts as deleted.
func (s *Shape) New(values []lua.LValue) *lua.LTable {
	table := &lua.LTable{Metatable: lua.LNil}
	t := layout.OfTable(table)
	t.StrDict, t.Keys, t.K2I = make(map[string]lua.LValue, len(s.names)), s.keys, maps.Clone(s.places)
	if len(s.keys) >= smallPart { // only so long a list is ever changed in place
		t.Keys = slices.Clone(s.keys)
	}
	for i, name := range s.names {
		if !IsNil(values[i]) {
			t.StrDict[name] = values[i]
		}
	}
	return table
}
