// Package layout is the only code that reaches gopher-lua's unexported state.
//
// Each struct here mirrors one of the library's, field for field, and the test
// fails as soon as they differ. Nothing of the library is changed: every write
// goes to a state, table or value that we made.
package layout

import (
	"context"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// State mirrors lua.LState.
type State struct {
	G       *lua.Global
	Parent  *lua.LState
	Env     *lua.LTable
	Panic   func(*lua.LState)
	Dead    bool
	Options lua.Options

	Stop         int32
	Reg          *Registry
	Stack        CallStack
	Alloc        unsafe.Pointer
	CurrentFrame *Frame
	Wrapped      bool
	UVCache      *Upvalue // the open upvalues, lowest register first
	HasErrorFunc bool     // while set, raising an error leaves upvalues open
	MainLoop     func(*lua.LState, *Frame)
	Ctx          context.Context
	CtxCancelFn  context.CancelFunc
}

// Registry mirrors the library's value stack. Growing it keeps only what is below Top.
type Registry struct {
	Array   []lua.LValue
	Top     int
	GrowBy  int
	MaxSize int
	Alloc   unsafe.Pointer
	Handler interface{ RegistryOverflow() }
}

// Frame mirrors the library's call frame.
type Frame struct {
	Idx        int
	Fn         *lua.LFunction
	Parent     *Frame
	Pc         int // of the next instruction
	Base       int // the register that holds Fn
	LocalBase  int
	ReturnBase int
	NArgs      int
	NRet       int
	TailCall   int
}

// CallStack mirrors the interface through which the library keeps its frames.
type CallStack interface {
	At(sp int) *Frame
	FreeAll()
	IsEmpty() bool
	IsFull() bool
	Last() *Frame
	Pop() *Frame
	Push(frame Frame)
	SetSp(sp int)
	Sp() int
}

// Upvalue mirrors lua.Upvalue.
type Upvalue struct {
	Next   *Upvalue
	Reg    *Registry
	Index  int
	Value  lua.LValue
	Closed bool
}

// Table mirrors lua.LTable. Keys lists the keys of both maps in order of first
// insertion, deleted ones too, and K2I, if there is one, holds each one's place in it.
type Table struct {
	Metatable lua.LValue
	Array     []lua.LValue
	Dict      map[lua.LValue]lua.LValue
	StrDict   map[string]lua.LValue
	Keys      []lua.LValue
	K2I       map[lua.LValue]int
}

// Global mirrors the start of lua.Global.
type Global struct {
	MainThread    *lua.LState
	CurrentThread *lua.LState
	Registry      *lua.LTable
	Global        *lua.LTable
	BuiltinMts    map[int]lua.LValue
}

// OfState opens L.
func OfState(L *lua.LState) *State { return (*State)(unsafe.Pointer(L)) }

// OfTable opens t.
func OfTable(t *lua.LTable) *Table { return (*Table)(unsafe.Pointer(t)) }

// OfUpvalue opens u.
func OfUpvalue(u *lua.Upvalue) *Upvalue { return (*Upvalue)(unsafe.Pointer(u)) }

// OfGlobal opens g.
func OfGlobal(g *lua.Global) *Global { return (*Global)(unsafe.Pointer(g)) }

// Instructions is the library's implementation of each opcode. It is only read.
//
//go:linkname Instructions github.com/yuin/gopher-lua.jumpTable
var Instructions [lua.OP_NOP + 1]func(L *lua.LState, inst uint32, base *Frame) int

// boxed is an interface value.
type boxed struct{ methods, data unsafe.Pointer }

func methodsOf(v lua.LValue) unsafe.Pointer { return (*boxed)(unsafe.Pointer(&v)).methods }

var numberMethods, stringMethods = methodsOf(lua.LNumber(0)), methodsOf(lua.LString(""))

// Identity is the same for a table or function and no other value. It is quicker to compare than they are.
func Identity(v lua.LValue) unsafe.Pointer { return (*boxed)(unsafe.Pointer(&v)).data }

// Identical reports whether a and b are one box. Unlike ==, it reads neither, and tells 0 from -0.
func Identical(a, b lua.LValue) bool {
	return *(*boxed)(unsafe.Pointer(&a)) == *(*boxed)(unsafe.Pointer(&b))
}

// BoxNumber makes a value of a number that is already on the heap and will never change.
func BoxNumber(f *float64) lua.LValue {
	return *(*lua.LValue)(unsafe.Pointer(&boxed{numberMethods, unsafe.Pointer(f)}))
}

// BoxString makes a value of a string that is already on the heap and will never change.
func BoxString(s *string) lua.LValue {
	return *(*lua.LValue)(unsafe.Pointer(&boxed{stringMethods, unsafe.Pointer(s)}))
}

// Freeze returns b as a string without copying. Nothing may write to b afterwards.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
