package library

import (
	"runtime"
	"runtime/metrics"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

var baseFunctions = []function{
	{"collectgarbage", collectGarbage},
	{"getfenv", getEnvironment},
	{"getmetatable", getMetatable},
	{"print", printValues},
	{"rawequal", func(t *interp.Thread) int { return t.Push(lua.LBool(t.CheckAny(1) == t.CheckAny(2))) }},
	{"rawget", func(t *interp.Thread) int { return t.Push(table.Get(t.CheckTable(1), t.CheckAny(2))) }},
	{"rawset", rawSet},
	{"select", selectValues},
	{"setfenv", setEnvironment},
	{"setmetatable", setMetatable},
	{"tonumber", toNumber},
	{"tostring", func(t *interp.Thread) int { return t.Push(t.ToString(t.CheckAny(1))) }},
	{"type", func(t *interp.Thread) int { return t.Push(typeNames[t.CheckAny(1).Type()]) }},
	{"unpack", unpack},
}

var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for kind := range names {
		names[kind] = lua.LString(lua.LValueType(kind).String())
	}
	return names
}()

func collectGarbage(t *interp.Thread) int {
	switch option := t.OptString(1, "collect"); option {
	case "count":
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return t.Push(t.Number(float64(sample[0].Value.Uint64()) / 1024))
	case "collect":
		hostOf(t).flushAll() // in Lua this would close the files that were dropped
		t.Forget()
		runtime.GC()
	case "step":
		return t.Push(lua.LTrue)
	case "stop", "restart", "setpause", "setstepmul":
	default:
		t.ArgError(1, "invalid option '"+option+"'")
	}
	return t.Push(t.Int(0))
}

func printValues(t *interp.Thread) int {
	var line []byte
	for n := range len(t.Args()) {
		if n > 0 {
			line = append(line, '\t')
		}
		var ok bool
		if line, ok = interp.AppendText(line, t.ToString(t.Arg(n+1))); !ok {
			t.Fail("'tostring' must return a string to 'print'")
		}
	}
	_, _ = hostOf(t).streams.Stdout.Write(append(line, '\n')) // print has no way to report it
	return 0
}

func rawSet(t *interp.Thread) int {
	target, key, value := t.CheckTable(1), t.CheckAny(2), t.CheckAny(3)
	t.CheckKey(key)
	t.RawSet(target, key, value)
	return t.Push(target)
}

func selectValues(t *interp.Thread) int {
	count := len(t.Args()) - 1
	if s, ok := t.Arg(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return t.Push(t.Int(count))
	}
	n := t.CheckInt(1)
	if n < 0 {
		n += count + 1
	}
	if n < 1 {
		t.ArgError(1, "index out of range")
	}
	return max(0, count-n+1)
}

func toNumber(t *interp.Thread) int {
	var f float64
	var ok bool
	if base := t.OptInt(2, 10); base == 10 {
		f, ok = interp.ToNumber(t.CheckAny(1))
	} else if digits := t.CheckString(1); base >= 2 && base <= 36 {
		f, ok = number.ParseBase(digits, base)
	} else {
		t.ArgError(2, "base out of range")
	}
	if !ok {
		return t.Push(lua.LNil)
	}
	return t.Push(t.Number(f))
}

func unpack(t *interp.Thread) int {
	source := t.CheckTable(1)
	list := table.List(source)
	first, last := t.OptInt(2, 1), t.OptInt(3, len(list))
	switch {
	case first > last:
		return 0
	case last-first >= interp.MaxValues/2:
		t.Fail("too many results to unpack")
	case first >= 1 && last <= len(list):
		return t.PushAll(list[first-1 : last]...)
	}
	for i := first; i <= last; i++ {
		t.Push(table.GetInt(source, i))
	}
	return last - first + 1
}

func rawMetatable(t *interp.Thread) int {
	if metatable := t.Metatable(t.CheckAny(1)); metatable != nil {
		return t.Push(metatable)
	}
	return t.Push(lua.LNil)
}

func getMetatable(t *interp.Thread) int {
	if disguise := t.Metamethod(t.CheckAny(1), "__metatable"); disguise != nil {
		return t.Push(disguise)
	}
	return rawMetatable(t)
}

func checkMetatable(t *interp.Thread) lua.LValue {
	if kind := t.Arg(2).Type(); len(t.Args()) < 2 || kind != lua.LTNil && kind != lua.LTTable {
		t.ArgError(2, "nil or table expected")
	}
	return t.Arg(2)
}

func setMetatable(t *interp.Thread) int {
	target, metatable := t.CheckTable(1), checkMetatable(t)
	if t.Metamethod(target, "__metatable") != nil {
		t.Fail("cannot change a protected metatable")
	}
	target.Metatable = metatable
	t.Touch(target, interp.MetatableField)
	return t.Push(target)
}

// functionAt returns the first argument if it is a function, and otherwise the function at that level.
func functionAt(t *interp.Thread) *lua.LFunction {
	if fn, ok := t.Arg(1).(*lua.LFunction); ok {
		return fn
	}
	n := t.OptInt(1, 1)
	if n < 0 {
		t.ArgError(1, "level must be non-negative")
	}
	level, ok := t.Level(n)
	if !ok {
		t.ArgError(1, "invalid level")
	}
	if level.Function == nil {
		t.Fail("no function environment for tail call at level %d", n)
	}
	return level.Function
}

func getEnvironment(t *interp.Thread) int {
	if fn := functionAt(t); !fn.IsG {
		return t.Push(fn.Env)
	}
	return t.Push(t.L.Env)
}

func setEnvironment(t *interp.Thread) int {
	environment := t.CheckTable(2)
	if t.Arg(1).Type() != lua.LTFunction && t.CheckNumber(1) == 0 {
		t.L.Env = environment
		return 0
	}
	fn := functionAt(t)
	if fn.IsG {
		t.Fail("'setfenv' cannot change environment of given object")
	}
	fn.Env = environment
	return t.Push(fn)
}
