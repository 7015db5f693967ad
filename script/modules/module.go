package modules

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
)

// module is Lua 5.1's function of that name, which older libraries start with.
func (s *Set) module(L *lua.LState) int {
	name := lua51.CheckString(L, 1)
	loaded := s.packageField(L, "loaded")
	module, ok := loaded.RawGetString(name).(*lua.LTable)
	if !ok {
		module = globalTable(L, name)
		lua51.SetField(L, loaded, name, module)
	}
	if module.RawGetString("_NAME") == lua.LNil {
		lua51.SetField(L, module, "_M", module)
		lua51.SetField(L, module, "_NAME", lua.LString(name))
		lua51.SetField(L, module, "_PACKAGE", lua.LString(name[:strings.LastIndexByte(name, '.')+1]))
	}
	if CallerChunk(L, 1) == "" {
		L.RaiseError("'module' not called from a Lua function")
	}
	frame, _ := L.GetStack(1)
	caller, _ := L.GetInfo("f", frame, lua.LNil)
	caller.(*lua.LFunction).Env = module
	for i := 2; i <= L.GetTop(); i++ {
		L.Push(L.Get(i))
		L.Push(module)
		L.Call(1, 0)
	}
	return 0
}

// globalTable returns the table at a dotted name, making the missing ones.
func globalTable(L *lua.LState, name string) *lua.LTable {
	table := L.G.Global
	for part := range strings.SplitSeq(name, ".") {
		if table.RawGetString(part) == lua.LNil {
			lua51.SetField(L, table, part, L.CreateTable(0, 8))
		}
		next, ok := table.RawGetString(part).(*lua.LTable)
		if !ok {
			L.RaiseError("name conflict for module '%s'", name)
		}
		table = next
	}
	return table
}

func seeAll(L *lua.LState) int {
	module := L.CheckTable(1)
	metatable, ok := module.Metatable.(*lua.LTable)
	if !ok {
		metatable = L.CreateTable(0, 1)
		module.Metatable = metatable
	}
	lua51.SetField(L, metatable, "__index", L.G.Global)
	interp.Of(L).Changed()
	return 0
}
