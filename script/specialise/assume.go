package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
)

const (
	maxDoubts   = 2  // after which an instruction reads its value each time
	maxDiscards = 64 // after which a function stays on the VM
)

// assumption is that the instruction at pc always reads the same value.
type assumption struct {
	pc    int
	value lua.LValue
	// find reads the value through watched fields. Without it, the value is an upvalue.
	find    func(t *interp.Thread, env *lua.LTable) lua.LValue
	upvalue int
	source  *lua.LTable // where find looks, if always in one table
}

// assumptions are checked before the first use of any, and again after whatever may have broken one.
type assumptions struct {
	upvalues, fields []assumption
	// The fields were last found to hold with these.
	env   *lua.LTable
	epoch uint64
}

func (b *builder) trusted() bool { return b.doubts[b.pc] < maxDoubts }

// assume makes register r a constant. If the assumptions must be checked first, it
// does only that, and the instruction is translated after the check has passed.
func (b *builder) assume(r int, made assumption) bool {
	if !b.verified {
		b.emit(op{does: verify, state: b.before, other: &op{does: leave, state: b.before}})
		b.verified = true
		return true
	}
	list := &b.upvalues
	if made.pc = b.pc; made.find != nil {
		list, made.value = &b.fields, made.find(b.t, b.frame.Fn.Env)
	}
	b.assignConstant(r, made.value)
	for _, old := range *list {
		if old.value == made.value && old.source == made.source && (old.pc == made.pc || made.find == nil && old.upvalue == made.upvalue) {
			return b.done()
		}
	}
	*list = append(*list, made)
	return b.done()
}

func (a *assumption) holdsIn(closure *lua.LFunction) bool {
	return layout.Identity(closure.Upvalues[a.upvalue].Value()) == layout.Identity(a.value)
}

func (a *assumptions) upvaluesHold(closure *lua.LFunction) bool {
	for i := range a.upvalues {
		if !a.upvalues[i].holdsIn(closure) {
			return false
		}
	}
	return true
}

// fieldsHold is false if they must be looked at again.
func (a *assumptions) fieldsHold(vm *interp.VM, closure *lua.LFunction) bool {
	return a.epoch == vm.Epoch && a.env == closure.Env
}

// recheck looks at all assumptions for a closure, and discards the code if one is wrong.
func (c *code) recheck(t *interp.Thread, closure *lua.LFunction) bool {
	for _, assumed := range c.upvalues {
		if !assumed.holdsIn(closure) {
			c.discard(assumed.pc)
			return false
		}
	}
	for _, assumed := range c.fields {
		if assumed.find(t, closure.Env) != assumed.value {
			c.discard(assumed.pc)
			return false
		}
	}
	c.env, c.epoch = closure.Env, t.Epoch
	return true
}

// discard sends the function back to the VM for a while, because of the instruction at pc.
func (c *code) discard(pc int) {
	if fn := c.function; fn.code == c {
		fn.doubts[pc]++
		fn.code, fn.cold = nil, 1+fn.warmUp*len(fn.effects)
		if fn.discards++; fn.discards > maxDiscards {
			fn.giveUp(pc, "the globals and upvalues that it uses keep changing")
		}
	}
}

func (fn *function) giveUp(pc int, why string) {
	fn.code, fn.cold = nil, math.MaxInt
	fn.report(pc, "is no longer specialised: "+why)
}

// checkSame makes a constant of an operand, which is now a function.
func (b *builder) checkSame(operand int) {
	if known, r := b.resolve(operand); known.kind != constant {
		b.guarded(op{does: checkSame, a: uint8(r), value: b.peek(operand)})
		b.slots[r] = slot{kind: constant, value: b.peek(operand)}
	}
}
