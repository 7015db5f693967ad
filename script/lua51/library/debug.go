package library

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/table"
)

var debugFunctions = []function{
	{"getfenv", func(t *interp.Thread) int { return t.Push(t.L.GetFEnv(t.CheckAny(1))) }},
	{"gethook", func(t *interp.Thread) int { return t.PushAll(lua.LNil, lua.LString(""), lua.LNumber(0)) }},
	{"getinfo", getInfo},
	{"getlocal", getLocal},
	{"getmetatable", rawMetatable},
	{"getregistry", getRegistry},
	{"getupvalue", getUpvalue},
	{"setfenv", setAnyEnvironment},
	{"sethook", setHook},
	{"setlocal", setLocal},
	{"setmetatable", setAnyMetatable},
	{"setupvalue", setUpvalue},
	{"traceback", traceback},
}

// inspected returns the thread that the arguments may start with, and the number of the next argument.
func inspected(t *interp.Thread) (thread *interp.Thread, n int) {
	if co, ok := t.Arg(1).(*lua.LState); ok {
		return interp.Of(co), 2
	}
	return t, 1
}

func getInfo(t *interp.Thread) int {
	thread, n := inspected(t)
	options := t.OptString(n+1, "flnSu")
	if strings.Trim(options, "flnSuL") != "" {
		t.ArgError(n+1, "invalid option")
	}
	fn, ok := t.Arg(n).(*lua.LFunction)
	level := interp.Level{Function: fn}
	if !ok {
		if _, isNumber := interp.ToNumber(t.Arg(n)); !isNumber {
			t.ArgError(n, "function or level expected")
		}
		if level, ok = thread.Level(t.CheckInt(n)); !ok {
			return t.Push(lua.LNil)
		}
	}
	info := t.L.CreateTable(0, 0)
	for _, option := range options {
		describeLevel(info, level, option)
	}
	return t.Push(info)
}

func describeLevel(info *lua.LTable, level interp.Level, option rune) {
	switch fn := level.Function; {
	case option == 'S':
		describeSource(info, fn)
	case option == 'l':
		setField(info, "currentline", lua.LNumber(level.Line()))
	case option == 'n':
		name := level.Name()
		setField(info, "namewhat", lua.LString(name.Kind))
		if name.Kind != "" {
			setField(info, "name", lua.LString(name.Name))
		}
	case fn == nil:
	case option == 'f':
		setField(info, "func", fn)
	case option == 'u':
		setField(info, "nups", lua.LNumber(len(fn.Upvalues)))
	case !fn.IsG:
		lines := table.FromList(nil)
		for _, line := range fn.Proto.DbgSourcePositions {
			table.SetInt(lines, line, lua.LTrue)
		}
		setField(info, "activelines", lines)
	}
}

func describeSource(info *lua.LTable, fn *lua.LFunction) {
	what, source, first, last := "C", "=[C]", -1, -1
	if fn == nil {
		what, source = "tail", "=(tail call)"
	} else if !fn.IsG {
		what, source, first, last = "Lua", "@"+fn.Proto.SourceName, fn.Proto.LineDefined, fn.Proto.LastLineDefined
	}
	if first == 0 {
		what = "main"
	}
	setField(info, "what", lua.LString(what))
	setField(info, "source", lua.LString(source))
	setField(info, "short_src", lua.LString(source[1:]))
	setField(info, "linedefined", lua.LNumber(first))
	setField(info, "lastlinedefined", lua.LNumber(last))
}

func findLocal(t *interp.Thread) (name string, register *lua.LValue) {
	thread, n := inspected(t)
	level, ok := thread.Level(t.CheckInt(n))
	if !ok {
		t.ArgError(n, "level out of range")
	}
	return thread.Local(level, t.CheckInt(n+1))
}

func getLocal(t *interp.Thread) int {
	if name, register := findLocal(t); name != "" {
		return t.PushAll(lua.LString(name), *register)
	}
	return t.Push(lua.LNil)
}

func setLocal(t *interp.Thread) int {
	_, n := inspected(t)
	name, register := findLocal(t)
	if name == "" || name[0] == '(' { // a loop relies on its hidden variables
		return t.Push(lua.LNil)
	}
	*register = t.CheckAny(n + 2)
	return t.Push(lua.LString(name))
}

func getUpvalue(t *interp.Thread) int {
	if name, value := t.L.GetUpvalue(t.CheckFunction(1), t.CheckInt(2)); name != "" {
		return t.PushAll(lua.LString(name), value)
	}
	return 0
}

func setUpvalue(t *interp.Thread) int {
	if name := t.L.SetUpvalue(t.CheckFunction(1), t.CheckInt(2), t.CheckAny(3)); name != "" {
		return t.Push(lua.LString(name))
	}
	return 0
}

func getRegistry(t *interp.Thread) int {
	h := hostOf(t)
	if h.registry == nil {
		h.registry = table.FromList(nil)
	}
	return t.Push(h.registry)
}

func setAnyEnvironment(t *interp.Thread) int {
	environment := t.CheckTable(2)
	if table.IsNil(t.L.GetFEnv(t.Arg(1))) {
		t.Fail("'setfenv' cannot change environment of given object")
	}
	t.L.SetFEnv(t.Arg(1), environment)
	return t.Push(t.Arg(1))
}

func setAnyMetatable(t *interp.Thread) int {
	t.L.SetMetatable(t.Arg(1), checkMetatable(t))
	t.Changed()
	return t.Push(lua.LTrue)
}

func setHook(t *interp.Thread) int {
	if _, n := inspected(t); t.Given(n) {
		t.Fail("debug hooks are not supported")
	}
	return 0
}

func traceback(t *interp.Thread) int {
	thread, n := inspected(t)
	heading := ""
	if n <= len(t.Args()) {
		message, ok := interp.ToText(t.Arg(n))
		if !ok {
			return t.Push(t.Arg(n))
		}
		heading = message + "\n"
	}
	first := 0
	if thread == t {
		first = 1
	}
	return t.Push(lua.LString(heading + thread.Traceback(t.OptInt(n+1, first))))
}
