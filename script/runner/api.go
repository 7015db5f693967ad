package runner

import (
	"io"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/system"
)

func (r *runner) installAPI() {
	L := r.L
	api := L.CreateTable(0, 6)
	api.RawSetString("progress", L.NewFunction(func(L *lua.LState) int {
		r.Progress(lua51.CheckNumber(L, 1), L.OptString(2, ""))
		return 0
	}))
	api.RawSetString("count", L.NewFunction(func(L *lua.LState) int {
		r.Count(lua51.CheckString(L, 1), float64(L.OptNumber(2, 1)))
		return 0
	}))
	api.RawSetString("metric", L.NewFunction(func(L *lua.LState) int {
		r.Metric(lua51.CheckString(L, 1), lua51.CheckNumber(L, 2))
		return 0
	}))
	api.RawSetString("output", L.NewFunction(r.output))
	L.SetGlobal("task", api)
	L.SetGlobal("Text", L.NewFunction(data.NewText))
	L.SetGlobal("now", L.NewFunction(system.Now))
	L.SetGlobal("sleep", L.NewFunction(func(L *lua.LState) int {
		time.Sleep(system.CheckSeconds(L, 1))
		return 0
	}))
	L.SetField(L.GetGlobal("os"), "exit", L.NewFunction(func(L *lua.LState) int {
		panic(lua51.Unwind{Reason: exit(system.ExitCode(L))})
	}))
}

// output is task.output. Asked twice for one name, it gives writers of the same output.
func (r *runner) output(L *lua.LState) int {
	name := lua51.CheckString(L, 1)
	if !wire.SafeName(name) {
		L.ArgError(1, "an output's name is a relative path without '..'")
	}
	out := r.Output(name)
	writer := L.CreateTable(0, 2)
	var buffer []byte
	writer.RawSetString("write", L.NewFunction(func(L *lua.LState) int {
		if L.Get(1) != writer {
			L.RaiseError("call it as output:write(...)")
		}
		buffer = buffer[:0]
		for i := 2; i <= L.GetTop(); i++ {
			if number, ok := L.Get(i).(lua.LNumber); ok {
				buffer = lua51.AppendNumber(buffer, float64(number))
			} else {
				buffer = append(buffer, lua51.CheckString(L, i)...)
			}
		}
		write(L, out, buffer)
		L.Push(writer)
		return 1
	}))
	writer.RawSetString("close", L.NewFunction(func(*lua.LState) int { return 0 }))
	L.Push(writer)
	return 1
}

func write(L *lua.LState, out io.Writer, content []byte) {
	if _, err := out.Write(content); err != nil {
		L.RaiseError("cannot write the output: %s", err)
	}
}
