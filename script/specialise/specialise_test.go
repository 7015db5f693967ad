package specialise

import (
	"fmt"
	"io"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// Each case makes f hot, changes something that it relies on, and returns what it gives then.
func TestChangesReachHotFunctions(t *testing.T) {
	const warm = " for i = 1, 1000 do f() end "
	for name, source := range map[string]string{
		"global":           "function g() return 1 end local function f() return (g()) end" + warm + "function g() return 2 end",
		"environment":      "local function f() return (math.floor(1.5)) end" + warm + "setfenv(f, { math = { floor = math.ceil } })",
		"inherited global": "local f = setfenv(function() return (tonumber('1')) end, setmetatable({}, { __index = _G }))" + warm + "getfenv(f).tonumber = function() return 2 end",
		"other parent":     "local f = setfenv(function() return (tonumber('1')) end, setmetatable({}, { __index = _G }))" + warm + "setmetatable(getfenv(f), { __index = { tonumber = function() return 2 end } })",
		"string metatable": "local function f() return (('a'):len()) end" + warm + "debug.setmetatable('', { __index = { len = function() return 2 end } })",
		"upvalue":          "local round = math.floor local function f() return (round(1.5)) end" + warm + "debug.setupvalue(f, 1, math.ceil)",
		"other closure":    "local function make(t) return function() return t[1] end end local f = make { 1 }" + warm + "f = make { 2 }",
		"in mid-loop":      "local function f() local n for i = 1, 9999 do n = math.floor(1.5) if i == 9000 then math.floor = math.ceil end end return n end",
		"callee":           "local g = function() return 1 end local function f() return (g()) end" + warm + "g = function() return 2 end",
	} {
		var log strings.Builder
		L, _ := newState(usualWarmUp, &log)
		if got := evaluate(t, L, source+" return f()"); got != "2" || !strings.Contains(log.String(), "is specialised") {
			t.Errorf("%s gave %s, with the log %q", name, got, &log)
		}
	}
}

func TestLongSumsAreExact(t *testing.T) {
	const source = `
		local function dot(a, b, n) local sum = 0 for i = 1, n do sum = sum + a[i] * b[i] end return sum end
		local a, b, results = {}, {}, {}
		for i = 1, 1000 do a[i], b[i] = 1 / i, i % 7 - 3.1 end
		b[700] = "5"
		for n = 1, 1001, 8 do results[#results + 1] = ("%.17s"):format(select(2, pcall(dot, a, b, n))) .. ("%.17g"):format(dot(a, a, n - 1)) end
		return table.concat(results, " ")`
	L, _ := newState(usualWarmUp, io.Discard)
	if got, want := evaluate(t, L, source), evaluate(t, lua51.NewState(lua51.Options{}), source); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestRunawayRecursionFailsAsOnTheVM(t *testing.T) {
	const source = "local depth = 0\nlocal function f()\ndepth = math.abs(depth) + 1\nreturn 1 + f() end\nreturn select(2, pcall(f)) .. depth"
	L, _ := newState(usualWarmUp, io.Discard)
	if got, want := evaluate(t, L, source), evaluate(t, lua51.NewState(lua51.Options{}), source); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFunctionThatNeverSettlesStaysOnTheVM(t *testing.T) {
	source := "local function f()\nlocal n = 0\n"
	for i := range maxDiscards {
		source += fmt.Sprintf("n = n + #t%d\n", i)
	}
	source += fmt.Sprintf(`return n end
		local total = 0
		for i = 0, %d do _G["t" .. i] = {} end
		for round = 0, 999 do _G["t" .. round %% %d] = { 1 } total = f() + f() + f() end
		return total`, maxDiscards-1, maxDiscards)
	var log strings.Builder
	L, _ := newState(0, &log)
	if got := evaluate(t, L, source); got != fmt.Sprint(3*maxDiscards) || !strings.Contains(log.String(), "function at line 1 is no longer specialised") {
		t.Errorf("got %s, with the log %q", got, &log)
	}
}

func TestCompilingWithoutEndTakesBoundedMemory(t *testing.T) {
	L, s := newState(0, io.Discard)
	got := evaluate(t, L, "local n = 0 for i = 1, 5000 do n = n + loadstring('return ' .. i)() end return n")
	if got != "12502500" || len(s.functions) > maxFunctions {
		t.Errorf("got %s, with %d functions", got, len(s.functions))
	}
}

func TestFieldsRead(t *testing.T) {
	for body, want := range map[string]string{
		"return r.a + r['b c'] * r.a":          "[a b c]",
		"return 1":                             "[]",
		"return r":                             "",
		"r.a = 1":                              "",
		"return r[1]":                          "",
		"return r[key]":                        "",
		"return r:get()":                       "",
		"return next(r)":                       "",
		"return { r }":                         "",
		"return r.a or r":                      "",
		"kept = r":                             "",
		"return function() return r.a end":     "",
		"local copy = r return copy.a, r.b":    "",
		"for _, v in next, r do print(v) end ": "",
	} {
		L, _ := newState(0, io.Discard)
		evaluate(t, L, "function f(r) "+body+" end")
		got := ""
		if names, only := FieldsRead(L, L.GetGlobal("f")); only {
			got = fmt.Sprint(names)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
	if _, only := FieldsRead(lua51.NewState(lua51.Options{}), lua.LNil); only {
		t.Error("nil reads fields")
	}
}

func TestFramesHaveRoomForTheFunctionsThatTheyMake(t *testing.T) {
	source := `local function count(...) return select("#", ...) end
		local function f() return count(` + strings.Repeat("function() end, ", 99) + `function() end) end
		local total = 0
		for _ = 1, 300 do total = total + coroutine.wrap(f)() end
		return total`
	specialised, _ := newState(usualWarmUp, io.Discard)
	for _, L := range []*lua.LState{specialised, lua51.NewState(lua51.Options{})} {
		if got := evaluate(t, L, source); got != "30000" {
			t.Errorf("the calls had %s arguments", got)
		}
	}
}
