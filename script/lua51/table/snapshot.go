package table

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// Snapshot is what some tables held. Comparing with it is far quicker than encoding or building them.
type Snapshot struct {
	shapes []snapshotShape
	held   []lua.LValue // of each table: the metatable, the items, the keys, and their values
}

type snapshotShape struct {
	table       *layout.Table
	items, keys int32
}

// Add records what table holds now.
func (s *Snapshot) Add(table *lua.LTable) {
	t := layout.OfTable(table)
	s.shapes = append(s.shapes, snapshotShape{t, int32(len(t.Array)), int32(len(t.Keys))})
	s.held = append(append(append(s.held, t.Metatable), t.Array...), t.Keys...)
	for _, key := range t.Keys {
		s.held = append(s.held, get(t, key))
	}
}

// Holds reports whether every table is as it was added. It may take a value that was replaced by its equal for a change.
func (s *Snapshot) Holds() bool {
	rest := s.held
	next := func(n int32) (values []lua.LValue) {
		values, rest = rest[:n], rest[n:]
		return values
	}
	for _, shape := range s.shapes {
		t := shape.table
		if !layout.Identical(next(1)[0], t.Metatable) || !slices.EqualFunc(next(shape.items), t.Array, layout.Identical) ||
			!slices.EqualFunc(next(shape.keys), t.Keys, layout.Identical) {
			return false
		}
		for i, value := range next(shape.keys) {
			if !layout.Identical(value, get(t, t.Keys[i])) {
				return false
			}
		}
	}
	return true
}
