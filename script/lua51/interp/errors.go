package interp

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// Unwind is a panic that Lua code cannot catch. Every protected call and
// coroutine on its way restores its stack and panics again.
type Unwind struct{ Reason any }

// handlerDepth is the room that an error handler gets beyond a full stack.
const handlerDepth = 200

// Raise raises value as it is.
func Raise(value lua.LValue) { panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: value}) }

// raiseForLibrary ends the library's RaiseError, which starts a message with a space when it has no position.
func raiseForLibrary(L *lua.LState) {
	value := Of(L).Pop()
	if message, ok := value.(lua.LString); ok {
		value = lua.LString(strings.TrimPrefix(string(message), " "))
	}
	Raise(value)
}

// Fail raises a message at the running Lua code, or at the caller of the running Go function.
func (t *Thread) Fail(format string, args ...any) {
	level := 0
	if f := t.state.CurrentFrame; f != nil && f.Fn.IsG {
		level = 1
	}
	Raise(lua.LString(t.Where(level) + fmt.Sprintf(format, args...)))
}

// failOnOperand raises a type error about operand n of the running instruction. A negative n has no name.
func (t *Thread) failOnOperand(action string, v lua.LValue, n int) {
	what := "a " + v.Type().String() + " value"
	if f := t.state.CurrentFrame; f != nil && !f.Fn.IsG && n >= 0 {
		if variable := compile.Operand(f.Fn.Proto, f.Pc-1, n); variable.Kind != "" {
			what = fmt.Sprintf("%s '%s' (%s)", variable.Kind, variable.Name, what)
		}
	}
	Raise(lua.LString(t.Where(0) + "attempt to " + action + " " + what))
}

// calledDirectly returns 0 if the running instruction is a call of the given register, and otherwise -1.
func (t *Thread) calledDirectly(register int) int {
	if f := t.state.CurrentFrame; f != nil && !f.Fn.IsG {
		if inst := opcode.Instruction(f.Fn.Proto.Code[f.Pc-1]); isCall(inst) && f.LocalBase+inst.A() == register {
			return 0
		}
	}
	return -1
}

func isCall(inst opcode.Instruction) bool {
	return inst.Op() == lua.OP_CALL || inst.Op() == lua.OP_TAILCALL
}

// Protect is Call, but returns an error's value, or Go's nil on success. The
// handler, if any, may replace the value while the failed calls are still on
// the stack. Unlike the library's PCall it closes just their upvalues.
func (t *Thread) Protect(nargs, nresults int, handler func(lua.LValue) lua.LValue) lua.LValue {
	base, sp, limit, nested := t.reg.Top-nargs-1, t.stack.sp, t.stack.limit, t.nested
	caught := catch(func() { t.Call(nargs, nresults) })
	if caught == nil {
		return nil
	}
	failure := t.errorValue(caught)
	if failure != nil && handler != nil {
		t.stack.limit = maxDepth - t.stack.below + handlerDepth
		failure = handler(failure)
	}
	t.closeUpvalues(base)
	t.reg.Top, t.stack.sp, t.stack.limit, t.nested = base, sp, limit, nested
	t.state.CurrentFrame = t.stack.Last()
	if failure == nil {
		panic(caught)
	}
	return failure
}

func catch(call func()) (caught any) {
	defer func() { caught = recover() }()
	call()
	return nil
}

// errorValue returns the Lua value of a panic, or Go's nil for an Unwind.
func (t *Thread) errorValue(caught any) lua.LValue {
	switch caught := caught.(type) {
	case *lua.ApiError:
		return caught.Object
	case Unwind:
		return nil
	}
	if f := t.state.CurrentFrame; f != nil && !f.Fn.IsG { // the loop had not raised Top
		t.reg.Top = f.LocalBase + int(f.Fn.Proto.NumUsedRegisters)
	}
	return lua.LString(fmt.Sprintf("%sinternal error: %v", t.Where(1), caught))
}
