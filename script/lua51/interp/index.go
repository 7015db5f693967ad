package interp

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/table"
)

const maxMetatableChain = 100

// IsKey is false for nil and NaN.
func IsKey(v lua.LValue) bool {
	if n, ok := v.(lua.LNumber); ok {
		return !math.IsNaN(float64(n))
	}
	return !table.IsNil(v)
}

// CheckKey raises an error if key is nil or NaN.
func (t *Thread) CheckKey(key lua.LValue) {
	if table.IsNil(key) {
		t.Fail("table index is nil")
	} else if !IsKey(key) {
		t.Fail("table index is NaN")
	}
}

// Index is object[key].
func (t *Thread) Index(object, key lua.LValue) lua.LValue {
	for depth := range maxMetatableChain {
		raw, isTable := object.(*lua.LTable)
		if isTable {
			if v := table.Get(raw, key); !table.IsNil(v) {
				return v
			}
		}
		switch handler := t.Metamethod(object, "__index"); handler.(type) {
		case nil:
			if !isTable {
				t.failOnOperand("index", object, -depth)
			}
			return lua.LNil
		case *lua.LFunction:
			return t.Apply(handler, object, key)
		default:
			object = handler
		}
	}
	t.Fail("loop in gettable")
	return nil
}

// setIndex is object[key] = value.
func (t *Thread) setIndex(object, key, value lua.LValue) {
	for depth := range maxMetatableChain {
		handler := t.Metamethod(object, "__newindex")
		if raw, isTable := object.(*lua.LTable); isTable {
			t.CheckKey(key)
			if handler == nil || !table.IsNil(table.Get(raw, key)) {
				t.RawSet(raw, key, value)
				return
			}
		}
		switch handler.(type) {
		case nil:
			t.failOnOperand("index", object, -depth)
		case *lua.LFunction:
			t.Apply(handler, object, key, value)
			return
		}
		object = handler
	}
	t.Fail("loop in settable")
}
