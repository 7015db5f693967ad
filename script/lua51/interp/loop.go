package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// operand reads a register or a constant.
func operand(registers, constants []lua.LValue, field int) lua.LValue {
	if field >= opcode.Constant {
		return constants[field-opcode.Constant]
	}
	return registers[field]
}

func numbers(registers, constants []lua.LValue, inst opcode.Instruction) (a, b lua.LNumber, ok bool) {
	a, ok = operand(registers, constants, inst.B()).(lua.LNumber)
	b, also := operand(registers, constants, inst.C()).(lua.LNumber)
	return a, b, ok && also
}

// Truth is whether v is neither nil nor false.
func Truth(v lua.LValue) bool {
	if b, isBool := v.(lua.LBool); isBool {
		return bool(b)
	}
	return !table.IsNil(v)
}

// branch returns the pc after a test at pc-1, and after the jump that follows it if that is taken.
func branch(code []uint32, pc int, taken bool) int {
	if jump := opcode.Instruction(code[pc]); taken && jump.Op() == lua.OP_JMP {
		return pc + 1 + jump.Jump()
	}
	return pc + 1
}

// run executes Lua frames until only floor frames are left, or a coroutine yields.
func (t *Thread) run(floor int) {
	for t.stack.sp > floor {
		f := t.state.CurrentFrame
		inst := t.runSimple(f)
		a, count := f.LocalBase+inst.A(), inst.B()-1
		switch inst.Op() {
		case lua.OP_CALL, lua.OP_TAILCALL:
			if count < 0 {
				count = t.reg.Top - a - 1
			}
			if inst.Op() == lua.OP_CALL {
				f = t.enter(a, count, inst.C()-1)
			} else {
				f = t.tailCall(f, a, count)
			}
			if f.Fn.IsG && !t.runGo(f) {
				return
			}
		case lua.OP_RETURN:
			if count < 0 {
				count = t.reg.Top - a
			}
			t.closeUpvalues(f.LocalBase)
			t.leave(f, a, count)
		case lua.OP_TFORLOOP:
			t.iterate(f, a, inst.C())
		default:
			t.runSlowly(f, inst)
		}
	}
}

// runSimple executes f for as long as nothing can fail, call or move the
// registers. It returns the first instruction that might, with f.Pc just past it.
// It is one flat switch because a call for each instruction would double its cost.
func (t *Thread) runSimple(f *layout.Frame) opcode.Instruction {
	code, k := f.Fn.Proto.Code, f.Fn.Proto.Constants
	r, pc := t.reg.Array[f.LocalBase:], f.Pc
	for {
		inst := opcode.Instruction(code[pc])
		pc++
		switch a := inst.A(); inst.Op() {
		case lua.OP_MOVE:
			r[a] = r[inst.B()]
			continue
		case lua.OP_LOADK:
			r[a] = k[inst.Wide()]
			continue
		case lua.OP_LOADBOOL:
			r[a] = lua.LBool(inst.B() != 0)
			pc += inst.C()
			continue
		case lua.OP_LOADNIL:
			for ; a <= inst.B(); a++ {
				r[a] = lua.LNil
			}
			continue
		case lua.OP_GETUPVAL:
			r[a] = f.Fn.Upvalues[inst.B()].Value()
			continue
		case lua.OP_SETUPVAL:
			f.Fn.Upvalues[inst.B()].SetValue(r[a])
			continue
		case lua.OP_GETGLOBAL:
			if v := layout.OfTable(f.Fn.Env).StrDict[string(k[inst.Wide()].(lua.LString))]; v != nil {
				r[a] = v
				continue
			}
		case lua.OP_GETTABLE, lua.OP_GETTABLEKS:
			if object, ok := r[inst.B()].(*lua.LTable); ok {
				if v := table.Get(object, operand(r, k, inst.C())); !table.IsNil(v) || table.IsNil(object.Metatable) {
					r[a] = v
					continue
				}
			}
		case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
			if object, ok := r[a].(*lua.LTable); ok && table.IsNil(object.Metatable) {
				if key := operand(r, k, inst.B()); isKey(key) {
					table.Set(object, key, operand(r, k, inst.C()))
					continue
				}
			}
		case lua.OP_ADD:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(float64(x + y))
				continue
			}
		case lua.OP_SUB:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(float64(x - y))
				continue
			}
		case lua.OP_MUL:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(float64(x * y))
				continue
			}
		case lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(number.Apply(operators[inst.Op()-lua.OP_ADD], float64(x), float64(y)))
				continue
			}
		case lua.OP_UNM:
			if x, ok := r[inst.B()].(lua.LNumber); ok {
				r[a] = t.Number(float64(-x))
				continue
			}
		case lua.OP_NOT:
			r[a] = lua.LBool(!Truth(r[inst.B()]))
			continue
		case lua.OP_LEN:
			switch v := r[inst.B()].(type) {
			case lua.LString:
				r[a] = t.Int(len(v))
				continue
			case *lua.LTable:
				r[a] = t.Int(table.Len(v))
				continue
			}
		case lua.OP_JMP:
			pc += inst.Jump()
			continue
		case lua.OP_EQ:
			if equal, sure := plainlyEqual(operand(r, k, inst.B()), operand(r, k, inst.C())); sure {
				pc = branch(code, pc, equal == (a != 0))
				continue
			}
		case lua.OP_LT:
			if x, y, ok := numbers(r, k, inst); ok {
				pc = branch(code, pc, x < y == (a != 0))
				continue
			}
		case lua.OP_LE:
			if x, y, ok := numbers(r, k, inst); ok {
				pc = branch(code, pc, x <= y == (a != 0))
				continue
			}
		case lua.OP_TEST:
			pc = branch(code, pc, Truth(r[a]) == (inst.C() != 0))
			continue
		case lua.OP_TESTSET:
			taken := Truth(r[inst.B()]) == (inst.C() != 0)
			if taken {
				r[a] = r[inst.B()]
			}
			pc = branch(code, pc, taken)
			continue
		case lua.OP_FORLOOP:
			limit, step := r[a+1].(lua.LNumber), r[a+2].(lua.LNumber)
			if i := r[a].(lua.LNumber) + step; step > 0 && i <= limit || !(step > 0) && i >= limit {
				v := t.Number(float64(i))
				r[a], r[a+3] = v, v
				pc += inst.Jump()
			}
			continue
		}
		f.Pc = pc
		return inst
	}
}
