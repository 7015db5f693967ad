package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// Stepper is an iterator written in Go, which a for loop runs without a call frame.
type Stepper interface {
	// Step returns up to two values, with Go's nil for one that is absent.
	Step(t *Thread, state, control lua.LValue) (first, second lua.LValue)
}

// Iterator makes a Lua function of a Stepper. Embed it in the Stepper, so that both are one allocation.
type Iterator struct {
	function lua.LFunction
	upvalues [1]*lua.Upvalue
	self     lua.Upvalue
	stepper  Stepper
}

// Function returns the Lua function that runs stepper. Call it once.
func (it *Iterator) Function(t *Thread, stepper Stepper) *lua.LFunction {
	it.stepper, it.upvalues[0] = stepper, &it.self
	it.self.SetValue(iteratorValue{it})
	it.function.IsG, it.function.Env = true, t.L.Env
	it.function.GFunction, it.function.Upvalues = stepByHand, it.upvalues[:]
	return &it.function
}

type iteratorValue struct{ *Iterator }

func (iteratorValue) String() string       { return "iterator" }
func (iteratorValue) Type() lua.LValueType { return lua.LTUserData }

// StepperOf returns the Stepper behind fn, or nil.
func StepperOf(fn *lua.LFunction) Stepper {
	if fn != nil && fn.IsG && len(fn.Upvalues) == 1 {
		if it, ok := fn.Upvalues[0].Value().(iteratorValue); ok {
			return it.stepper
		}
	}
	return nil
}

func stepByHand(L *lua.LState) (count int) {
	t := Of(L)
	first, second := StepperOf(t.state.CurrentFrame.Fn).Step(t, t.Arg(1), t.Arg(2))
	if first != nil {
		count += t.Push(first)
	}
	if second != nil {
		count += t.Push(second)
	}
	return count
}

// Step sets the variables, at most two, of the generic for whose three values start at f's register a.
func (t *Thread) Step(f *layout.Frame, stepper Stepper, a, variables int) (more bool) {
	a += f.LocalBase
	t.reg.Top = a + 3
	first, second := stepper.Step(t, t.reg.Array[a+1], t.reg.Array[a+2])
	if first == nil || table.IsNil(first) {
		return false
	}
	r := t.reg.Array[a:]
	if r[2], r[3] = first, first; variables == 2 {
		r[4] = orNil(second)
	}
	return true
}

// iterate takes one step of the generic for whose three values start at register a.
func (t *Thread) iterate(f *layout.Frame, a, variables int) {
	t.reg.Top = a + 3
	t.PushAll(t.reg.Array[a : a+3]...)
	t.Call(2, variables)
	t.set(a+2, t.reg.Array[a+3])
	f.Pc = branch(f.Fn.Proto.Code, f.Pc, !table.IsNil(t.reg.Array[a+3]))
}
