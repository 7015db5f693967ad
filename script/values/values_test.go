package values_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/values"
)

func newCodec() *values.Codec {
	L := lua51.NewState(lua51.Options{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	data.Install(L, nil, nil)
	return values.Install(modules.New(L))
}

// evaluate runs source as a controller and returns its first result.
func evaluate(t testing.TB, c *values.Codec, source string) lua.LValue {
	t.Helper()
	chunk, err := lua51.Compile(source, "test.lua")
	if err != nil {
		t.Fatal(err)
	}
	c.Controller = chunk
	return call(t, c.L, c.L.NewFunctionFromProto(chunk.Protos[0]))
}

func call(t testing.TB, L *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.Helper()
	L.Push(fn)
	for _, arg := range args {
		L.Push(arg)
	}
	if err := lua51.Call(L, len(args), 1); err != nil {
		t.Fatal(err)
	}
	defer L.Pop(1)
	return L.Get(-1)
}

type generator struct {
	*rand.Rand
	L      *lua.LState
	tables []*lua.LTable
}

func (g *generator) value(depth int) lua.LValue {
	switch kind := g.IntN(9); {
	case kind == 0:
		return lua.LBool(g.IntN(2) == 0)
	case kind == 1:
		return lua.LNumber(g.IntN(40) - 5)
	case kind == 2:
		return lua.LNumber([]float64{math.Copysign(0, -1), math.Inf(1), math.NaN(), 1 << 31, -1 << 31, 1 << 53, 5e6, g.NormFloat64()}[g.IntN(8)])
	case kind == 3 && len(g.tables) > 0:
		return g.tables[g.IntN(len(g.tables))]
	case kind == 4:
		return data.Value(g.L, data.Bundle(g.L, []*data.Data{data.Text("a", g.text()).Range(1, 2)}).Part(g.IntN(3)))
	case kind >= 7 && depth > 0:
		return g.table(depth)
	}
	return lua.LString(g.text())
}

func (g *generator) text() string {
	text := make([]byte, g.IntN(1<<g.IntN(12)))
	for i := range text {
		text[i] = byte(g.IntN(256))
	}
	return string(text)
}

func (g *generator) table(depth int) *lua.LTable {
	table := g.L.CreateTable(0, 0)
	g.tables = append(g.tables, table)
	for range g.IntN(5) {
		table.Append(g.value(depth - 1))
	}
	for range g.IntN(6) {
		if key := g.value(depth - 1); key.String() != "NaN" {
			lua51.Set(table, key, []lua.LValue{g.value(depth - 1), g.value(0), lua.LNil}[g.IntN(3)])
		}
	}
	if g.IntN(4) == 0 {
		table.Metatable = g.tables[g.IntN(len(g.tables))]
	}
	return table
}

// dump shows a value exactly, with its sharing and the order of its keys.
func dump(value lua.LValue, seen map[lua.LValue]int) string {
	if d, ok := data.From(value); ok {
		member := d.Origin.Members[0]
		return fmt.Sprintf("%s%v(%s%v%q)", d.Name, d.View, member.Name, member.View, member.Origin.Text)
	}
	switch v := value.(type) {
	case lua.LNumber:
		return fmt.Sprintf("%x", math.Float64bits(float64(v)))
	case *lua.LFunction:
		return "function"
	case *lua.LTable:
		if n, ok := seen[v]; ok {
			return fmt.Sprint("#", n)
		}
		seen[v] = len(seen)
		var text strings.Builder
		for _, field := range modules.Fields(v) {
			fmt.Fprintf(&text, "%s=%s,", dump(field.Key, seen), dump(field.Value, seen))
		}
		return "{" + text.String() + dump(v.Metatable, seen) + "}"
	}
	return fmt.Sprintf("%s%q", value.Type(), value)
}

func TestValuesComeBackTheSame(t *testing.T) {
	sender, receiver := newCodec(), newCodec()
	identity := evaluate(t, sender, "return function(x) return x end").(*lua.LFunction)
	for seed := range uint64(2000) {
		value := (&generator{Rand: rand.New(rand.NewPCG(seed, 0)), L: sender.L}).table(4)
		want := dump(value, map[lua.LValue]int{})

		encoded, err := sender.Append(nil, value, nil)
		if err != nil {
			t.Fatal(err)
		}
		result, err := receiver.Read(encoded, nil)
		if got := dump(result, map[lua.LValue]int{}); err != nil || got != want {
			t.Fatalf("seed %d as a result: %v\n got %.2000s\nwant %.2000s", seed, err, got, want)
		}

		function, err := sender.EncodeCall(identity, []lua.LValue{lua.LNil, value, value}, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, args, err := receiver.DecodeCall(function, nil)
		if got := dump(args[1], map[lua.LValue]int{}); err != nil || got != want || args[0] != lua.LNil || args[1] != args[2] {
			t.Fatalf("seed %d as an argument: %v\n got %.2000s\nwant %.2000s", seed, err, got, want)
		}
	}
}

// randomClosures writes functions that reach each other, locals, globals and a table in every way.
func randomClosures(r *rand.Rand) string {
	source := "local t = { n = 1, big = ('x'):rep(2000) }\nlocal f1, f2, f3, f4, f5\n"
	for i := 1; i <= 5; i++ {
		source += fmt.Sprintf("local v%d = %d\nG%d = %d\n", i, r.IntN(9), i, r.IntN(9))
	}
	terms := []string{"v%d", "G%d", "f%d(n - 1)", "t[%d](n - 1)", "H%d(n - 1)", "math.max(v%d, 4)", "(function() return v%d end)()", "#t.big + %d", "('ab'):times(%d)"}
	for i := 1; i <= 5; i++ {
		sum := "t.n"
		for range 1 + r.IntN(3) {
			sum += " + " + fmt.Sprintf(terms[r.IntN(len(terms))], 1+r.IntN(5))
		}
		source += fmt.Sprintf("f%d = function(n) if n == 0 then return %[1]d end t.n = t.n + 1 return %s end\nt[%[1]d], H%[1]d = f%[1]d, f%[1]d\n", i, sum)
	}
	return source + "function string.times(s, n) return #s * n * v1 end\nreturn f1"
}

func TestShippedClosuresComputeTheSame(t *testing.T) {
	for seed := range uint64(300) {
		source := randomClosures(rand.New(rand.NewPCG(seed, 0)))
		sender, receiver := newCodec(), newCodec()
		original := evaluate(t, sender, source).(*lua.LFunction)
		function, err := sender.EncodeCall(original, []lua.LValue{lua.LNumber(4)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		shipped, args, err := receiver.DecodeCall(function, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := call(t, receiver.L, shipped, args...), call(t, sender.L, original, lua.LNumber(4)); got != want {
			t.Fatalf("seed %d: got %v, want %v, for\n%s", seed, got, want, source)
		}
	}
}

func TestReturnedClosuresStillShareAVariable(t *testing.T) {
	sender, receiver := newCodec(), newCodec()
	pair := evaluate(t, sender, "local n = 5; return { function() n = n + 1 end, function() return n end }")
	encoded, err := sender.Append(nil, pair, nil)
	if err != nil {
		t.Fatal(err)
	}
	if pair, err = receiver.Read(encoded, nil); err != nil {
		t.Fatal(err)
	}
	call(t, receiver.L, pair.(*lua.LTable).RawGetInt(1))
	if got := call(t, receiver.L, pair.(*lua.LTable).RawGetInt(2)); got != lua.LNumber(6) {
		t.Errorf("got %v, want 6", got)
	}
}

func encodeCall(t testing.TB, source string) (*wire.Function, error) {
	t.Helper()
	c := newCodec()
	return c.EncodeCall(evaluate(t, c, source).(*lua.LFunction), nil, nil)
}

func TestIdentityIgnoresOnlyLayout(t *testing.T) {
	identity := func(source string) any {
		function, err := encodeCall(t, source)
		if err != nil {
			t.Fatal(err)
		}
		code, _ := function.Identity()
		return code
	}
	base := identity("local k = 1; return function() return k .. 'a' end")
	if identity("\n-- note\nlocal function other() end\nlocal k = 1\nreturn function()\n\n return k .. 'a'\nend") != base {
		t.Error("blank lines, comments or another function changed the identity")
	}
	for _, changed := range []string{"local k = 2; return function() return k .. 'a' end", "local k = 1; return function() return k .. 'b' end"} {
		if identity(changed) == base {
			t.Errorf("%s has the same identity", changed)
		}
	}
}

func TestLargeCapturesAreHeldOnce(t *testing.T) {
	c := newCodec()
	factory := evaluate(t, c, "local big = ('x'):rep(1e5); return function(i) return function() return i + #big end end")
	var calls []*wire.Function
	for i := range 2 {
		function, err := c.EncodeCall(call(t, c.L, factory, lua.LNumber(i)).(*lua.LFunction), nil, nil)
		if err != nil || len(function.Call) > 100 {
			t.Fatalf("a call of %d bytes: %v", len(function.Call), err)
		}
		calls = append(calls, function)
	}
	if calls[0].Shared[1] != calls[1].Shared[1] {
		t.Error("each call has its own copy")
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"local n = 0\nreturn function()\n return function() n = 1 end\nend":                       `test.lua:3: a task's function assigns to "n"`,
		"N = 0\nlocal function f()\nN = 1 end\nreturn function() f() end":                         `test.lua:3: a task's function assigns to "N"`,
		"local t = { { co = coroutine.create(function() end) } }; return function() return t end": "t[1].co: a coroutine cannot be sent",
		"local s = ('x'):rep(2^28); return function() return s end":                               "larger than 256 MiB",
		"local t; for i = 1, 2e5 do t = { t } end; return function() return t end":                "nested more than",
	} {
		if _, err := encodeCall(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	c := newCodec()
	for _, source := range []string{"return 1.5", "local t = { 'a', k = print }; t.t = t; return t", "local n = {}; G = 1; return function() return n, G end"} {
		encoded, err := c.Append(nil, evaluate(f, c, source), nil)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(encoded)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if value, err := c.Read(encoded, nil); err == nil && value == nil {
			t.Error("neither a value nor an error")
		}
	})
}
