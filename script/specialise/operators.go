package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
)

// instruction translates the current instruction, or reports that it has no ops for these operands.
func (b *builder) instruction() bool {
	a, x, y := b.inst.A(), b.inst.B(), b.inst.C()
	switch code := b.inst.Op(); code {
	case lua.OP_MOVE:
		b.assign(a, x)
	case lua.OP_LOADK:
		b.assignConstant(a, b.proto.Constants[b.inst.Wide()])
	case lua.OP_LOADBOOL:
		b.assignConstant(a, lua.LBool(x != 0))
	case lua.OP_LOADNIL:
		for r := a; r <= x; r++ {
			b.assignConstant(r, lua.LNil)
		}
	case lua.OP_JMP:
	case lua.OP_NOP:
		return b.t.AtCheckpoint == nil && b.done()
	case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD:
		return b.arithmetic(op{does: add + action(code-lua.OP_ADD)}, a, x, y) && b.done()
	case lua.OP_POW:
		if exponent, _ := b.resolve(y); exponent.value == lua.LNumber(2) {
			return b.arithmetic(op{does: multiply}, a, x, x) && b.done()
		}
		return b.arithmetic(op{does: applyBinary, name: "^", binary: number.Pow}, a, x, y) && b.done()
	case lua.OP_UNM:
		return b.arithmetic(op{does: negate}, a, x, x) && b.done()
	case lua.OP_LEN:
		if !is[lua.LString](b, x) && !is[*lua.LTable](b, x) {
			return false
		}
		b.produce(a, numeric, op{does: length, b: b.boxed(x)})
	case lua.OP_NOT:
		b.claim(a)
		b.onTruth(x, func(truth bool) (pc int) {
			b.slots[a] = constantSlot(lua.LBool(!truth))
			return b.next
		})
		return true
	case lua.OP_TEST:
		b.onTruth(a, func(truth bool) (pc int) { return b.outcome(truth == (y != 0)) })
		return true
	case lua.OP_TESTSET:
		b.onTruth(x, func(truth bool) (pc int) {
			if truth == (y != 0) {
				b.assign(a, x)
			}
			return b.outcome(truth == (y != 0))
		})
		return true
	case lua.OP_EQ:
		return b.equal(x, y, a != 0)
	case lua.OP_LT, lua.OP_LE:
		return b.order(code == lua.OP_LT, x, y, a != 0)
	case lua.OP_FORPREP:
		if !is[lua.LNumber](b, a, a+1, a+2) {
			return false
		}
		if limit, _ := b.resolve(a + 1); limit.kind != constant {
			b.number(a + 1)
		}
		b.arithmetic(op{does: subtract}, a, a, a+2)
	case lua.OP_FORLOOP:
		return b.forLoop(a)
	case lua.OP_TFORLOOP:
		return b.genericLoop(a, y)
	case lua.OP_CALL, lua.OP_TAILCALL:
		return b.call(a, x)
	case lua.OP_CLOSURE:
		b.callOut(op{does: newClosure})
		return true
	case lua.OP_RETURN:
		count, known := b.count(a, x)
		if known {
			b.callOut(op{does: ret, a: uint8(a), b: uint8(count), d: bit(b.hasCaptured())})
		}
		return known
	default:
		return b.access(a, x, y)
	}
	return b.done()
}

// arithmetic emits an op that makes a number of two, if the operands are numbers.
func (b *builder) arithmetic(o op, result, x, y int) bool {
	if !is[lua.LNumber](b, x, y) {
		return false
	}
	first, _ := b.resolve(x)
	if second, _ := b.resolve(y); first.kind == constant && second.kind == constant && o.does == subtract { // as before most loops
		b.assignConstant(result, first.value.(lua.LNumber)-second.value.(lua.LNumber))
		return true
	}
	o.b, o.c = b.number(x), b.number(y)
	b.produce(result, numeric, o)
	return true
}

// outcome returns where a test goes on.
func (b *builder) outcome(jumps bool) (pc int) {
	if jumps {
		return b.other
	}
	return b.next
}

// branch emits a test, and has each way finish the instruction.
func (b *builder) branch(test op, finish func(holds bool) (pc int)) {
	test.other = &op{}
	b.emit(test)
	failed, hole := b.clone(), b.hole
	b.hole = test.other
	b.goTo(b.state, finish(true))
	b.hole.state, b.state, b.hole = b.state, failed, hole
	b.goTo(b.state, finish(false))
}

