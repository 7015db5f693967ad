// Package textlib is the Lua module text: words, case, splitting and trimming for
// UTF-8. No function fails on invalid UTF-8 or alters it. Results share the argument's bytes where they can.
package textlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/words"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
)

// Open returns a new copy of the module.
func Open(L *lua.LState) *lua.LTable {
	module := L.CreateTable(0, 5)
	module.RawSetString("words", L.NewFunction(iterateWords))
	module.RawSetString("lower", L.NewFunction(transform(words.Lower)))
	module.RawSetString("upper", L.NewFunction(transform(words.Upper)))
	module.RawSetString("split", L.NewFunction(split))
	module.RawSetString("trim", L.NewFunction(transform(strings.TrimSpace)))
	return module
}

func transform(change func(string) string) lua.LGFunction {
	return func(L *lua.LState) int {
		L.Push(lua51.String(L, change(lua51.CheckString(L, 1))))
		return 1
	}
}

// A wordIterator is one allocation for each line, and a for loop steps it without a call.
type wordIterator struct {
	interp.Iterator
	text string
	from int
}

func iterateWords(L *lua.LState) int {
	it := &wordIterator{text: lua51.CheckString(L, 1)}
	L.Push(it.Function(interp.Of(L), it))
	return 1
}

func (it *wordIterator) Step(t *interp.Thread, _, _ lua.LValue) (word, _ lua.LValue) {
	start, end := words.Next(it.text, it.from)
	if it.from = end; start == end {
		return lua.LNil, nil
	}
	return t.String(it.text[start:end]), nil
}

func split(L *lua.LState) int {
	text := lua51.CheckString(L, 1)
	var fields []string
	if L.Get(2) == lua.LNil {
		fields = strings.Fields(text)
	} else {
		fields = strings.Split(text, lua51.CheckString(L, 2))
	}
	list := L.CreateTable(len(fields), 0)
	for _, field := range fields {
		list.Append(lua51.String(L, field))
	}
	L.Push(list)
	return 1
}
