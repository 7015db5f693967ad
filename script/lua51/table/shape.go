package table

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// Shape makes many tables with the same string keys, faster than key by key.
// It never changes, so any goroutine may use it.
type Shape struct {
	names []string
	keys  []lua.LValue
}

// NewShape returns the shape with these distinct keys, in this order.
func NewShape(names []string) *Shape {
	s := &Shape{names: names}
	for _, name := range names {
		s.keys = append(s.keys, lua.LString(name))
	}
	s.keys = slices.Clip(s.keys) // so a table that adds a key gets its own copy
	return s
}

// New returns a table with a value for each key. A nil one counts as deleted.
func (s *Shape) New(values []lua.LValue) *lua.LTable {
	table := &lua.LTable{Metatable: lua.LNil}
	t := layout.OfTable(table)
	t.StrDict, t.Keys = make(map[string]lua.LValue, len(s.names)), s.keys
	if len(s.keys) >= smallPart { // only so long a list is ever changed in place
		t.Keys = slices.Clone(s.keys)
		indexKeys(t)
	}
	for i, name := range s.names {
		if !IsNil(values[i]) {
			t.StrDict[name] = values[i]
		}
	}
	return table
}

// Loan is one table that stands for one record after another, for code that only looks up certain names.
type Loan struct {
	table   *lua.LTable
	names   []string
	columns []int
}

// Lend returns a Loan with those of the shape's keys that are wanted.
func (s *Shape) Lend(wanted []string, metatable lua.LValue) *Loan {
	l := &Loan{}
	for column, name := range s.names {
		if slices.Contains(wanted, name) {
			l.names, l.columns = append(l.names, name), append(l.columns, column)
		}
	}
	l.table = NewShape(l.names).New(slices.Repeat([]lua.LValue{lua.LNil}, len(l.names)))
	l.table.Metatable = metatable
	return l
}

// Fill returns the table, with the values that it gets for the shape's columns.
func (l *Loan) Fill(valueOf func(column int) lua.LValue) *lua.LTable {
	fields := layout.OfTable(l.table).StrDict
	for i, name := range l.names {
		if value := valueOf(l.columns[i]); IsNil(value) {
			delete(fields, name)
		} else {
			fields[name] = value
		}
	}
	return l.table
}
