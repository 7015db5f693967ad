package table

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// store sets or deletes an entry in one of t's two maps.
func store[K comparable](t *layout.Table, entries *map[K]lua.LValue, k K, key, value lua.LValue) {
	if IsNil(value) {
		delete(*entries, k)
		return
	}
	if *entries == nil {
		*entries = map[K]lua.LValue{}
	}
	before := len(*entries)
	(*entries)[k] = value
	if len(*entries) > before {
		remember(t, key)
	}
}

// remember gives a new key its place in the order of traversal.
func remember(t *layout.Table, key lua.LValue) {
	live := len(t.Dict) + len(t.StrDict)
	if t.Keys == nil {
		t.Keys, t.K2I = make([]lua.LValue, 0, 4), map[lua.LValue]int{}
	} else if len(t.Keys) >= live { // some were deleted, perhaps this one
		if _, known := placeOf(t, key); known {
			return
		}
		if len(t.Keys) >= smallPart && len(t.Keys) > 2*live {
			dropDeletedKeys(t)
		}
	}
	t.Keys = append(t.Keys, key)
	if t.K2I != nil {
		t.K2I[key] = len(t.Keys) - 1
	} else if len(t.Keys) > fewKeys {
		indexKeys(t)
	}
}

// fewKeys are searched in turn, which is quicker than making their index.
const fewKeys = 8

func indexKeys(t *layout.Table) {
	t.K2I = make(map[lua.LValue]int, len(t.Keys))
	for place, key := range t.Keys {
		if !IsNil(key) {
			t.K2I[key] = place
		}
	}
}

// placeOf finds a key, deleted or not, in the order of traversal.
func placeOf(t *layout.Table, key lua.LValue) (place int, known bool) {
	if t.K2I == nil {
		place = slices.Index(t.Keys, key)
		return place, place >= 0
	}
	place, known = t.K2I[key]
	return place, known
}

// dropDeletedKeys may run only when a key is added: until then a traversal may
// be standing on a deleted key.
func dropDeletedKeys(t *layout.Table) {
	old, live := t.Keys, len(t.Dict)+len(t.StrDict)
	t.Keys, t.K2I = make([]lua.LValue, 0, 2*live), make(map[lua.LValue]int, live)
	for _, key := range old {
		if !IsNil(get(t, key)) {
			t.K2I[key] = len(t.Keys)
			t.Keys = append(t.Keys, key)
		}
	}
}

// forget empties a place in the order. A nil there reads as a deleted key, to the library too.
func forget(t *layout.Table, place int) {
	delete(t.K2I, t.Keys[place])
	t.Keys[place] = lua.LNil
}

// Cursor remembers where the last key was found, which spares a traversal one
// lookup a step. It is only a hint, so any traversals may share one.
type Cursor struct{ place int }

// Next is Lua's next. It returns an array key as index, for the caller to box,
// and any other as key. At the end key is lua.LNil; value is Go's nil if after
// is no key of the table.
func (c *Cursor) Next(table *lua.LTable, after lua.LValue) (index int, key, value lua.LValue) {
	t := layout.OfTable(table)
	if n, ok := after.(lua.LNumber); ok && n >= 1 && lua.LNumber(int(n)) == n {
		index = int(n)
	}
	if !IsNil(after) && (index == 0 || index > len(t.Array)) {
		if c.place < len(t.Keys) && t.Keys[c.place] == after {
			return c.scan(t, c.place+1)
		}
		if place, known := placeOf(t, after); known {
			return c.scan(t, place+1)
		}
		// A key is also unknown once Len has cut it off the array, or first has forgotten it.
		if _, skipped := t.K2I[lua.LNil]; !skipped && (index == 0 || index > cap(t.Array)) {
			return 0, lua.LNil, nil
		}
		return c.first(t)
	}
	for ; index < len(t.Array); index++ {
		if value = t.Array[index]; !IsNil(value) {
			return index + 1, nil, value
		}
	}
	return c.first(t)
}

// first returns the first entry of the hash part. It forgets a long run of
// deleted keys before it, and notes under the key nil where the run ends, so
// that draining a table with next(t) takes linear time.
func (c *Cursor) first(t *layout.Table) (index int, key, value lua.LValue) {
	if len(t.Dict)+len(t.StrDict) == 0 {
		return 0, lua.LNil, lua.LNil
	}
	start := 0
	if len(t.Keys) > smallPart {
		start = t.K2I[lua.LNil]
	}
	_, key, value = c.scan(t, start)
	if c.place-start > smallPart/8 && len(t.Keys) > smallPart {
		for place := start; place < c.place; place++ {
			forget(t, place)
		}
		t.K2I[lua.LNil] = c.place
	}
	return 0, key, value
}

func (c *Cursor) scan(t *layout.Table, from int) (index int, key, value lua.LValue) {
	for place := from; place < len(t.Keys); place++ {
		if value = get(t, t.Keys[place]); !IsNil(value) {
			c.place = place
			return 0, t.Keys[place], value
		}
	}
	return 0, lua.LNil, lua.LNil
}
