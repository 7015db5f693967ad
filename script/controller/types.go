package controller

import (
	lua "github.com/yuin/gopher-lua"
)

// luaTypes are the metatables of what the controller hands to Lua.
type luaTypes struct{ handle, actor, reply *lua.LTable }

func (c *controller) newTypes() luaTypes {
	handleMethods := c.functions(map[string]lua.LGFunction{
		"wait": c.handleWait, "result": c.handleResult, "done": c.handleDone,
		"kill": c.handleKill, "backup": c.handleBackup, "output": c.handleOutput,
	})
	actorMethods := c.functions(map[string]lua.LGFunction{"wait": c.actorWait, "done": c.actorDone, "kill": c.actorKill})
	types := luaTypes{
		handle: c.metatable("handle", func(L *lua.LState) string { return "handle of " + check[*handle](L, "handle").String() },
			func(L *lua.LState, key string) lua.LValue {
				if key == "id" {
					return lua.LNumber(check[*handle](L, "handle").id)
				}
				return handleMethods[key]
			}),
		actor: c.metatable("actor", func(L *lua.LState) string { return check[*actor](L, "actor").String() },
			func(_ *lua.LState, key string) lua.LValue { return actorMethods[key] }),
		reply: c.metatable("reply", func(L *lua.LState) string { return handleOfReply(L).summary() },
			func(L *lua.LState, key string) lua.LValue { return c.replyField(L, handleOfReply(L), key) }),
	}
	rawset := c.L.GetGlobal("rawset").(*lua.LFunction).GFunction
	types.reply.RawSetString("__newindex", c.L.NewFunction(func(L *lua.LState) int {
		handleOfReply(L).more().reply = L.CheckTable(1)
		return rawset(L)
	}))
	return types
}

func (c *controller) functions(byName map[string]lua.LGFunction) map[string]lua.LValue {
	values := map[string]lua.LValue{}
	for name, fn := range byName {
		values[name] = c.L.NewFunction(fn)
	}
	return values
}

func (c *controller) metatable(name string, describe func(*lua.LState) string, index func(*lua.LState, string) lua.LValue) *lua.LTable {
	metatable := c.L.CreateTable(0, 3)
	metatable.RawSetString("__metatable", lua.LString(name))
	metatable.RawSetString("__tostring", c.L.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LString(describe(L)))
		return 1
	}))
	metatable.RawSetString("__index", c.L.NewFunction(func(L *lua.LState) int {
		key, _ := L.Get(2).(lua.LString)
		value := index(L, string(key))
		if value == nil {
			value = lua.LNil
		}
		L.Push(value)
		return 1
	}))
	return metatable
}

func unwrap[T any](L *lua.LState, value lua.LValue, name string) T {
	var found any
	if userdata, ok := value.(*lua.LUserData); ok {
		found = userdata.Value
	}
	wanted, ok := found.(T)
	if !ok {
		L.RaiseError("%s expected; call its methods with a colon, as in %s:wait()", name, name)
	}
	return wanted
}

// check returns the object whose method was called.
func check[T any](L *lua.LState, name string) T { return unwrap[T](L, L.Get(1), name) }
