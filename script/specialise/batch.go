package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

// A loop that only reads strings and lists and adds up numbers, as a distance or a
// dot product does, is run in batches: one op for many turns, then the next op.
// A batch ends before the first turn that leaves the loop or fails a check. The
// ordinary ops then do that turn. Each sum is still added up in order.

const (
	maxTurns = 128
	fewTurns = 6    // for which a batch does not pay
	restFor  = 4096 // turns without batches, after two that did not
)

// column holds a number for each turn.
type column []float64

// fill makes x the number in all turns. It usually is already.
func (c column) fill(x float64) {
	if math.Float64bits(c[0]) != math.Float64bits(x) {
		for i := range c {
			c[i] = x
		}
	}
}

// pass is an op, for columns.
type pass struct {
	stage
	x, y, out column
	// running says that the pass adds x to a sum. Then out holds the sum before each turn, and after the last.
	running bool
}

// batch is the plan for one loop. Its columns are listed by their places among the frame's numbers.
type batch struct {
	fixed, carried, results []placed
	passes                  []pass
	expected, rest          int // turns
}

type placed struct {
	column
	place uint8
}

// run does as many whole turns as it can.
func (b *batch) run(r *registers, n *numbers) {
	for _, c := range b.fixed {
		c.fill(n[c.place])
	}
	total := 0
	for width := min(b.expected+1, maxTurns); ; width = maxTurns {
		for _, c := range b.carried {
			c.column[0] = n[c.place]
		}
		turns := width
		for i := range b.passes {
			turns = b.passes[i].run(r, turns)
		}
		for i := 0; i < len(b.results) && turns > 0; i++ {
			n[b.results[i].place] = b.results[i].column[turns-1]
		}
		if total += turns; turns < width {
			break
		}
	}
	if total < fewTurns && b.expected < fewTurns {
		b.rest, total = restFor, maxTurns
	}
	b.expected = total
}

// run returns for how many turns the op went the way of the loop.
func (p *pass) run(r *registers, turns int) int {
	x, y, out := p.x[:turns], p.y[:turns], p.out[:turns]
	if p.running {
		sum, after := p.out[0], p.out[1:][:turns]
		for i := range x {
			if sum += x[i]; p.does == forLoop && !interp.Repeats(sum, y[i], x[i]) {
				return i
			}
			after[i] = sum
		}
		return turns
	}
	switch p.does {
	case add:
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case subtract:
		for i := range out {
			out[i] = x[i] - y[i]
		}
	case multiply:
		for i := range out {
			out[i] = x[i] * y[i]
		}
	case absolute:
		for i := range out {
			out[i] = math.Abs(x[i])
		}
	case length:
		s, ok := r[p.b].(lua.LString)
		if !ok {
			return 0
		}
		p.out.fill(float64(len(s)))
	case byteAt:
		s, _ := r[p.b].(lua.LString)
		for i := range out {
			at := int(x[i]) - 1
			if uint(at) >= uint(len(s)) {
				return i
			}
			out[i] = float64(s[at])
		}
	case getNumber:
		return numbersIn(r[p.b], x, out)
	case choose:
		choices, relations := [2]float64{p.sums[0].k, p.sums[1].k}, p.d
		for i := range out {
			out[i] = choices[related(x[i], y[i], relations)&1]
		}
	default:
		relations, want := relations[p.does], bit(p.holds)
		for i := range out {
			if related(x[i], y[i], relations) != want {
				return i
			}
		}
	}
	return turns
}

func numbersIn(list lua.LValue, keys, out column) (count int) {
	for i, key := range keys {
		v := item(list, key)
		if v == nil {
			return i
		}
		x, ok := (*v).(lua.LNumber)
		if !ok {
			return i
		}
		out[i] = float64(x)
	}
	return len(keys)
}
