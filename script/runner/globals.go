package runner

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/modules"
)

// globals gives each task an empty table of globals that fills as it is read,
// so that a task pays only for the libraries that it uses.
type globals struct {
	*runner
	builtin         map[string]bool
	lazy            *lua.LTable // the metatable that does the filling
	stringMetatable *lua.LTable
	fileMetatable   *lua.LTable
	fileMethods     []modules.Field
	ownStrings      bool
	filled          bool
}

func (g *globals) init(r *runner) {
	*g = globals{runner: r, builtin: map[string]bool{}, lazy: r.L.CreateTable(0, 1)}
	for _, name := range r.modules.Globals() {
		g.builtin[name] = true
	}
	g.stringMetatable = r.L.GetMetatable(lua.LString("")).(*lua.LTable)
	g.fileMetatable = r.L.GetField(r.L.GetGlobal("io"), "stdout").(*lua.LUserData).Metatable.(*lua.LTable)
	g.fileMethods = modules.Fields(g.fileMetatable)
	g.lazy.RawSetString("__index", r.L.NewFunction(func(L *lua.LState) int {
		L.Push(g.provide(L.ToString(2)))
		return 1
	}))
	r.modules.OnUse = g.onUse
}

func (g *globals) renew() {
	env := g.L.CreateTable(0, 0)
	env.Metatable = g.lazy
	g.L.Env, g.L.G.Global, g.filled = env, env, false
	g.modules.Isolate()
	if g.ownStrings {
		g.L.SetMetatable(lua.LString(""), g.stringMetatable)
		g.ownStrings = false
	}
}

func (g *globals) provide(name string) lua.LValue {
	if !g.builtin[name] {
		return lua.LNil
	}
	value := g.modules.Resolve(name)
	if table, ok := value.(*lua.LTable); ok && name == "task" {
		table.RawSetString("worker", lua.LString(g.Worker()))
		table.RawSetString("attempt", lua.LNumber(g.Number))
	}
	g.L.G.Global.RawSetString(name, value)
	return value
}

// onUse prepares for what a builtin can reach.
func (g *globals) onUse(name string) {
	switch library, _, _ := strings.Cut(name, "."); library {
	case "io", "os", "dofile", "loadfile":
		_ = g.Enter() // only a task with a cwd can fail here, and that one has entered already
	case "string":
		if name == library {
			g.copyStringMetatable()
		}
	case "getmetatable":
		g.copyStringMetatable()
		g.Defer(g.restoreFileMethods)
	case "_G", "getfenv", "debug", "module", "package":
		g.fill()
	}
}

// copyStringMetatable lets a task add string methods that no other task sees.
func (g *globals) copyStringMetatable() {
	if !g.ownStrings {
		g.ownStrings = true
		metatable := modules.NewTable(g.L, modules.Fields(g.stringMetatable))
		metatable.RawSetString("__index", g.modules.Resolve("string"))
		g.L.SetMetatable(lua.LString(""), metatable)
		interp.Of(g.L).Changed()
	}
}

func (g *globals) restoreFileMethods() {
	for _, field := range modules.Fields(g.fileMetatable) {
		lua51.Set(g.fileMetatable, field.Key, lua.LNil)
	}
	for _, field := range g.fileMethods {
		lua51.Set(g.fileMetatable, field.Key, field.Value)
	}
}

// fill makes the globals an ordinary table, for a task that can look at it as one.
func (g *globals) fill() {
	if g.filled {
		return
	}
	g.filled = true
	for _, name := range g.modules.Globals() {
		if g.L.G.Global.RawGetString(name) == lua.LNil {
			g.provide(name)
		}
	}
	g.L.G.Global.Metatable = lua.LNil
}
