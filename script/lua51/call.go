package lua51

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

// Error is an error that Lua code did not catch.
type Error struct {
	Value              lua.LValue
	Message, Traceback string
}

func (e *Error) Error() string {
	if e.Traceback == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Traceback
}

// Unwind is a panic that passes through pcall, xpcall, coroutines and Call, and leaves the state usable.
type Unwind = interp.Unwind

// Call calls the function under nargs arguments on L's stack. If it fails, the
// stack is as it was before the function was pushed, and the error is an *Error.
func Call(L *lua.LState, nargs, nresults int) error {
	t, traceback := interp.Of(L), ""
	value := t.Protect(nargs, nresults, func(value lua.LValue) lua.LValue {
		traceback = t.Traceback(0)
		return value
	})
	if value == nil {
		return nil
	}
	return &Error{Value: value, Message: message(t, value), Traceback: traceback}
}

func message(t *interp.Thread, value lua.LValue) string {
	shown := value
	if method := t.Metamethod(value, "__tostring"); method != nil {
		t.PushAll(method, value)
		if t.Protect(1, 1, nil) == nil {
			shown = t.Pop()
		}
	}
	if text, ok := interp.ToText(shown); ok {
		return text
	}
	return "(error object is a " + value.Type().String() + " value)"
}

// Raise raises value as it is.
func Raise(_ *lua.LState, value lua.LValue) { interp.Raise(value) }

// NewIterator returns a function that a for loop runs without the cost of a
// call. Each step gives one or two values, with Go's nil for an absent one, and
// two nils end the loop. A step may block, call Lua and raise errors.
func NewIterator(L *lua.LState, step func(L *lua.LState) (first, second lua.LValue)) *lua.LFunction {
	it := &iterator{step: step}
	return it.Function(interp.Of(L), it)
}

type iterator struct {
	interp.Iterator
	step func(*lua.LState) (first, second lua.LValue)
}

func (it *iterator) Step(t *interp.Thread, _, _ lua.LValue) (first, second lua.LValue) {
	return it.step(t.L)
}
