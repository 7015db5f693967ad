// Package library is Lua 5.1's standard library, without require and package.
//
// Its functions keep their state here, for each VM, and never in the tables that
// hold them, so a copy of a library table works like the original. Loaded code
// gets the calling thread's environment.
package library

import (
	"io"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/pattern"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// Streams are the standard streams of a state and of the programs that it starts.
// A nil Stdin is empty, and a nil writer discards.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// host is the library's state in one VM.
type host struct {
	files
	patterns     pattern.Cache
	captures     pattern.Captures // of the latest match; read them before calling Lua
	random       *rand.PCG
	next, ipairs lua.LValue
	registry     *lua.LTable
}

func hostOf(t *interp.Thread) *host { return t.Host.(*host) }

type function struct {
	name string
	call func(*interp.Thread) int
}

func newFunction(t *interp.Thread, call func(*interp.Thread) int) *lua.LFunction {
	return &lua.LFunction{IsG: true, Env: t.L.Env, GFunction: func(L *lua.LState) int { return call(interp.Of(L)) }}
}

func fill(t *interp.Thread, into *lua.LTable, functions []function) *lua.LTable {
	for _, f := range functions {
		setField(into, f.name, newFunction(t, f.call))
	}
	return into
}

func newTable(t *interp.Thread, functions []function) *lua.LTable {
	return fill(t, t.L.CreateTable(0, len(functions)), functions)
}

func setField(into *lua.LTable, name string, value lua.LValue) {
	table.Set(into, lua.LString(name), value)
}

// Open fills the globals of a new VM, always in the same order.
func Open(t *interp.Thread, streams Streams) {
	h := &host{random: new(rand.PCG)}
	t.Host = h
	globals := t.L.Env
	setField(globals, "_G", globals)
	setField(globals, "_VERSION", lua.LString("Lua 5.1"))
	for _, functions := range [][]function{baseFunctions, errorFunctions, loadFunctions} {
		fill(t, globals, functions)
	}
	openTraversal(t, h)
	setField(globals, "coroutine", newTable(t, coroutineFunctions))
	setField(globals, "debug", newTable(t, debugFunctions))
	setField(globals, "io", openIO(t, &h.files, streams))
	setField(globals, "math", openMath(t))
	setField(globals, "os", newTable(t, osFunctions))
	setField(globals, "string", openString(t))
	setField(globals, "table", newTable(t, tableFunctions))
}

// Seed seeds math.random.
func Seed(t *interp.Thread, seed uint64) { hostOf(t).random.Seed(seed, 0x9e3779b97f4a7c15) }

// UseRandom makes math.random and math.randomseed work on generator.
func UseRandom(t *interp.Thread, generator *rand.PCG) { hostOf(t).random = generator }

// Reset closes the files left open, restores the default ones and removes the
// metatables of all basic types but strings.
func Reset(t *interp.Thread) {
	h := hostOf(t)
	h.reset()
	h.registry = nil
	t.Forget()
	if metatables := layout.OfGlobal(t.L.G).BuiltinMts; len(metatables) > 1 {
		for kind := range metatables {
			if kind != int(lua.LTString) {
				delete(metatables, kind)
			}
		}
	}
}
