package interp

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// Tier is a faster way to run Lua frames. It leaves to Interpret what it cannot do itself.
type Tier interface {
	// Run runs the current frame, f, until it calls a Lua function, returns or yields.
	Run(t *Thread, f *layout.Frame) Stop
	// Settle makes the registers of f, which is not running, hold its locals.
	Settle(t *Thread, f *layout.Frame)
	// Visit may do the work of calling fn with the first results of an iterator, while fn returns nothing true.
	Visit(t *Thread, iterator, fn *lua.LFunction)
}

// Stop says why a Lua frame is no longer running.
type Stop uint8

const (
	// Paused means that the frame is still the current one, and can go on at its Pc.
	Paused Stop = iota
	// Switched means that the current frame may be another: it called or returned.
	Switched
	// Yielded means that the coroutine is suspended.
	Yielded
)

// Window is how many registers a Tier sees of a frame: all that a byte can name.
const Window = 256

// MakeRoom gives f a whole Window, unless the stack is so full that a call from f might overflow it.
func (t *Thread) MakeRoom(f *layout.Frame) bool {
	if t.stack.IsFull() || f.LocalBase+Window > MaxValues {
		return false
	}
	t.reserve(f.LocalBase + Window)
	return true
}

// BeginInRoom is Begin and MakeRoom for a Lua function, if nothing needs to grow or move. Otherwise it returns nil.
func (t *Thread) BeginInRoom(fn *lua.LFunction, base, nargs, nresults int) *layout.Frame {
	if t.stack.sp >= len(t.stack.frames) || t.stack.sp+1 >= t.stack.limit || base+Window >= len(t.reg.Array) ||
		fn.Proto.IsVarArg != 0 || nargs < int(fn.Proto.NumParameters) {
		return nil
	}
	return t.pushInRoom(fn, base, nargs, nresults)
}

// Registers returns the Window of f. A call may move it.
func (t *Thread) Registers(f *layout.Frame) *[Window]lua.LValue {
	return (*[Window]lua.LValue)(t.reg.Array[f.LocalBase:])
}

// SetTop says that open results end before f's register top.
func (t *Thread) SetTop(f *layout.Frame, top int) { t.reg.Top = f.LocalBase + top }

// Top returns the register of f before which open results end.
func (t *Thread) Top(f *layout.Frame) int { return t.reg.Top - f.LocalBase }

// watchList lets a Tier rely on fields of tables without reading them again.
type watchList struct {
	// Epoch changes whenever a watched field may have.
	Epoch   uint64
	watched [128]uint64 // a bit for each hash of a table and a name
}

func (w *watchList) bitOf(object *lua.LTable, name string) (word *uint64, bit uint64) {
	hash := uint64(uintptr(unsafe.Pointer(object))) + uint64(len(name))
	if name != "" {
		hash += uint64(name[0])<<8 + uint64(name[len(name)-1])<<16
	}
	hash = hash * 0x9e3779b97f4a7c15 >> 51
	return &w.watched[hash/64], 1 << (hash % 64)
}

// Watch returns a raw field, or Go's nil. Epoch will change when Lua code writes to it.
func (w *watchList) Watch(object *lua.LTable, name string) lua.LValue {
	word, bit := w.bitOf(object, name)
	*word |= bit
	return layout.OfTable(object).StrDict[name]
}

// Changed ends all watches. Go code must call it if it replaces a global or the metatable of strings.
func (w *watchList) Changed() { *w = watchList{Epoch: w.Epoch + 1} }

// MetatableField stands for a table's metatable in Watch and Touch.
const MetatableField = "(metatable)"

// Touch says that a field is being written.
func (w *watchList) Touch(object *lua.LTable, name string) {
	if word, bit := w.bitOf(object, name); *word&bit != 0 {
		w.Changed()
	}
}

// RawSet is rawset for Lua code. The key must not be nil or NaN.
func (w *watchList) RawSet(object *lua.LTable, key, value lua.LValue) {
	if name, ok := key.(lua.LString); ok {
		w.Touch(object, string(name))
	}
	table.Set(object, key, value)
}
