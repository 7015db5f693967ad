package interp

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// Call calls the function that lies under nargs arguments on the stack, and leaves its results in its place.
func (t *Thread) Call(nargs, nresults int) {
	t.nested++
	t.finish(t.enter(t.reg.Top-nargs-1, nargs, nresults))
	t.nested--
}

// Apply calls fn and returns its first result.
func (t *Thread) Apply(fn lua.LValue, args ...lua.LValue) lua.LValue {
	t.reserve(t.reg.Top + 1 + len(args))
	registers := t.reg.Array[t.reg.Top:]
	registers[0] = fn
	for i, arg := range args {
		registers[i+1] = arg
	}
	t.reg.Top += 1 + len(args)
	t.Call(len(args), 1)
	return t.Pop()
}

// runForLibrary runs the frame that the library's Call has pushed.
func runForLibrary(L *lua.LState, frame *layout.Frame) {
	t := Of(L)
	t.nested++
	t.finish(frame)
	t.nested--
}

// finish runs a frame that was just entered until it returns or yields.
func (t *Thread) finish(frame *layout.Frame) {
	if frame.Fn.IsG {
		t.start(frame)
	} else {
		t.run(frame.Idx)
	}
}

// start runs a new frame if it is a Go function's. One that yields stays in place.
func (t *Thread) start(frame *layout.Frame) Stop {
	if frame.Fn.IsG {
		count := frame.Fn.GFunction(t.L)
		if count < 0 {
			return Yielded
		}
		t.leave(frame, t.reg.Top-count, count)
	}
	return Switched
}

// Begin calls fn, which is in register base. A Lua function only gets its frame.
func (t *Thread) Begin(fn *lua.LFunction, base, nargs, nresults int) Stop {
	callee := t.push(fn, base, nargs, nresults)
	if !fn.IsG {
		t.placeArguments(callee)
		return Switched
	}
	if results := fn.GFunction(t.L); results < 0 {
		return Yielded
	} else if nresults == 0 {
		t.pop(callee)
	} else {
		t.leave(callee, t.reg.Top-results, results)
	}
	return Paused
}

// Return ends the Lua frame f, whose results are count registers from first on.
func (t *Thread) Return(f *layout.Frame, first, count int) {
	if t.closeUpvalues(f.LocalBase); count != 1 || f.NRet != 1 {
		t.leave(f, first, count)
		return
	}
	t.reg.Array[f.ReturnBase], t.reg.Top = t.reg.Array[first], f.ReturnBase+1
	t.pop(f)
}

func (t *Thread) pop(f *layout.Frame) {
	t.stack.sp--
	t.state.CurrentFrame = f.Parent
}

// enter pushes a frame for the value in register base.
func (t *Thread) enter(base, nargs, nresults int) *layout.Frame {
	fn, ok := t.reg.Array[base].(*lua.LFunction)
	if !ok {
		t.reg.Top = base + 1 + nargs
		fn = t.insertCallMetamethod(base)
		nargs++
	}
	f := t.push(fn, base, nargs, nresults)
	if !fn.IsG {
		t.placeArguments(f)
	}
	return f
}

func (t *Thread) push(fn *lua.LFunction, base, nargs, nresults int) *layout.Frame {
	t.reg.Top = base + 1 + nargs
	if s := &t.stack; s.sp >= len(s.frames) || s.IsFull() {
		s.grow()
	}
	return t.pushInRoom(fn, base, nargs, nresults)
}

func (t *Thread) pushInRoom(fn *lua.LFunction, base, nargs, nresults int) *layout.Frame {
	f := t.stack.frames[t.stack.sp]
	t.stack.sp++
	t.state.CurrentFrame = f
	f.Fn, f.Pc, f.TailCall = fn, 0, 0
	f.Base, f.LocalBase, f.ReturnBase, f.NArgs, f.NRet = base, base+1, base, nargs, nresults
	return f
}

func (t *Thread) insertCallMetamethod(base int) *lua.LFunction {
	callee := t.reg.Array[base]
	fn, ok := t.Metamethod(callee, "__call").(*lua.LFunction)
	if !ok {
		t.failOnOperand("call", callee, t.calledDirectly(base))
	}
	t.Push(lua.LNil)
	copy(t.reg.Array[base+1:t.reg.Top], t.reg.Array[base:])
	t.reg.Array[base] = fn
	return fn
}

// placeArguments lays out a Lua frame as the library's OP_VARARG expects it:
// the extra arguments stay where they are, and the frame begins above them.
func (t *Thread) placeArguments(f *layout.Frame) {
	p := f.Fn.Proto
	named := int(p.NumParameters)
	given := max(named, f.NArgs)
	t.reserve(f.LocalBase + given + int(p.NumUsedRegisters) + 1)
	args := t.reg.Array[f.LocalBase:]
	for i := f.NArgs; i < named; i++ {
		args[i] = lua.LNil
	}
	if p.IsVarArg == 0 {
		return
	}
	f.LocalBase += given
	copy(args[given:], args[:named])
	args[given+named] = lua.LNil
	if p.IsVarArg&lua.VarArgNeedsArg != 0 {
		arg := table.FromList(slices.Clone(args[named:given]))
		table.Set(arg, lua.LString("n"), t.Int(given-named))
		args[given+named] = arg
	}
}

// leave pops the top frame, whose results are count registers from first on.
func (t *Thread) leave(f *layout.Frame, first, count int) {
	want := f.NRet
	if want == lua.MultRet {
		want = count
	}
	t.reg.Top = f.ReturnBase + want
	if want > count {
		t.reserve(t.reg.Top)
	}
	registers := t.reg.Array
	if want == count && count > 8 {
		copy(registers[f.ReturnBase:], registers[first:first+count])
		want = 0
	}
	for i := range want {
		if i < count {
			registers[f.ReturnBase+i] = registers[first+i]
		} else {
			registers[f.ReturnBase+i] = lua.LNil
		}
	}
	t.pop(f)
}

// TailCall replaces the frame f by a call of the Lua function in register
// callee. Any other callee gets a frame of its own, as in Lua, and its results
// go to the OP_RETURN that follows.
func (t *Thread) TailCall(f *layout.Frame, callee, nargs int) *layout.Frame {
	t.reg.Top = callee + 1 + nargs
	fn, ok := t.reg.Array[callee].(*lua.LFunction)
	if !ok {
		fn = t.insertCallMetamethod(callee)
		nargs++
	}
	if fn.IsG {
		return t.enter(callee, nargs, lua.MultRet)
	}
	t.closeUpvalues(f.LocalBase)
	copy(t.reg.Array[f.Base:], t.reg.Array[callee:t.reg.Top])
	f.Fn, f.Pc, f.LocalBase, f.NArgs = fn, 0, f.Base+1, nargs
	f.TailCall++
	t.placeArguments(f)
	return f
}
