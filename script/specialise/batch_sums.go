package specialise

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// increaseOf returns what must be added to sum to give exactly after, or nil.
func (p *planner) increaseOf(sum, after *term) *term {
	increase, known := p.increases[[2]*term{sum, after}]
	switch {
	case known:
	case after == sum:
		increase = p.number(negativeZero)
	case after.does == choose:
		if ifNot, ifSo := p.increaseOf(sum, after.ifNot), p.increaseOf(sum, after.ifSo); ifNot != nil && ifSo != nil {
			increase = p.pick(choose, after.test, ifNot, ifSo)
		}
	case after.does == subtract && after.y.does == moveNumber:
		increase = p.increaseOf(sum, p.of(add, after.x, p.number(-after.y.first)))
	case after.does == subtract:
		increase = p.increaseOf(sum, p.of(add, after.x, p.of(negate, after.y, after.y)))
	case after.does == add && after.x == sum:
		increase = after.y
	case after.does == add && after.y == sum:
		increase = after.x
	case after.does == add && after.y.bound < math.MaxInt32: // only integers may be added up in another order
		if before := p.increaseOf(sum, after.x); before != nil && before.bound < math.MaxInt32 {
			increase, sum.mustBeWhole = p.add(before, after.y), true
		}
	}
	p.increases[[2]*term{sum, after}] = increase
	return increase
}

// findTallies spares the columns of a sum that only counts how often two numbers are equal, and is not read meanwhile.
func (p *planner) findTallies() {
	for _, c := range p.changes {
		if sum := c.number; c.isSum && p.uses[sum] == 0 && p.uses[sum.increase] == 1 && sum.increase.isTally() {
			sum.tallies = true
			p.passes = append(slices.DeleteFunc(p.passes, func(t *term) bool { return t == sum || t == sum.increase }), sum)
		}
	}
}

func (t *term) isTally() bool {
	return t.does == choose && t.relations == equal && t.bound < math.MaxInt32 && t.ifNot.does == moveNumber && t.ifSo.does == moveNumber
}

// addUp leaves the sum before each turn, and after the last.
func (t *term) addUp(v *site, turns int) int {
	sum, ok := v.numbers[t.place.index], true
	if !t.isDirect {
		sum, ok = t.place.number(v)
	}
	switch {
	case !ok || t.mustBeWhole && !isSmallInteger(sum):
		return 0
	case t.links != nil:
		t.recur(sum, turns)
	case t.increase.isFixed() && t.increase.isWhole && isSmallInteger(sum):
		t.setLine(sum, t.increase.first)
	case t.tallies && isSmallInteger(sum):
		same := t.increase.countEqual(turns)
		t.output(turns + 1)[turns] = sum + float64(same)*t.increase.ifSo.first + float64(turns-same)*t.increase.ifNot.first
	default:
		if t.tallies {
			t.increase.choose(turns)
		}
		out := t.output(turns + 1)
		out[0], out = sum, out[1:]
		for i, x := range t.increase.all(turns)[:len(out)] {
			sum += x
			out[i] = sum
		}
	}
	return turns
}

func (t *test) countEqual(turns int) (same int) {
	if t.x.form != asBytes || t.y.form != asBytes {
		y := t.y.all(turns)[:turns]
		for i, x := range t.x.all(turns)[:turns] {
			same += int(bit(x == y[i]))
		}
		return same
	}
	const low = 0x7f7f7f7f7f7f7f7f
	for i := 0; i < turns; i += 8 {
		difference := binary.LittleEndian.Uint64(t.x.bytes[i:]) ^ binary.LittleEndian.Uint64(t.y.bytes[i:])
		zeros := ^(difference&low + low | difference | low)
		same += bits.OnesCount64(zeros << (8 * max(0, i+8-turns)))
	}
	return same
}
