// Package interp runs gopher-lua's bytecode with the meaning of Lua 5.1.
//
// Each state gets our dispatch loop and call stack. The loop takes the common
// case of the common instructions itself, sends those that the library gets
// wrong to the corrections in this package, and leaves the rest to the library.
//
// Registers.Top is exact only while a Go function runs and after an instruction
// with open results; the loop raises it to the frame's top before any slow path.
// Nothing names a "current thread": a Go function may block at any depth while
// another thread of the same VM runs.
package interp

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/table"
)

const (
	// MaxValues bounds the values on one thread's stack.
	MaxValues     = 1 << 24
	mainRegisters = 128
	slabSize      = 32 // a live value keeps its whole slab alive
)

// VM is what the threads of one state share.
type VM struct {
	// Host belongs to whoever made the VM.
	Host any
	// Scratch may be used by any function that does not call back into Lua meanwhile.
	Scratch []byte
	// Cursor serves all traversals.
	Cursor table.Cursor
	// AtCheckpoint, if set, is called at each checkpoint that the compiler has put in.
	AtCheckpoint func()
	// Tier, if set, runs Lua frames in place of Interpret.
	Tier Tier
	watchList

	numbers                  *[slabSize]float64
	strings                  *[slabSize]string
	numbersLeft, stringsLeft uint
}

// Number boxes f.
func (vm *VM) Number(f float64) lua.LValue {
	if vm.numbersLeft == 0 {
		vm.numbers, vm.numbersLeft = new([slabSize]float64), slabSize
	}
	return vm.QuickNumber(f)
}

// CanBox reports whether QuickNumber may be called.
func (vm *VM) CanBox() bool { return vm.numbersLeft > 0 }

// QuickNumber is Number without a call of the allocator.
func (vm *VM) QuickNumber(f float64) lua.LValue {
	vm.numbersLeft--
	slot := &vm.numbers[vm.numbersLeft%slabSize]
	*slot = f
	return layout.BoxNumber(slot)
}

var smallIntegers = func() (all [1024]float64) {
	for i := range all {
		all[i] = float64(i)
	}
	return all
}()

// Small boxes f without allocating, if it is a small integer. Otherwise it returns Go's nil.
func Small(f float64) lua.LValue {
	if box := &smallIntegers[uint(int(f))%uint(len(smallIntegers))]; math.Float64bits(*box) == math.Float64bits(f) {
		return layout.BoxNumber(box)
	}
	return nil
}

// Int boxes i.
func (vm *VM) Int(i int) lua.LValue { return vm.Number(float64(i)) }

// String boxes s.
func (vm *VM) String(s string) lua.LValue {
	if len(s) > 1024 { // a slab would keep it alive
		return lua.LString(s)
	}
	if vm.stringsLeft == 0 {
		vm.strings, vm.stringsLeft = new([slabSize]string), slabSize
	}
	vm.stringsLeft--
	slot := &vm.strings[vm.stringsLeft%slabSize]
	*slot = s
	return layout.BoxString(slot)
}

// Text boxes what was built in Scratch, and keeps the buffer unless it has grown large.
func (vm *VM) Text(built []byte) lua.LValue {
	if cap(built) > 1<<16 {
		vm.Scratch = nil
		return lua.LString(layout.Freeze(built))
	}
	vm.Scratch = built[:0]
	return vm.String(string(built))
}

// Thread is a Lua thread: the main one, an actor's or a coroutine.
type Thread struct {
	*VM
	L *lua.LState
	// Tiered belongs to the Tier.
	Tiered any

	state     *layout.State // L, opened
	reg       layout.Registry
	stack     callStack
	openBelow int // no register from here up has an open upvalue
	nested    int // calls from Go in progress, which a yield cannot cross
	phase     phase
}

// New returns the main thread of a new VM with no globals.
func New() *Thread {
	L := lua.NewState(lua.Options{SkipOpenLibs: true, CallStackSize: 1, RegistrySize: 128})
	L.G.MainThread, L.G.CurrentThread = L, L
	return adopt(L, &VM{}, mainRegisters)
}

// NewThread returns a small thread that shares t's VM and globals.
func (t *Thread) NewThread() *Thread {
	L := &lua.LState{G: t.L.G, Env: t.L.Env}
	layout.OfState(L).Alloc = t.state.Alloc
	return adopt(L, t.VM, 24)
}

func adopt(L *lua.LState, vm *VM, registers int) *Thread {
	t := &Thread{VM: vm, L: L, state: layout.OfState(L)}
	t.stack = callStack{thread: t, limit: maxDepth}
	t.reg = layout.Registry{
		Array: make([]lua.LValue, registers), GrowBy: registers, MaxSize: MaxValues,
		Alloc: t.state.Alloc, Handler: &t.stack,
	}
	t.state.Reg, t.state.Stack, t.state.MainLoop = &t.reg, &t.stack, runForLibrary
	t.state.Panic, t.state.HasErrorFunc = raiseForLibrary, true
	keepStackMethods()
	return t
}

// Of returns the thread of L, which must come from this package.
func Of(L *lua.LState) *Thread { return layout.OfState(L).Stack.(*callStack).thread }

// reserve makes the registers below top exist.
func (t *Thread) reserve(top int) {
	if top > len(t.reg.Array) {
		t.growRegisters(top)
	}
}

func (t *Thread) growRegisters(top int) {
	if top > MaxValues {
		t.stack.RegistryOverflow()
	}
	grown := make([]lua.LValue, min(max(top, 2*len(t.reg.Array)), MaxValues))
	copy(grown, t.reg.Array)
	t.reg.Array, t.reg.GrowBy = grown, len(grown)
}

// Push puts v on the stack, and returns 1 for a Go function to return.
func (t *Thread) Push(v lua.LValue) int {
	t.reserve(t.reg.Top + 1)
	t.reg.Array[t.reg.Top] = v
	t.reg.Top++
	return 1
}

// PushAll puts values on the stack and returns how many they are.
func (t *Thread) PushAll(values ...lua.LValue) int {
	return copy(t.PushRoom(len(values)), values)
}

// PushRoom pushes count registers, for the caller to fill at once.
func (t *Thread) PushRoom(count int) []lua.LValue {
	t.reserve(t.reg.Top + count)
	t.reg.Top += count
	return t.reg.Array[t.reg.Top-count : t.reg.Top]
}

// Pop takes the top value off the stack.
func (t *Thread) Pop() lua.LValue {
	t.reg.Top--
	return t.reg.Array[t.reg.Top]
}

// Forget drops the references that finished calls left above the top of the stack.
func (t *Thread) Forget() {
	if t.stack.sp == 0 && len(t.reg.Array) > mainRegisters && t.reg.Top < mainRegisters {
		t.reg.Array, t.stack.frames = slices.Clone(t.reg.Array[:mainRegisters]), nil
	}
	clear(t.reg.Array[t.reg.Top:])
	for _, f := range t.stack.frames[t.stack.sp:min(len(t.stack.frames), t.stack.sp+8)] {
		f.Fn = nil
	}
}
