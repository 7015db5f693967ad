package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

var errorFunctions = []function{
	{"assert", assert},
	{"error", raise},
	{"pcall", protectedCall},
	{"xpcall", handledCall},
}

func assert(t *interp.Thread) int {
	if !interp.Truth(t.CheckAny(1)) {
		t.Fail("%s", t.OptString(2, "assertion failed!"))
	}
	return len(t.Args())
}

func raise(t *interp.Thread) int {
	value := t.Arg(1)
	if level := t.OptInt(2, 1); level > 0 {
		if message, ok := interp.ToText(value); ok {
			value = lua.LString(t.Where(level) + message)
		}
	}
	interp.Raise(value)
	return 0
}

func protectedCall(t *interp.Thread) int {
	t.CheckAny(1)
	t.Push(lua.LNil)
	args := t.Args()
	copy(args[1:], args)
	return outcome(t, t.Protect(len(args)-2, lua.MultRet, nil))
}

func handledCall(t *interp.Thread) int {
	handler := t.CheckAny(2)
	t.L.SetTop(1)
	t.Push(t.Arg(1))
	return outcome(t, t.Protect(0, lua.MultRet, func(failure lua.LValue) lua.LValue {
		t.PushAll(handler, failure)
		if t.Protect(1, 1, nil) != nil {
			return lua.LString("error in error handling")
		}
		return t.Pop()
	}))
}

// outcome returns a status, in the place of the first argument, and the results or the failure.
func outcome(t *interp.Thread, failure lua.LValue) int {
	if failure != nil {
		return t.PushAll(lua.LFalse, failure)
	}
	results := t.Args()
	results[0] = lua.LTrue
	return len(results)
}
