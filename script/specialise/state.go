package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

type kind uint8

const (
	unknown  kind = iota
	text          // a string
	numeric       // a number, which is among the unboxed ones
	char          // a string of one byte, whose code is among the unboxed numbers
	constant      // the slot's value
	alias         // the value of a lower register
)

// slot is what is known of one register.
type slot struct {
	kind  kind
	stale bool // the register itself does not hold the value
	of    int
	value lua.LValue
}

func constantSlot(v lua.LValue) slot { return slot{kind: constant, stale: true, value: v} }

// state is what is known before an instruction, whichever way it is reached.
type state struct {
	*code
	pc       int
	slots    []slot
	top      int  // where open results end, or 0 if only the VM knows
	verified bool // nothing can have broken an assumption since they were checked
	tries    int  // how many translations of this instruction did not suit
	mustJoin bool
}

func (s *state) clone() *state {
	copied := *s
	copied.slots = slices.Clone(s.slots)
	return &copied
}

// resolve returns what is known of an operand, and the register that has its value.
func (s *state) resolve(operand int) (slot, int) {
	if operand >= opcode.Constant {
		return constantSlot(s.proto.Constants[operand-opcode.Constant]), nowhere
	}
	if s.slots[operand].kind == alias {
		operand = s.slots[operand].of
	}
	return s.slots[operand], operand
}

// view is a frame's values.
type view struct {
	t         *interp.Thread
	frame     *layout.Frame
	registers *registers
	numbers   *numbers
}

func (v view) valueOf(s *state, operand int) lua.LValue {
	switch known, r := s.resolve(operand); {
	case !known.stale:
		return v.registers[r]
	case known.kind == numeric:
		return v.t.Number(v.numbers[r])
	case known.kind == char:
		return library.Chars[byte(v.numbers[r])]
	default:
		return known.value
	}
}

// peek returns the value that an operand has now. It only guides the choice of ops, which must check for themselves.
func (b *builder) peek(operand int) lua.LValue { return b.valueOf(b.before, operand) }

func is[T lua.LValue](b *builder, operands ...int) bool {
	return !slices.ContainsFunc(operands, func(operand int) bool {
		_, ok := b.peek(operand).(T)
		return !ok
	})
}

func (b *builder) spare() uint8 {
	b.spares++
	return literal - b.spares
}

// literalOf returns a place that holds k during the instruction.
func (b *builder) literalOf(k float64) uint8 {
	if !b.hasLiteral {
		b.hasLiteral, b.literal = true, k
		return literal
	}
	place := b.spare()
	b.emit(op{does: moveNumber, a: place, b: literal}).k = k
	return place
}

// number returns the place of an operand that is now a number.
func (b *builder) number(operand int) uint8 {
	known, r := b.resolve(operand)
	if known.kind == constant {
		return b.literalOf(float64(known.value.(lua.LNumber)))
	} else if known.kind != numeric {
		b.guarded(op{does: unbox, a: uint8(r)})
		b.slots[r] = slot{kind: numeric}
	}
	return uint8(r)
}

// boxed returns a register that holds an operand.
func (b *builder) boxed(operand int) uint8 {
	_, r := b.resolve(operand)
	if r == nowhere {
		spare := b.spare()
		b.store(spare, operand)
		return spare
	}
	b.flush(r)
	return uint8(r)
}

// store boxes an operand into a register.
func (b *builder) store(into uint8, operand int) {
	switch known, r := b.resolve(operand); {
	case !known.stale:
		b.emit(op{does: move, a: into, b: uint8(r)})
	case known.kind == numeric:
		b.emit(op{does: box, a: into, b: uint8(r)})
	case known.kind == char:
		b.emit(op{does: boxChar, a: into, b: uint8(r)})
	default:
		b.emit(op{does: load, a: into, value: known.value})
	}
}

// flush makes a register hold its value.
func (b *builder) flush(r int) {
	if b.slots[r].stale {
		b.store(uint8(r), r)
		if b.slots[r].stale = false; b.slots[r].kind == alias {
			b.slots[r] = slot{}
		}
	}
}

// copyTo gives register r an operand's value for its own, in the form that it has.
func (b *builder) copyTo(r, operand int) {
	known, from := b.resolve(operand)
	switch known.kind {
	case numeric, char:
		b.emit(op{does: moveNumber, a: uint8(r), b: uint8(from)})
		known.stale = true
	case constant:
		known.stale = true
	default:
		b.store(uint8(r), operand)
	}
	b.slots[r] = known
}

// claim prepares to overwrite a register: its aliases get their own copies.
func (b *builder) claim(r int) uint8 {
	for other, known := range b.slots {
		if known.kind == alias && known.of == r {
			b.copyTo(other, r)
		}
	}
	return uint8(r)
}

// assign is r = operand.
func (b *builder) assign(r, operand int) {
	known, from := b.resolve(operand)
	if from == r {
		return
	}
	if b.claim(r); known.kind != constant && from < r {
		b.slots[r] = slot{kind: alias, stale: true, of: from}
	} else {
		b.copyTo(r, operand)
	}
}

func (b *builder) assignConstant(r int, v lua.LValue) {
	b.claim(r)
	b.slots[r] = constantSlot(v)
}

// produce emits an op that leaves a value of some kind in register r.
func (b *builder) produce(r int, result kind, o op) {
	o.a = b.claim(r)
	b.guarded(o)
	b.slots[r] = slot{kind: result, stale: result == numeric || result == char}
}
