package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

var coroutineFunctions = []function{
	{"create", func(t *interp.Thread) int { return t.Push(newCoroutine(t).L) }},
	{"resume", resume},
	{"running", running},
	{"status", func(t *interp.Thread) int { return t.Push(t.String(t.Status(checkCoroutine(t)))) }},
	{"wrap", wrap},
	{"yield", (*interp.Thread).Yield},
}

func newCoroutine(t *interp.Thread) *interp.Thread {
	fn, ok := t.Arg(1).(*lua.LFunction)
	if !ok || fn.IsG {
		t.ArgError(1, "Lua function expected")
	}
	return t.NewCoroutine(fn)
}

func checkCoroutine(t *interp.Thread) *interp.Thread {
	co, ok := t.Arg(1).(*lua.LState)
	if !ok {
		t.ArgError(1, "coroutine expected")
	}
	return interp.Of(co)
}

func resume(t *interp.Thread) int {
	co, args := checkCoroutine(t), t.Args()[1:]
	t.Push(lua.LTrue)
	count, failure := t.Resume(co, args)
	if failure != nil {
		return t.PushAll(lua.LFalse, failure)
	}
	return count + 1
}

func running(t *interp.Thread) int {
	if t.IsCoroutine() {
		return t.Push(t.L)
	}
	return t.Push(lua.LNil)
}

func wrap(t *interp.Thread) int {
	co := newCoroutine(t)
	return t.Push(newFunction(t, func(t *interp.Thread) int {
		count, failure := t.Resume(co, t.Args())
		if message, ok := interp.ToText(failure); ok {
			t.Fail("%s", message)
		} else if failure != nil {
			interp.Raise(failure)
		}
		return count
	}))
}