// compare emits a test, which takes the jump after it if its result is the one wanted.
func (b *builder) compare(does action, x, y uint8, want bool) bool {
	test := op{does: does, b: x, c: y}
	if relations[does] == 0 || !b.choose(test, b.outcome(!want), b.outcome(want)) {
		b.branch(test, func(holds bool) (pc int) { return b.outcome(holds == want) })
	}
	return true
}

func (b *builder) onTruth(operand int, finish func(truth bool) (pc int)) {
	if known, r := b.resolve(operand); known.kind == unknown {
		b.branch(op{does: ifTrue, b: uint8(r)}, finish)
	} else {
		b.goTo(b.state, finish(known.kind != constant || interp.Truth(known.value)))
	}
}

// areChars reports whether two operands are strings of one byte, and have been so far.
func (b *builder) areChars(x, y int) bool {
	first, _ := b.peek(x).(lua.LString)
	second, _ := b.peek(y).(lua.LString)
	return len(first) == 1 && len(second) == 1 && b.tries == 0
}

// codeOf returns the place of the code of an operand that is now a string of one byte.
func (b *builder) codeOf(operand int) uint8 {
	known, r := b.resolve(operand)
	if known.kind == constant {
		return b.literalOf(float64(known.value.(lua.LString)[0]))
	} else if known.kind != char {
		b.guarded(op{does: unboxChar, a: uint8(r)})
		b.slots[r] = slot{kind: char}
	}
	return uint8(r)
}

func (b *builder) equal(x, y int, want bool) bool {
	if is[lua.LNumber](b, x, y) {
		return b.compare(ifEqual, b.number(x), b.number(y), want)
	} else if b.areChars(x, y) {
		return b.compare(ifEqual, b.codeOf(x), b.codeOf(y), want)
	} else if _, sure := interp.PlainlyEqual(b.peek(x), b.peek(y)); !sure {
		return false
	}
	first, _ := b.resolve(x)
	second, _ := b.resolve(y)
	left, right := b.boxed(x), b.boxed(y)
	if first.mayHaveEq() && second.mayHaveEq() {
		b.guarded(op{does: checkPlain, b: left, c: right})
	}
	return b.compare(ifSame, left, right, want)
}

func (s slot) mayHaveEq() bool {
	return s.kind == unknown || s.kind == constant && (s.value.Type() == lua.LTTable || s.value.Type() == lua.LTUserData)
}

func (b *builder) order(strict bool, x, y int, want bool) bool {
	if is[lua.LNumber](b, x, y) {
		if strict {
			return b.compare(ifLess, b.number(x), b.number(y), want)
		}
		return b.compare(ifAtMost, b.number(x), b.number(y), want)
	}
	if !strict { // for strings, x <= y is not y < x
		x, y, want = y, x, !want
	}
	if b.areChars(x, y) {
		return b.compare(ifLess, b.codeOf(x), b.codeOf(y), want)
	}
	return is[lua.LString](b, x, y) && b.compare(ifTextLess, b.text(x), b.text(y), want)
}

// text returns a register that holds an operand that is now a string.
func (b *builder) text(operand int) uint8 {
	b.checkText(operand)
	return b.boxed(operand)
}

func (b *builder) checkText(operand int) {
	if known, r := b.resolve(operand); known.kind == unknown {
		b.guarded(op{does: checkText, a: uint8(r)})
		b.slots[r].kind = text
	}
}

// counter unboxes a register that is now a number, for an op to count in.
func (b *builder) counter(r int) uint8 {
	if place := b.number(r); int(place) != r {
		b.emit(op{does: moveNumber, a: uint8(r), b: place})
	}
	b.slots[r] = slot{kind: numeric, stale: true}
	return b.claim(r)
}

func (b *builder) forLoop(a int) bool {
	if !is[lua.LNumber](b, a, a+1, a+2) {
		return false
	}
	loop := op{does: forLoop, b: b.number(a + 1), c: b.number(a + 2), a: b.counter(a)}
	b.claim(a + 3)
	b.branch(loop, func(repeats bool) (pc int) {
		if repeats {
			b.slots[a+3] = slot{kind: numeric, stale: true}
		}
		return b.outcome(repeats)
	})
	return true
}
