package interp

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// run executes Lua frames until only floor frames are left, or a coroutine yields.
func (t *Thread) run(floor int) {
	for stop := Switched; t.stack.sp > floor && stop != Yielded; {
		if t.Tier != nil {
			stop = t.Tier.Run(t, t.state.CurrentFrame)
		} else {
			stop, _ = t.Interpret(t.state.CurrentFrame, math.MaxInt)
		}
	}
}

// Interpret executes f until it calls a Lua function, returns, yields or has spent its budget of instructions.
// It is one flat switch because a call for each instruction would double its cost.
// A case that can finish its instruction continues; the others fall to runSlowly.
func (t *Thread) Interpret(f *layout.Frame, budget int) (stop Stop, left int) {
	code, k, base := f.Fn.Proto.Code, f.Fn.Proto.Constants, f.LocalBase
	r, pc := t.reg.Array[base:], f.Pc
	var iterator *lua.LFunction // of the latest generic for
	var stepper Stepper         // of iterator, if it has one
	for budget > 0 {
		budget--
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
		case lua.OP_SELF:
			f.Pc, t.reg.Top = pc, base+a+2
			object := r[inst.B()]
			method := t.Index(object, operand(r, k, inst.C()))
			r = t.reg.Array[base:]
			r[a], r[a+1] = method, object
			continue
		case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
			if object, ok := r[a].(*lua.LTable); ok && table.IsNil(object.Metatable) {
				if key := operand(r, k, inst.B()); IsKey(key) {
					t.RawSet(object, key, operand(r, k, inst.C()))
					continue
				}
			}
		case lua.OP_NEWTABLE:
			r[a] = table.New(inst.B(), inst.C())
			continue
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
		case lua.OP_DIV:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(float64(x / y))
				continue
			}
		case lua.OP_MOD:
			if x, y, ok := numbers(r, k, inst); ok {
				r[a] = t.Number(number.Mod(float64(x), float64(y)))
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
			if equal, sure := PlainlyEqual(operand(r, k, inst.B()), operand(r, k, inst.C())); sure {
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
			if i := r[a].(lua.LNumber) + step; Repeats(float64(i), float64(limit), float64(step)) {
				v := t.Number(float64(i))
				r[a], r[a+3] = v, v
				pc += inst.Jump()
			}
			continue
		case lua.OP_TFORLOOP:
			f.Pc = pc
			if fn, _ := r[a].(*lua.LFunction); fn != iterator {
				iterator, stepper = fn, StepperOf(fn)
			}
			if stepper == nil || inst.C() > 2 {
				break
			}
			more := t.Step(f, stepper, a, inst.C())
			r, pc = t.reg.Array[base:], branch(code, pc, more)
			continue
		case lua.OP_CALL:
			f.Pc = pc
			fn, _ := r[a].(*lua.LFunction)
			if fn == nil {
				return t.start(t.enter(base+a, t.count(inst, base+a+1), inst.C()-1)), budget
			}
			if stop := t.Begin(fn, base+a, t.count(inst, base+a+1), inst.C()-1); stop != Paused {
				return stop, budget
			}
			r = t.reg.Array[base:]
			continue
		case lua.OP_TAILCALL:
			f.Pc = pc
			return t.start(t.TailCall(f, base+a, t.count(inst, base+a+1))), budget
		case lua.OP_RETURN:
			t.Return(f, base+a, t.count(inst, base+a))
			return Switched, budget
		}
		f.Pc = pc
		t.runSlowly(f, inst)
		r, pc = t.reg.Array[base:], f.Pc
	}
	f.Pc = pc
	return Paused, 0
}
