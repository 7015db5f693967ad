// Package table holds the raw operations on gopher-lua's tables, without the
// library's traps: a dense array for any integer key, deleted keys kept for
// ever, and a length or a next that rescans what was deleted.
//
// An integer key is in the array if the array reaches that far, and otherwise
// in the hash part, where the library's RawGet does not look for it. The key
// just past the array is never in the hash part, so 1..Len are all in the array.
// Traversal takes the array first, then other keys in order of insertion.
//
// A table from New or a Shape has no index of its keys while they are few. The
// library's RawSetString and Next need one, so they must not be used on it.
package table

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// IsNil is a quicker v == lua.LNil.
func IsNil(v lua.LValue) bool {
	_, isNil := v.(*lua.LNilType)
	return isNil
}

func orNil(v lua.LValue) lua.LValue {
	if v == nil {
		return lua.LNil
	}
	return v
}

// New returns a table with room for so many items and names.
func New(items, names int) *lua.LTable {
	table := &lua.LTable{Metatable: lua.LNil}
	t := layout.OfTable(table)
	if t.Keys = make([]lua.LValue, 0, names); names > 0 {
		t.StrDict = make(map[string]lua.LValue, names)
	}
	if items > 0 {
		t.Array = make([]lua.LValue, 0, items)
	}
	return table
}

// FromList returns a table that owns items.
func FromList(items []lua.LValue) *lua.LTable {
	t := &lua.LTable{Metatable: lua.LNil}
	layout.OfTable(t).Array = items
	return t
}

// Get is rawget.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return get(layout.OfTable(t), key) }

func get(t *layout.Table, key lua.LValue) lua.LValue {
	switch k := key.(type) {
	case lua.LString:
		return orNil(t.StrDict[string(k)])
	case lua.LNumber:
		if i := int(k); lua.LNumber(i) == k && uint(i-1) < uint(len(t.Array)) {
			return t.Array[i-1]
		}
	}
	if len(t.Dict) == 0 {
		return lua.LNil
	}
	return orNil(t.Dict[key])
}

// GetInt is rawget with an integer key.
func GetInt(t *lua.LTable, i int) lua.LValue {
	if array := layout.OfTable(t).Array; uint(i-1) < uint(len(array)) {
		return array[i-1]
	}
	return orNil(layout.OfTable(t).Dict[lua.LNumber(i)])
}

// Set is rawset. The key must not be nil or NaN.
func Set(table *lua.LTable, key, value lua.LValue) {
	t := layout.OfTable(table)
	switch k := key.(type) {
	case lua.LString:
		store(t, &t.StrDict, string(k), key, value)
		return
	case lua.LNumber:
		if i := int(k); lua.LNumber(i) == k && setInArray(t, i, value) {
			return
		}
	}
	before := len(t.Dict)
	store(t, &t.Dict, key, key, value)
	if len(t.Dict) > before {
		adoptDenseKeys(t)
	}
}

// SetInt is rawset with an integer key.
func SetInt(t *lua.LTable, i int, value lua.LValue) {
	if !setInArray(layout.OfTable(t), i, value) {
		Set(t, lua.LNumber(i), value)
	}
}

// Len is the length operator.
func Len(t *lua.LTable) int { return len(List(t)) }

// List returns the table's own storage for the items 1..Len. It is valid until the table changes.
func List(table *lua.LTable) []lua.LValue {
	t := layout.OfTable(table)
	for n := len(t.Array); n > 0 && IsNil(t.Array[n-1]); n-- {
		t.Array = t.Array[:n-1] // so that the next call need not look again
	}
	return t.Array
}
