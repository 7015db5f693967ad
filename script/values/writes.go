package values

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/modules"
)

// checkWrites refuses an assignment whose effect the controller would never see.
func (e *encoder) checkWrites(fn *lua.LFunction, info *protoInfo) error {
	if !e.call || len(info.UpvalueWrites)+len(info.GlobalWrites) == 0 {
		return nil
	}
	lost := func(name string, line int) error {
		return fmt.Errorf("%s:%d: a task's function assigns to %q, a variable of the controller; "+
			"the task has only a copy, so that write would be lost. Return the value instead", info.chunk.Name, line, name)
	}
	private := e.belongsToModule(fn, info)
	for _, write := range info.UpvalueWrites {
		if !private || !fn.Upvalues[write.Upvalue].IsClosed() {
			return lost(write.Name, write.Line)
		}
	}
	for _, write := range info.GlobalWrites {
		if !private && fn.Env == e.L.G.Global && e.isControllersGlobal(write.Name) {
			return lost(write.Name, write.Line)
		}
	}
	return nil
}

// belongsToModule reports whether fn is one of a module's own functions, or is
// reached through one. A module's state is its own, and each task has a copy.
func (e *encoder) belongsToModule(fn *lua.LFunction, info *protoInfo) bool {
	if fn == e.root || e.Controller != nil && info.chunk.Name == e.Controller.Name {
		return false
	}
	return modules.IsStandard(info.chunk.Name) || slices.ContainsFunc(e.path, e.modules.Exports)
}

// isControllersGlobal tells a global that the controller has, or is about to read, from a task's own.
func (e *encoder) isControllersGlobal(name string) bool {
	if value := e.L.G.Global.RawGetString(name); value != lua.LNil {
		return !e.modules.IsUnchanged(name, value)
	}
	reads := func(proto *lua.FunctionProto) bool { return slices.Contains(e.infoOf(proto).OwnGlobals, name) }
	main, ok := e.L.G.Global.RawGetString("main").(*lua.LFunction)
	return ok && !main.IsG && reads(main.Proto) || e.Controller != nil && reads(e.Controller.Protos[0])
}
