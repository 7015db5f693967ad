// Package jsonlib is the Lua module json. What it encodes decodes to an equal value,
// number keys aside, and equal values encode to equal text. What cannot make the trip is an error.
package jsonlib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

const (
	maxDepth = 1000
	// Every integer up to this size is a Lua number.
	maxExactInteger = 1 << 53

	nullKey = "json.null"
	// An empty table is an object if this field of its metatable says so.
	kindField = "__jsontype"
)

var objectKind lua.LValue = lua.LString("object")

// Open returns a new copy of the module.
func Open(L *lua.LState) *lua.LTable {
	module := L.CreateTable(0, 3)
	module.RawSetString("encode", L.NewFunction(encode))
	module.RawSetString("decode", L.NewFunction(decode))
	module.RawSetString("null", Null(L))
	return module
}

type null struct{}

// Null returns json.null, of which each VM has one.
func Null(L *lua.LState) lua.LValue {
	if known := L.G.Registry.RawGetString(nullKey); known != lua.LNil {
		return known
	}
	meta := L.CreateTable(0, 2)
	meta.RawSetString("__metatable", lua.LFalse)
	meta.RawSetString("__tostring", L.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LString("null"))
		return 1
	}))
	value := &lua.LUserData{Value: null{}, Env: L.G.Global, Metatable: meta}
	L.G.Registry.RawSetString(nullKey, value)
	return value
}

// IsNull reports whether value is the json.null of any VM.
func IsNull(value lua.LValue) bool {
	data, ok := value.(*lua.LUserData)
	return ok && data.Value == null{}
}

func encode(L *lua.LState) int {
	text, err := Append(L, make([]byte, 0, 128), L.CheckAny(1))
	if err != nil {
		L.RaiseError("json.encode: %s", err)
	}
	L.Push(lua51.String(L, string(text)))
	return 1
}

func decode(L *lua.LState) int {
	value, err := decodeString(L, lua51.CheckString(L, 1))
	if err != nil {
		L.RaiseError("json.decode: %s", err)
	}
	L.Push(value)
	return 1
}
