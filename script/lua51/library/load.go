package library

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/table"
)

var loadFunctions = []function{
	{"dofile", doFile},
	{"load", loadPieces},
	{"loadfile", func(t *interp.Thread) int { return loaded(t)(loadFile(t)) }},
	{"loadstring", loadString},
}

// A dump is this header, then the function's index, the chunk's name and its
// source, with a zero byte between them. Loading compiles the source again, so
// no dump can hold bad bytecode.
const dumpHeader = "\x1btfengine dump 1\x00"

func dump(t *interp.Thread) int {
	chunk, index := compile.Origin(t.CheckFunction(1).Proto)
	if chunk == nil {
		t.Fail("unable to dump given function")
	}
	name := strings.ReplaceAll(chunk.Name, "\x00", "?")
	return t.Push(lua.LString(dumpHeader + strconv.Itoa(index) + "\x00" + name + "\x00" + chunk.Source))
}

func load(t *interp.Thread, source, name string) (*lua.LFunction, error) {
	index, unreadable := 0, errors.New(name+": not a chunk from tfengine's string.dump")
	if strings.HasPrefix(source, "\x1b") {
		rest, ok := strings.CutPrefix(source, dumpHeader)
		fields := strings.SplitN(rest, "\x00", 3)
		n, err := strconv.ParseUint(fields[0], 10, 31)
		if !ok || len(fields) < 3 || err != nil {
			return nil, unreadable
		}
		index, name, source = int(n), fields[1], fields[2]
	}
	chunk, err := compile.Source(source, name)
	if err != nil {
		return nil, err
	}
	if index >= len(chunk.Protos) {
		return nil, unreadable
	}
	fn := t.L.NewFunctionFromProto(chunk.Protos[index])
	for i := range fn.Upvalues {
		fn.Upvalues[i] = &lua.Upvalue{}
		fn.Upvalues[i].SetValue(lua.LNil)
	}
	return fn, nil
}

// loaded returns a function that pushes the results of a load.
func loaded(t *interp.Thread) func(*lua.LFunction, error) int {
	return func(fn *lua.LFunction, err error) int {
		if err != nil {
			return t.PushAll(lua.LNil, lua.LString(err.Error()))
		}
		return t.Push(fn)
	}
}

// displayName turns a chunk name into what messages show.
func displayName(name string) string {
	const longest = 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	if end := min(strings.IndexAny(name+"\n", "\r\n"), longest); end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}

func loadString(t *interp.Thread) int {
	source := t.CheckString(1)
	return loaded(t)(load(t, source, displayName(t.OptString(2, source))))
}

func loadPieces(t *interp.Thread) int {
	name, reader := displayName(t.OptString(2, "=(load)")), t.CheckFunction(1)
	var source strings.Builder
	for {
		t.Push(reader)
		if failure := t.Protect(0, 1, nil); failure != nil {
			return t.PushAll(lua.LNil, failure)
		}
		result := t.Pop()
		piece, ok := interp.ToText(result)
		if !ok && !table.IsNil(result) {
			return t.PushAll(lua.LNil, lua.LString(t.Where(1)+"reader function must return a string"))
		}
		if piece == "" {
			return loaded(t)(load(t, source.String(), name))
		}
		source.WriteString(piece)
	}
}

func loadFile(t *interp.Thread) (*lua.LFunction, error) {
	var source []byte
	var err error
	name := t.OptString(1, "stdin")
	if t.Given(1) {
		source, err = os.ReadFile(name)
	} else {
		source, err = io.ReadAll(hostOf(t).stdin.Value.(*file).input())
	}
	if err != nil {
		reason, _ := describeError(err)
		return nil, fmt.Errorf("cannot open %s: %s", name, reason)
	}
	return load(t, string(source), name)
}

func doFile(t *interp.Thread) int {
	fn, err := loadFile(t)
	if err != nil {
		interp.Raise(lua.LString(err.Error()))
	}
	t.L.SetTop(0)
	t.Push(fn)
	t.Call(0, lua.MultRet)
	return len(t.Args())
}
