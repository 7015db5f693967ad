package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// runSlowly executes an instruction that may fail or call a metamethod. Each
// case corrects the library's version, which takes over when the case is deleted.
func (t *Thread) runSlowly(f *layout.Frame, inst opcode.Instruction) {
	if inst.Op() == lua.OP_SETLIST {
		t.storeBatch(f, inst)
		return
	}
	t.reg.Top = f.LocalBase + int(f.Fn.Proto.NumUsedRegisters)
	r, k, a := t.reg.Array[f.LocalBase:], f.Fn.Proto.Constants, f.LocalBase+inst.A()
	switch inst.Op() {
	case lua.OP_GETGLOBAL:
		t.set(a, t.Index(f.Fn.Env, k[inst.Wide()]))
	case lua.OP_SETGLOBAL:
		t.setIndex(f.Fn.Env, k[inst.Wide()], r[inst.A()])
	case lua.OP_GETTABLE, lua.OP_GETTABLEKS:
		t.set(a, t.Index(r[inst.B()], operand(r, k, inst.C())))
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		t.setIndex(r[inst.A()], operand(r, k, inst.B()), operand(r, k, inst.C()))
	case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
		t.set(a, t.arithmetic(inst.Op(), operand(r, k, inst.B()), operand(r, k, inst.C())))
	case lua.OP_UNM:
		t.set(a, t.negate(r[inst.B()]))
	case lua.OP_LEN:
		t.set(a, t.foreignLength(r[inst.B()]))
	case lua.OP_CONCAT:
		t.set(a, t.concatenate(f.LocalBase+inst.B(), f.LocalBase+inst.C()))
	case lua.OP_LT:
		f.Pc = branch(f.Fn.Proto.Code, f.Pc, t.Less(operand(r, k, inst.B()), operand(r, k, inst.C())) == (inst.A() != 0))
	case lua.OP_LE:
		f.Pc = branch(f.Fn.Proto.Code, f.Pc, t.atMost(operand(r, k, inst.B()), operand(r, k, inst.C())) == (inst.A() != 0))
	case lua.OP_FORPREP:
		t.prepareLoop(r[inst.A():])
		f.Pc += inst.Jump()
	case lua.OP_TFORLOOP:
		t.iterate(f, a, inst.C())
	case lua.OP_NOP:
		if t.AtCheckpoint != nil {
			t.AtCheckpoint()
		}
	case lua.OP_CLOSURE:
		t.Enclose(f, &lua.LFunction{}, func() *layout.Upvalue { return &layout.Upvalue{} })
	default:
		layout.Instructions[inst.Op()](t.L, uint32(inst), nil)
	}
}

// set stores into a register, which a call may have moved.
func (t *Thread) set(register int, v lua.LValue) { t.reg.Array[register] = v }

// storeBatch stores a constructor's items, over any keyed fields with the same keys.
func (t *Thread) storeBatch(f *layout.Frame, inst opcode.Instruction) {
	a, count, batch := f.LocalBase+inst.A(), inst.B(), inst.C()
	if count == 0 {
		count = t.reg.Top - a - 1
	}
	if batch == 0 {
		batch = int(f.Fn.Proto.Code[f.Pc])
		f.Pc++
	}
	offset := (batch - 1) * lua.FieldsPerFlush
	table.SetItems(t.reg.Array[a].(*lua.LTable), offset, t.reg.Array[a+1:a+1+count])
}

// prepareLoop checks a numeric for's three values, which may be strings.
func (t *Thread) prepareLoop(r []lua.LValue) {
	for i, role := range [...]string{"initial value", "limit", "step"} {
		if _, isNumber := r[i].(lua.LNumber); !isNumber {
			f, ok := ToNumber(r[i])
			if !ok {
				t.Fail("'for' %s must be a number", role)
			}
			r[i] = t.Number(f)
		}
	}
	r[0] = t.Number(float64(r[0].(lua.LNumber) - r[2].(lua.LNumber)))
}
