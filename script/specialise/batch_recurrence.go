package specialise

import (
	"slices"

	"github.com/tfengine/tfengine/script/lua51/library"
)

// A number that each turn makes of the last one's, such as a least value, a hash or the cell to
// the left in a table of distances, cannot be computed a column at a time. The few terms that
// lead from one such number to the next go turn by turn, after the columns that they use.

// link is one of those terms, with its operands' numbers.
type link struct {
	*term
	followsX, followsY     bool // the operand is the link before, whose number is still at hand
	xs, ys, nots, sos, out *[maxTurns + 1]float64
}

// planRecurrence makes carried be, in each turn but the first, what after was in the one before.
func (p *planner) planRecurrence(carried, after *term) {
	depends, previous := map[*term]bool{carried: true, nil: false}, carried
	var visit func(t *term) bool
	visit = func(t *term) bool {
		if _, seen := depends[t]; !seen {
			operands := []*term{t.x, t.y, t.ifNot, t.ifSo}
			if operands = slices.DeleteFunc(operands, visit); len(operands) == 4 {
				depends[t] = false
				return false
			}
			p.use(operands...)
			p.refuseIf(t.isLink || t.apply == nil && t.does != choose)
			carried.links = append(carried.links, link{term: t, followsX: t.x == previous, followsY: t.y == previous})
			depends[t], t.isLink, previous = true, true, t
			p.uses[t]++
		}
		return depends[t]
	}
	if visit(after) {
		p.refuseIf(after == carried)
	} else {
		p.use(after)
		carried.links = []link{{term: &term{does: add, x: after, y: p.number(negativeZero)}}}
	}
}

func (t *term) numbersFor(turns int) *[maxTurns + 1]float64 {
	if t == nil {
		return nil
	}
	t.all(turns)
	return t.numbers
}

// recur leaves in its column the carried number before each turn.
func (t *term) recur(first float64, turns int) {
	links := t.links
	t.output(turns)
	for i := range links {
		l := &links[i]
		l.output(turns)
		l.out, l.xs, l.ys = l.numbers, l.x.numbersFor(turns), l.y.numbersFor(turns)
		l.nots, l.sos = l.ifNot.numbersFor(turns), l.ifSo.numbersFor(turns)
	}
	last, carried := first, t.numbers
	for turn := range turns {
		i := uint8(turn)
		carried[i] = last
		for k := range links {
			l := &links[k]
			x, y := last, last
			if !l.followsX {
				x = l.xs[i]
			}
			if !l.followsY {
				y = l.ys[i]
			}
			switch l.does {
			case add:
				last = x + y
			case minimum:
				last = library.Min(x, y)
			case maximum:
				last = library.Max(x, y)
			case choose:
				last = library.Choose(related(x, y, l.relations) != 0, l.sos[i], l.nots[i])
			default:
				last = l.apply(x, y)
			}
			l.out[i] = last
		}
	}
}
