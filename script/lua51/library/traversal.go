package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

func openTraversal(t *interp.Thread, h *host) {
	entries, items := &nextEntry{}, &nextItem{}
	h.next, h.ipairs = entries.Function(t, entries), items.Function(t, items)
	setField(t.L.Env, "next", h.next)
	fill(t, t.L.Env, []function{
		{"ipairs", func(t *interp.Thread) int { return t.PushAll(h.ipairs, t.CheckTable(1), lua.LNumber(0)) }},
		{"pairs", func(t *interp.Thread) int { return t.PushAll(h.next, t.CheckTable(1), lua.LNil) }},
	})
}

func traversed(t *interp.Thread, state lua.LValue, by string) *lua.LTable {
	source, ok := state.(*lua.LTable)
	if !ok {
		t.Fail("bad argument #1 to '%s' (table expected, got %s)", by, state.Type())
	}
	return source
}

type nextEntry struct{ interp.Iterator }

func (*nextEntry) Step(t *interp.Thread, state, control lua.LValue) (key, value lua.LValue) {
	return entryAfter(t, traversed(t, state, "next"), control)
}

// entryAfter returns lua.LNil and Go's nil at the end.
func entryAfter(t *interp.Thread, source *lua.LTable, after lua.LValue) (key, value lua.LValue) {
	index, key, value := t.Cursor.Next(source, after)
	switch {
	case index > 0:
		key = t.Int(index)
	case value == nil:
		interp.Raise(lua.LString("invalid key to 'next'"))
	case table.IsNil(key):
		value = nil
	}
	return key, value
}

type nextItem struct{ interp.Iterator }

func (*nextItem) Step(t *interp.Thread, state, control lua.LValue) (key, value lua.LValue) {
	last, ok := control.(lua.LNumber)
	if !ok {
		t.Fail("bad argument #2 to 'ipairs' (number expected, got %s)", control.Type())
	}
	index := number.Int(float64(last)) + 1
	if value = table.GetInt(traversed(t, state, "ipairs"), index); table.IsNil(value) {
		return nil, nil
	}
	return t.Int(index), value
}
