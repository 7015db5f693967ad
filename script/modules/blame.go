package modules

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/spelling"
)

// Where returns "file:line: " of the nearest caller that is the user's own code, or "".
func Where(L *lua.LState) string {
	const farthest = 100
	for level := 1; level < farthest; level++ {
		frame, ok := L.GetStack(level)
		if !ok {
			break
		}
		if chunk := CallerChunk(L, level); chunk != "" && !IsStandard(chunk) {
			_, _ = L.GetInfo("l", frame, lua.LNil) // CallerChunk has read this frame
			return fmt.Sprintf("%s:%d: ", chunk, frame.CurrentLine)
		}
	}
	return ""
}

// openBlame returns the module behind stdlib/check.lua.
func openBlame(L *lua.LState) *lua.LTable {
	where := func(L *lua.LState) int {
		L.Push(lua.LString(Where(L)))
		return 1
	}
	hint := func(L *lua.LState) int {
		var known []string
		for _, field := range Fields(L.CheckTable(2)) {
			known = append(known, field.Value.String())
		}
		L.Push(lua.LString(spelling.Hint(lua51.CheckString(L, 1), known)))
		return 1
	}
	return NewTable(L, []Field{{lua.LString("where"), L.NewFunction(where)}, {lua.LString("hint"), L.NewFunction(hint)}})
}
