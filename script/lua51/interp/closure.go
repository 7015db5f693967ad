package interp

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// Enclose does the OP_CLOSURE before f.Pc, in memory that the caller provides.
func (t *Thread) Enclose(f *layout.Frame, closure *lua.LFunction, newUpvalue func() *layout.Upvalue) {
	code := f.Fn.Proto.Code
	inst := opcode.Instruction(code[f.Pc-1])
	closure.Proto, closure.Env = f.Fn.Proto.FunctionPrototypes[inst.Wide()], f.Fn.Env
	if count := int(closure.Proto.NumUpvalues); len(closure.Upvalues) != count {
		closure.Upvalues = make([]*lua.Upvalue, count)
	}
	t.set(f.LocalBase+inst.A(), closure)
	for i := range closure.Upvalues {
		capture := opcode.Instruction(code[f.Pc])
		if f.Pc++; capture.Op() == lua.OP_GETUPVAL {
			closure.Upvalues[i] = f.Fn.Upvalues[capture.B()]
			continue
		}
		register := f.LocalBase + capture.B()
		link := t.linkTo(register)
		if *link == nil || (*link).Index != register {
			upvalue := newUpvalue()
			*upvalue = layout.Upvalue{Next: *link, Reg: &t.reg, Index: register}
			*link, t.openBelow = upvalue, max(t.openBelow, register+1)
		}
		closure.Upvalues[i] = (*lua.Upvalue)(unsafe.Pointer(*link))
	}
}

// OpenUpvalues returns the first of those for the registers of the current frame, f. Each has the Next.
func (t *Thread) OpenUpvalues(f *layout.Frame) *layout.Upvalue { return *t.linkTo(f.LocalBase) }

// linkTo returns where a register's upvalue belongs in the rising list of open ones.
func (t *Thread) linkTo(register int) **layout.Upvalue {
	link := &t.state.UVCache
	for *link != nil && (*link).Index < register {
		link = &(*link).Next
	}
	return link
}

// closeUpvalues closes the upvalues of the registers from first on.
func (t *Thread) closeUpvalues(first int) {
	if t.openBelow > first {
		t.closeOpenUpvalues(first)
	}
}

func (t *Thread) closeOpenUpvalues(first int) {
	link := &t.state.UVCache
	for t.openBelow = 0; *link != nil && (*link).Index < first; link = &(*link).Next {
		t.openBelow = (*link).Index + 1
	}
	for *link != nil {
		upvalue := *link
		*link = upvalue.Next
		*upvalue = layout.Upvalue{Value: t.reg.Array[upvalue.Index], Closed: true}
	}
}
