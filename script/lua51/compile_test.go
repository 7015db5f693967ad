package lua51_test

import (
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/differential"
)

func TestCompileErrors(t *testing.T) {
	for _, c := range []struct {
		source, want string
		incomplete   bool
	}{
		{"\ufeff#!/bin/lua\r\n\r\nx = = 1", "job.lua:3: unexpected symbol near '='", false},
		{"if x then\n", "job.lua:2: 'end' expected (to close 'if' at line 1) near '<eof>'", true},
		{"x = [[", "job.lua:1: unfinished long string near '<eof>'", true},
		{"x = 'a\n", "job.lua:1: unfinished string near ''a'", false},
		{"goto done", "job.lua:1: Lua 5.1 has no goto or labels near 'goto'", false},
		{"x = y\n::done::", "job.lua:2: Lua 5.1 has no goto or labels near ':'", false},
		{"x = " + strings.Repeat("(", 1e5), "job.lua:1: chunk has too many syntax levels", false},
		{"x = y" + strings.Repeat("+y", 1e5), "job.lua:1: expression has more than 5000 parts in a row", false},
		{"\nfunction f() g(" + strings.Repeat("1,", 300) + "1) end", "job.lua:2: function too complex", false},
		{"\nfunction f() g(" + strings.Repeat("function() end,", 300) + "1) end", "job.lua:2: function too complex", false},
		{strings.Repeat("if x then end ", 31_000), "job.lua:1: function too complex", false},
		{"for i = 1, 2 do " + strings.Repeat("f() ", 70_000) + "end", "job.lua:1: function too complex", false},
	} {
		_, err := lua51.Compile(c.source, "job.lua")
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || lua51.Incomplete(err) != c.incomplete {
			t.Errorf("%.30q: got %v, want %s (incomplete: %t)", c.source, err, c.want, c.incomplete)
		}
	}
}

func TestOriginFindsProtosInPreorder(t *testing.T) {
	chunk := compiled(t, "local function a()\nreturn function() end end\nlocal function b() end")
	for i, line := range []int{0, 1, 2, 3} {
		if found, index := lua51.Origin(chunk.Protos[i]); found != chunk || index != i || chunk.Protos[i].LineDefined != line {
			t.Errorf("function %d has index %d and line %d", i, index, chunk.Protos[i].LineDefined)
		}
	}
}

func TestChunksAreCollected(t *testing.T) {
	chunk := weak.Make(compiled(t, "return function() end"))
	if runtime.GC(); chunk.Value() != nil {
		t.Error("the chunk is still alive")
	}
}

func TestFingerprintFollowsMeaning(t *testing.T) {
	of := func(source string) [16]byte { return lua51.Fingerprint(compiled(t, source).Protos[0]) }
	base := of("return function(a) return a + 1, 'x' end")
	if base != of("-- note\nreturn function(b)\n  return b + 1.0, \"x\"\nend") {
		t.Error("layout changed the fingerprint")
	}
	for _, other := range []string{"a + 2, 'x'", "a - 1, 'x'", "a + 1, 'y'", "a + '1', 'x'"} {
		if base == of("return function(a) return "+other+" end") {
			t.Errorf("%s has the same fingerprint", other)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(differential.Program(3))
	f.Add("local a, b = ... while a do a, b = b, {[[x]], k = -1e3 .. '\\10'} break end --[=[ ]=]")
	f.Fuzz(func(t *testing.T, source string) {
		chunk, err := lua51.Compile(source, "job.lua")
		if err != nil && !strings.HasPrefix(err.Error(), "job.lua:") {
			t.Errorf("no position in %v", err)
		}
		if err == nil && lua51.Fingerprint(chunk.Protos[0]) != lua51.Fingerprint(compiled(t, source).Protos[0]) {
			t.Error("compiling is not deterministic")
		}
	})
}
