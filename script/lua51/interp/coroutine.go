package interp

import lua "github.com/yuin/gopher-lua"

// A coroutine runs on its resumer's goroutine and keeps only Lua frames while
// it is suspended, so an abandoned one is ordinary garbage.
type phase uint8

const (
	notCoroutine phase = iota
	suspended
	active
	dead
)

// resumeDepth is what one resume counts towards maxDepth.
const resumeDepth = 10

// NewCoroutine returns a suspended coroutine that will call fn.
func (t *Thread) NewCoroutine(fn *lua.LFunction) *Thread {
	co := t.NewThread()
	co.phase = suspended
	co.Push(fn)
	return co
}

// IsCoroutine is false for the main thread and for actors.
func (t *Thread) IsCoroutine() bool { return t.phase != notCoroutine }

// Status is coroutine.status(co), as seen from t.
func (t *Thread) Status(co *Thread) string {
	switch {
	case co == t:
		return "running"
	case co.phase == suspended:
		return "suspended"
	case co.phase == dead:
		return "dead"
	}
	return "normal"
}

// Resume runs co with args and pushes what it yields or returns. It returns
// their number, or an error's value.
func (t *Thread) Resume(co *Thread, args []lua.LValue) (count int, failure lua.LValue) {
	if co.phase != suspended {
		return 0, lua.LString("cannot resume " + t.Status(co) + " coroutine")
	}
	co.stack.below = t.stack.below + t.stack.sp + resumeDepth
	if co.stack.limit = maxDepth - co.stack.below; co.stack.limit <= 0 {
		return 0, lua.LString("stack overflow")
	}
	co.phase = active
	if caught := catch(func() { co.proceed(args) }); caught != nil {
		co.phase = dead // its frames stay for debug.traceback
		if failure = co.errorValue(caught); failure == nil {
			panic(caught)
		}
		return 0, failure
	}
	first := 0
	if co.phase = dead; co.stack.sp > 0 {
		co.phase, first = suspended, co.state.CurrentFrame.LocalBase
	}
	count = t.PushAll(co.reg.Array[first:co.reg.Top]...)
	co.reg.Top = first
	return count, nil
}

func (t *Thread) proceed(args []lua.LValue) {
	count := t.PushAll(args...)
	if t.stack.sp == 0 {
		t.finish(t.enter(0, count, lua.MultRet))
		return
	}
	t.leave(t.state.CurrentFrame, t.reg.Top-count, count) // the call of yield returns
	t.run(0)
}

// Yield is coroutine.yield.
func (t *Thread) Yield() int {
	if t.phase == notCoroutine || t.nested > 0 {
		Raise(lua.LString("attempt to yield across metamethod/C-call boundary"))
	}
	return -1
}
