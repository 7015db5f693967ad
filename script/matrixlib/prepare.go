package matrixlib

import (
	"path"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
)

// prepare checks a comparison and what to keep of it before any work, and returns the comparison
// in a form that can travel. For a distance it makes the lowest scores the best, unless keep says otherwise.
func prepare(L *lua.LState) int {
	with, keep := L.CheckAny(1), L.CheckTable(2)
	selectionOf(L, keep)
	switch given := with.(type) {
	case lua.LString:
		if measureNamed(L, given).IsDistance && keep.RawGetString("best") == lua.LNil {
			lua51.SetField(L, keep, "best", lua.LString("lowest"))
		}
	case *lua.LTable:
		with = shipped(L, given)
	}
	L.Push(with)
	return 1
}

// shipped returns a program whose own file, if it has a relative path, is a Data.
func shipped(L *lua.LState, program *lua.LTable) *lua.LTable {
	cmd := recordlib.OptionsOf(L, program, recordlib.ProgramFields...).List("cmd")
	if len(cmd) == 0 {
		return program
	}
	name, _ := cmd[0].(lua.LString)
	if path.IsAbs(string(name)) || !strings.Contains(string(name), "/") {
		return program
	}
	program, words := modules.NewTable(L, modules.Fields(program)), L.CreateTable(len(cmd), 0)
	cmd[0] = interp.Of(L).Apply(L.GetGlobal("File"), name)
	for _, word := range cmd {
		words.Append(word)
	}
	program.RawSetString("cmd", words)
	return program
}
