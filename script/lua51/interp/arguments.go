package interp

import (
	"cmp"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// Args returns the running Go function's stack. It is valid until the next push or call.
func (t *Thread) Args() []lua.LValue { return t.reg.Array[t.state.CurrentFrame.LocalBase:t.reg.Top] }

// Arg returns argument n, from 1, or lua.LNil.
func (t *Thread) Arg(n int) lua.LValue {
	if register := t.state.CurrentFrame.LocalBase + n - 1; register < t.reg.Top {
		return t.reg.Array[register]
	}
	return lua.LNil
}

// Given reports whether argument n is there and not nil.
func (t *Thread) Given(n int) bool { return !table.IsNil(t.Arg(n)) }

// ArgError blames argument n.
func (t *Thread) ArgError(n int, problem string) {
	level, _ := t.Level(0)
	function := level.Name()
	if function.Kind == "method" {
		if n--; n == 0 {
			t.Fail("calling '%s' on bad self (%s)", function.Name, problem)
		}
	}
	t.Fail("bad argument #%d to '%s' (%s)", n, cmp.Or(function.Name, "?"), problem)
}

// TypeError blames the type of argument n.
func (t *Thread) TypeError(n int, expected string) {
	got := "no value"
	if n <= len(t.Args()) {
		got = t.Arg(n).Type().String()
	}
	t.ArgError(n, expected+" expected, got "+got)
}

// CheckAny returns argument n, which may be nil but not absent.
func (t *Thread) CheckAny(n int) lua.LValue {
	if n > len(t.Args()) {
		t.ArgError(n, "value expected")
	}
	return t.Arg(n)
}

// CheckString returns argument n, a string or a number, as a string.
func (t *Thread) CheckString(n int) string {
	if s, ok := t.Arg(n).(lua.LString); ok {
		return string(s)
	}
	s, ok := ToText(t.Arg(n))
	if !ok {
		t.TypeError(n, "string")
	}
	return s
}

// CheckNumber returns argument n, a number or a string that holds one, as a number.
func (t *Thread) CheckNumber(n int) float64 {
	f, ok := ToNumber(t.Arg(n))
	if !ok {
		t.TypeError(n, "number")
	}
	return f
}

// CheckInt is CheckNumber, truncated.
func (t *Thread) CheckInt(n int) int { return number.Int(t.CheckNumber(n)) }

// CheckTable returns argument n, a table.
func (t *Thread) CheckTable(n int) *lua.LTable {
	v, ok := t.Arg(n).(*lua.LTable)
	if !ok {
		t.TypeError(n, "table")
	}
	return v
}

// CheckFunction returns argument n, a function.
func (t *Thread) CheckFunction(n int) *lua.LFunction {
	v, ok := t.Arg(n).(*lua.LFunction)
	if !ok {
		t.TypeError(n, "function")
	}
	return v
}

// OptInt is CheckInt with a default.
func (t *Thread) OptInt(n, absent int) int {
	if t.Given(n) {
		return t.CheckInt(n)
	}
	return absent
}

// OptString is CheckString with a default.
func (t *Thread) OptString(n int, absent string) string {
	if t.Given(n) {
		return t.CheckString(n)
	}
	return absent
}

// ToString is Lua's tostring, whose result need not be a string if it comes from __tostring.
func (t *Thread) ToString(v lua.LValue) lua.LValue {
	if method := t.Metamethod(v, "__tostring"); method != nil {
		return t.Apply(method, v)
	}
	switch x := v.(type) {
	case lua.LString:
		return v
	case lua.LNumber:
		return t.Text(number.Append(t.Scratch, float64(x)))
	}
	return t.String(v.String())
}
