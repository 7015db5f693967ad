package graphlib

import (
	"bytes"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/spelling"
)

var (
	idField, valueField, degreeField lua.LValue = lua.LString("id"), lua.LString("value"), lua.LString("degree")

	vertexFields = []string{"id", "value", "degree", "vertex_count", "send_all", "send", "halt", "edges", "aggregate"}
)

// newVertex returns the table that compute gets. It is plain, because a metatable would slow each access.
func (s *step) newVertex() lua.LValue {
	L := s.L
	s.vertex = modules.NewTable(L, []modules.Field{
		{Key: lua.LString("vertex_count"), Value: s.options.Get("vertex_count")},
		function(L, "send_all", s.sendAll), function(L, "send", s.send), function(L, "halt", s.halt),
		function(L, "edges", s.edges), function(L, "aggregate", s.aggregate),
	})
	return s.vertex
}

func (s *step) id(id []byte) lua.LValue { return s.String(layout.Freeze(id)) }

// enter makes the table stand for the current vertex.
func (s *step) enter(value lua.LValue) {
	first, end := s.partition.Edges(s.current)
	lua51.Set(s.vertex, idField, s.id(s.partition.ID(s.current)))
	if value != lua.LNil || s.hasValue {
		lua51.Set(s.vertex, valueField, value)
	}
	lua51.Set(s.vertex, degreeField, s.Int(end-first))
	s.halted = false
}

// refuseOtherFields catches a field that would have leaked from one vertex to the next.
func (s *step) refuseOtherFields() {
	for _, field := range modules.Fields(s.vertex) {
		if name := field.Key.String(); !slices.Contains(vertexFields, name) {
			s.L.RaiseError("compute set v.%s, but a vertex keeps only v.value; make that a table to keep more", name)
		}
	}
}

// method starts a method of the vertex, and returns its first two arguments.
func (s *step) method(L *lua.LState, name string) (first, second lua.LValue) {
	s.Thread = interp.Of(L)
	args := s.Args()
	if len(args) == 0 || args[0] != lua.LValue(s.vertex) || s.current < 0 {
		L.RaiseError("call it as v:%s(...), and only while compute runs", name)
	}
	return s.Arg(2), s.Arg(3)
}

func (s *step) encode(message lua.LValue) []byte {
	if s.scratch = recordlib.AppendValue(s.L, s.scratch[:0], message); len(s.scratch) == 0 {
		s.L.RaiseError("a message cannot be nil")
	}
	if !s.listsMessages {
		return s.scratch
	}
	s.wrapped = records.AppendField(append(s.wrapped[:0], byte(records.Tuple)), s.scratch)
	return s.wrapped
}

func (s *step) sendAll(L *lua.LState) int {
	message, _ := s.method(L, "send_all")
	recordlib.Check(L, s.outbox.SendAll(s.current, s.encode(message)))
	return 0
}

func (s *step) send(L *lua.LState) int {
	_, given := s.method(L, "send")
	id, message := []byte(s.CheckString(2)), s.encode(given)
	if s.walked >= 0 && bytes.Equal(id, s.partition.Target(s.walked)) { // spares both sides a search
		recordlib.Check(L, s.outbox.SendAlong(s.walked, message))
	} else {
		recordlib.Check(L, s.outbox.Send(id, message))
	}
	return 0
}

func (s *step) halt(L *lua.LState) int {
	s.method(L, "halt")
	s.halted = true
	return 0
}

func (s *step) edges(L *lua.LState) int {
	s.method(L, "edges")
	edge, end := s.partition.Edges(s.current)
	return s.Push(lua51.NewIterator(L, func(*lua.LState) (target, weight lua.LValue) {
		if edge == end {
			return nil, nil
		}
		s.walked = edge
		edge++
		return s.id(s.partition.Target(s.walked)), s.Number(s.partition.Weight(s.walked))
	}))
}

func (s *step) aggregate(L *lua.LState) int {
	_, value := s.method(L, "aggregate")
	name := s.CheckString(2)
	box := s.aggregators[name]
	if box == nil {
		L.RaiseError("%q is not among the aggregators%s", name, spelling.Hint(name, slices.Sorted(maps.Keys(s.aggregators))))
	} else if value == lua.LNil {
		L.RaiseError("the value for the aggregator %s is nil", name)
	}
	s.scratch = recordlib.AppendValue(L, s.scratch[:0], value)
	recordlib.Check(L, box.Put(0, s.scratch))
	return 0
}
