package lua51_test

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// everywhere calls visit() from inside each kind of call that a script can nest.
const everywhere = `
local count = 0
local function step() count = count + 1; visit() end
pcall(step)
xpcall(error, step)
for _ in step do end
local _ = setmetatable({}, { __index = step }).x
table.sort({ 1, 2 }, step)
local text = ("ab"):gsub("(.)", function(c) step(); return c .. count end)
coroutine.wrap(function() step(); coroutine.yield() end)()
return text .. " " .. count`

func TestThreadsSwitchAtAnyDepth(t *testing.T) {
	L := newState()
	pause := map[*lua.LTable]func(string) bool{}
	L.Register("visit", func(L *lua.LState) int {
		pause[L.Env]("")
		return 0
	})
	var actors []func() (string, bool)
	for range 3 {
		thread := lua51.NewThread(L)
		thread.Env = L.CreateTable(0, 0)
		thread.Env.Metatable = L.CreateTable(0, 1)
		L.SetField(thread.Env.Metatable, "__index", L.Env)
		next, stop := iter.Pull(func(yield func(string) bool) {
			pause[thread.Env] = yield
			yield(evaluate(t, thread, "assert(not coroutine.running())"+everywhere))
		})
		defer stop()
		actors = append(actors, next)
	}
	for _, want := range append(make([]string, 8), "a6b7 8") {
		for _, next := range actors {
			if got, _ := next(); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}

func TestUnwindPassesEverything(t *testing.T) {
	L, visits := newState(), 0
	L.Register("visit", func(*lua.LState) int {
		if visits--; visits == 0 {
			panic(lua51.Unwind{Reason: "stop"})
		}
		return 0
	})
	for fatal := range 8 {
		visits = fatal + 1
		func() {
			defer func() {
				if got := recover(); got != (lua51.Unwind{Reason: "stop"}) || L.GetTop() != 0 {
					t.Errorf("visit %d: recovered %v with %d values left", fatal, got, L.GetTop())
				}
			}()
			evaluate(t, L, everywhere)
		}()
		expect(t, L, everywhere, "a6b7 8")
	}
}

func TestErrorsReadLikeLuas(t *testing.T) {
	L := newState()
	L.Register("refuse", func(L *lua.LState) int { L.ArgError(1, "no"); return 0 })
	L.Register("crash", func(*lua.LState) int { panic("bug") })
	for source, want := range map[string]string{
		"local function f()\nerror('x') end\nf()": "job.lua:2: x\nstack traceback:\n\t[C]: in function 'error'\n" +
			"\tjob.lua:2: in function 'f'\n\tjob.lua:3: in main chunk",
		"error(setmetatable({}, {__tostring = function() return 'shown' end}))": "shown\n",
		"error({})":                        "(error object is a table value)\n",
		"\nrefuse()":                       "job.lua:2: bad argument #1 to 'refuse' (no)\n",
		"crash()":                          "job.lua:1: internal error: bug\n",
		"function f() f() end f()":         "job.lua:1: stack overflow\n",
		"return ('x'):rep(2^40)":           "job.lua:1: not enough memory",
		"debug.sethook(print, 'l')":        "job.lua:1: debug hooks are not supported",
		"assert(loadstring('\\27Lua\\0'))": "job.lua:1: [string \"\x1bLua\x00\"]: not a chunk from",
	} {
		_, err := call(t, L, source)
		if _, ok := errors.AsType[*lua51.Error](err); !ok || !strings.HasPrefix(err.Error(), want) || len(err.Error()) > 2000 {
			t.Errorf("%s\n got %.300v\nwant %s", source, err, want)
		}
	}
	expect(t, L, "local n = 0; local function add() n = n + 1 end; pcall(refuse); add(); return n", "1")
}

func TestLibraryCallsRunOurCode(t *testing.T) {
	L := newState()
	L.Register("through", func(L *lua.LState) int {
		L.Call(L.GetTop()-1, lua.MultRet)
		return L.GetTop()
	})
	expect(t, L, `
		local function f(n, ...) if n == 0 then return 0.1 + 0.2 .. select("#", ...) end; return (through(f, n - 1, n, ...)) end
		local function endless() through(endless) end
		return f(500) .. select(2, pcall(endless))`, "0.3500job.lua:3: stack overflow")
}

func TestIterator(t *testing.T) {
	L, n := newState(), 0
	L.SetGlobal("step", lua51.NewIterator(L, func(L *lua.LState) (first, second lua.LValue) {
		if n++; n%3 == 0 {
			return nil, nil
		}
		return lua51.Number(L, float64(n)), lua51.String(L, "v")
	}))
	expect(t, L, `local s = ""
		for a, b in step do s = s .. a .. b end
		for a, b, c in step do s = s .. a .. b .. tostring(c) end
		return s .. step()`, "1v2v4vnil5vnil7")
}

type writes []string

func (w *writes) Write(b []byte) (int, error) {
	*w = append(*w, string(b))
	return len(b), nil
}

func TestStreams(t *testing.T) {
	var stdout, stderr writes
	L := lua51.NewState(lua51.Options{Stdin: strings.NewReader("in\n"), Stdout: &stdout, Stderr: &stderr})
	evaluate(t, L, `print(1, nil, io.read()); io.write("a", 2); io.stderr:write("e"); os.execute("echo child")`)
	if !slices.Equal(stdout, writes{"1\tnil\tin\n", "a2", "child\n"}) || !slices.Equal(stderr, writes{"e"}) {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
}

func TestReset(t *testing.T) {
	L, path := newState(), filepath.Join(t.TempDir(), "out")
	L.SetGlobal("path", lua.LString(path))
	evaluate(t, L, `file = io.output(path); io.write("kept"); other = io.open(path); debug.setmetatable(1, {})`)
	lua51.Reset(L)
	if text, err := os.ReadFile(path); string(text) != "kept" {
		t.Errorf("the file holds %q, %v", text, err)
	}
	expect(t, L, "return io.type(other)", "closed file")
	expect(t, L, `return io.type(file) .. tostring(io.output() == io.stdout) .. type(getmetatable(1)):upper()`, "closed filetrueNIL")
}

func TestSeedRepeats(t *testing.T) {
	L := newState()
	draw := func(seed uint64) string {
		lua51.Seed(L, seed)
		return evaluate(t, L, "return math.random() .. ' ' .. math.random(2^40)")
	}
	if first := draw(1); first == draw(2) || first != draw(1) {
		t.Error("the draws do not follow the seed")
	}
}

// FuzzLibraryParsers feeds text to the library's small parsers: dates, formats, templates, numbers in files and dumps.
func FuzzLibraryParsers(f *testing.F) {
	for _, seed := range []string{"!%Y %-5d %q%", "%1%0", " 1e5 0x", "\x1btfengine dump 1\x001\x00n\x00return function() end"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		L := lua51.NewState(lua51.Options{Stdin: strings.NewReader(text)})
		L.SetGlobal("s", lua.LString(text))
		for _, use := range []string{"os.date(s, 0)", "s:format(1, 2)", "s:gsub('()(.)', s:sub(1, 20))", "io.read('*n', '*n')", "loadstring(s)"} {
			if _, err := call(t, L, use); err != nil && strings.Contains(err.Error(), "job.lua:1: internal error") {
				t.Errorf("%s: %v", use, err)
			}
		}
		expect(t, L, "return loadstring('return ' .. ('%q'):format(s))()", text)
	})
}

func BenchmarkNewState(b *testing.B) {
	for b.Loop() {
		newState()
	}
}

func BenchmarkNewThread(b *testing.B) {
	L := newState()
	for b.Loop() {
		lua51.NewThread(L)
	}
}

func BenchmarkSeedAndReset(b *testing.B) {
	L := newState()
	for b.Loop() {
		lua51.Seed(L, 1)
		lua51.Reset(L)
	}
}
