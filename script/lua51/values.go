package lua51

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// ToString is Lua's tostring. It raises what __tostring raises.
func ToString(L *lua.LState, v lua.LValue) string {
	t := interp.Of(L)
	text, ok := interp.ToText(t.ToString(v))
	if !ok {
		t.Fail("'__tostring' must return a string")
	}
	return text
}

// AppendNumber appends f as tostring writes it.
func AppendNumber(dst []byte, f float64) []byte { return number.Append(dst, f) }

// ParseNumber is Lua's tonumber.
func ParseNumber(s string) (float64, bool) { return number.Parse(s) }

// Args returns the arguments of the running Go function, more cheaply than L.Get.
// The slice is valid until the next push or call.
func Args(L *lua.LState) []lua.LValue { return interp.Of(L).Args() }

// CheckString returns argument n, a string or a number, as a string.
func CheckString(L *lua.LState, n int) string { return interp.Of(L).CheckString(n) }

// CheckNumber returns argument n, a number or a string that holds one, as a number.
func CheckNumber(L *lua.LState, n int) float64 { return interp.Of(L).CheckNumber(n) }

// CheckInt is CheckNumber, truncated.
func CheckInt(L *lua.LState, n int) int { return interp.Of(L).CheckInt(n) }

// String boxes s more cheaply than a conversion.
func String(L *lua.LState, s string) lua.LValue { return interp.Of(L).String(s) }

// Number boxes f more cheaply than a conversion.
func Number(L *lua.LState, f float64) lua.LValue { return interp.Of(L).Number(f) }

// Len is the length operator.
func Len(t *lua.LTable) int { return table.Len(t) }

// Get is rawget.
func Get(t *lua.LTable, k lua.LValue) lua.LValue { return table.Get(t, k) }

// Set is rawset. The key must not be nil or NaN.
func Set(t *lua.LTable, k, v lua.LValue) { table.Set(t, k, v) }

// SetField is rawset with a name, in a table that running code may have read, such as its globals.
func SetField(L *lua.LState, t *lua.LTable, name string, v lua.LValue) {
	interp.Of(L).RawSet(t, lua.LString(name), v)
}

// Next is Lua's next: the items 1..Len in order, then the other keys in an order
// that depends only on what was done to the table. It returns lua.LNil twice at the end.
func Next(t *lua.LTable, key lua.LValue) (k, v lua.LValue) {
	var cursor table.Cursor
	index, k, v := cursor.Next(t, key)
	if index > 0 {
		k = lua.LNumber(index)
	} else if v == nil {
		v = lua.LNil
	}
	return k, v
}
