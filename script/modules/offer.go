package modules

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// Offer adds a Go module that this package cannot import, because the module
// encodes values and so depends on it. Call it before any state is made.
func Offer(name string, open func(*lua.LState) *lua.LTable) { goModules[name] = open }

// Function is a Go function that Lua can call.
type Function = lua.LGFunction

// OfferFunctions offers a module that consists of functions.
func OfferFunctions(name string, functions map[string]Function) {
	Offer(name, func(L *lua.LState) *lua.LTable {
		var fields []Field
		for _, key := range slices.Sorted(maps.Keys(functions)) {
			fields = append(fields, Field{lua.LString(key), L.NewFunction(functions[key])})
		}
		return NewTable(L, fields)
	})
}
