package specialise

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// A test on data is often guessed wrong by the processor, which costs as much as
// several ops. If all it decides is one number, as in "if a ~= b then n = n + 1 end"
// or "a < b and 1 or 0", it becomes one op without a branch.

const maxArm = 6 // instructions

// negativeZero is what changes no number that it is added to.
var negativeZero = math.Copysign(0, -1)

// sum is n[place] + k. The op that uses it has negativeZero at the place literal.
type sum struct {
	place uint8
	k     float64
}

// arm is one way on from a test, up to pc. Its only effect is target = sum.
type arm struct {
	pc, target int
	sum
}

// The relations between two numbers for which a test holds.
const (
	less = 1 << iota
	equal
)

var relations = map[action]uint8{ifEqual: equal, ifLess: less, ifAtMost: less | equal}

// choose emits a test without a branch, if its ways meet soon enough.
func (b *builder) choose(test op, ifNot, ifSo int) bool {
	others := b.follow(ifSo)
	for _, first := range b.follow(ifNot) {
		i := slices.IndexFunc(others, func(second arm) bool { return second.pc == first.pc })
		if i < 0 {
			continue
		}
		test.does, test.d = choose, relations[test.does]
		target := max(first.target, others[i].target)
		for way, taken := range [...]arm{first, others[i]} {
			ok := taken.target == target && target != nowhere
			if taken.target == nowhere && target != nowhere {
				taken.sum, ok = b.sumOf(target)
			}
			if test.sums[way] = taken.sum; !ok {
				return false
			}
		}
		b.produce(target, numeric, test)
		b.goTo(b.state, first.pc)
		return true
	}
	return false
}

// sumOf describes an operand that is known to be a number.
func (b *builder) sumOf(operand int) (s sum, ok bool) {
	known, r := b.resolve(operand)
	if k, ok := known.value.(lua.LNumber); ok {
		return sum{literal, float64(k)}, true
	}
	return sum{uint8(r), negativeZero}, known.kind == numeric
}

// follow returns the arms that start at pc, from the empty one to the longest.
func (b *builder) follow(pc int) []arm {
	arms := []arm{{pc: pc, target: nowhere}}
	for range maxArm {
		longer, ok := b.extend(arms[len(arms)-1])
		if !ok {
			break
		}
		arms = append(arms, longer)
	}
	return arms
}

func (b *builder) extend(a arm) (longer arm, ok bool) {
	inst, e := opcode.Instruction(b.proto.Code[a.pc]), &b.effects[a.pc]
	longer = arm{e.next, inst.A(), a.sum}
	switch inst.Op() {
	case lua.OP_JMP, lua.OP_NOP:
		longer.target = a.target
		return longer, b.t.AtCheckpoint == nil
	case lua.OP_TEST:
		if inst.C() != 0 { // a number is true
			longer.pc = e.other
		}
		return longer, inst.A() == a.target
	case lua.OP_LOADK:
		var k lua.LNumber
		k, ok = b.proto.Constants[inst.Wide()].(lua.LNumber)
		longer.sum = sum{literal, float64(k)}
	case lua.OP_MOVE:
		longer.sum, ok = b.sumOf(inst.B())
	case lua.OP_ADD, lua.OP_SUB:
		x, xOK := b.sumOf(inst.B())
		y, yOK := b.sumOf(inst.C())
		if inst.Op() == lua.OP_SUB {
			y.k = -y.k
		}
		longer.sum, ok = sum{x.place, y.k}, xOK && yOK && x.place != literal && y.place == literal
	}
	return longer, ok && a.target == nowhere
}
