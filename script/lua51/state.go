// Package lua51 makes gopher-lua mean what Lua 5.1 means. The library is an
// unmodified dependency, and every correction lives below this package:
//
//	syntax, compile   source to correct bytecode
//	interp, table     instructions, errors, coroutines and tables
//	library           the standard library
//	number, pattern   conversions and patterns, free of the VM
//	layout, opcode    what the library does not export
//
// Use this package instead of the library's Load, PCall, NewThread, Resume and
// SetContext, to change or traverse a table that Lua code may have made, and to
// read number keys of one that it has touched. A state
// and its threads serve one goroutine at a time.
package lua51

import (
	"errors"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// Options names the standard streams. Each print and io.write makes one Write.
type Options = library.Streams

// NewState returns a state with the standard globals, apart from require,
// package and module. Its os.exit panics with an Unwind that holds the status.
func NewState(options Options) *lua.LState {
	t := interp.New()
	library.Open(t, options)
	return t.L
}

// NewThread returns a small thread that shares L's globals and is no coroutine.
// A Go function on it may block at any depth while other threads run.
func NewThread(L *lua.LState) *lua.LState { return interp.Of(L).NewThread().L }

// Seed seeds math.random.
func Seed(L *lua.LState, seed uint64) { library.Seed(interp.Of(L), seed) }

// UseRandom makes math.random and math.randomseed work on generator.
func UseRandom(L *lua.LState, generator *rand.PCG) { library.UseRandom(interp.Of(L), generator) }

// Reset ends what a task left behind: it flushes and closes files, waits for
// commands, restores the default input and output, and removes the metatables of
// basic types other than strings. Abandoned coroutines are ordinary garbage.
func Reset(L *lua.LState) { library.Reset(interp.Of(L)) }

// Chunk is compiled source.
type Chunk = compile.Chunk

// Compile compiles source, after any byte order mark and "#!" line. The name
// appears as it is in messages.
func Compile(source, name string) (*Chunk, error) { return compile.Source(source, name) }

// Incomplete reports whether more input could cure an error from Compile.
func Incomplete(err error) bool {
	mistake, ok := errors.AsType[*syntax.Error](err)
	return ok && mistake.Incomplete()
}

// Origin returns the chunk that holds p and p's index in its Protos.
func Origin(p *lua.FunctionProto) (chunk *Chunk, index int) { return compile.Origin(p) }

// Fingerprint hashes p's code, constants and nested functions, but not its names and lines.
func Fingerprint(p *lua.FunctionProto) [16]byte { return compile.Fingerprint(p) }
