package specialise

import "slices"

const maxLoop = 16 // ops

// stage is an op of a loop, and whether the loop goes on if its test holds.
type stage struct {
	*op
	holds bool
}

// addBatch looks at a loop that has just been closed at o, and puts a batch in it if it can.
func addBatch(o *op) {
	loop := stagesFrom(o, o, maxLoop)
	copies := make([]stage, len(loop)) // since a batch takes the place of an op
	for i, s := range loop {
		copies[i] = stage{new(*s.op), s.holds}
	}
	for i, head := range loop { // a turn must start where only sums are carried over
		if planned := plan(slices.Concat(copies[i:], copies[:i])); planned != nil {
			*head.op = op{does: runBatch, batch: planned, next: copies[i].op}
			return
		}
	}
}

// stagesFrom returns the ops that lead from o to end, if a batch has passes for them all.
func stagesFrom(o, end *op, room int) []stage {
	var ways []stage
	switch o.does {
	case moveNumber, add, subtract, multiply, absolute, length, byteAt, getNumber, choose:
		ways = []stage{{o, false}}
	case ifEqual, ifLess, ifAtMost:
		ways = []stage{{o, false}, {o, true}}
	case forLoop:
		ways = []stage{{o, true}}
	}
	for _, way := range ways {
		if onward := [...]*op{o.next, o.other}[bit(way.holds)]; onward == end {
			return []stage{way}
		} else if room > 1 {
			if rest := stagesFrom(onward, end, room-1); rest != nil {
				return slices.Insert(rest, 0, way)
			}
		}
	}
	return nil
}

// planner turns the ops of one turn into passes.
type planner struct {
	batch
	changes map[uint8]bool   // the places that the loop writes
	columns map[uint8]column // what each place holds at this point of the turn
	owed    map[uint8]bool   // places read from the turn before, which must yet prove to be sums
}

// plan returns nil if some turn needs more of the one before than its sums.
func plan(turn []stage) *batch {
	p := &planner{changes: map[uint8]bool{}, columns: map[uint8]column{}, owed: map[uint8]bool{}}
	for _, s := range turn {
		if relations[s.does] == 0 {
			p.changes[s.a] = true
		}
		if s.does == forLoop {
			p.changes[s.a+3] = true
		}
	}
	for _, s := range turn {
		if !p.add(s) {
			return nil
		}
	}
	for _, sum := range p.carried { // the next turn must get just what the sum made
		if &p.columns[sum.place][0] != &sum.column[1] {
			return nil
		}
	}
	for place := range p.changes {
		p.results = append(p.results, placed{p.columns[place], place})
	}
	if p.expected = maxTurns; len(p.carried) == 0 {
		return nil
	}
	return &p.batch
}

func newColumn() column { return make(column, maxTurns+1) }

// read returns the column of an operand.
func (p *planner) read(s stage, place uint8) column {
	c, known := p.columns[place]
	if known {
		return c
	}
	switch c = newColumn(); {
	case place == literal:
		c.fill(s.k)
		return c
	case p.changes[place]:
		p.owed[place], p.carried = true, append(p.carried, placed{c, place})
	default:
		p.fixed = append(p.fixed, placed{c, place})
	}
	p.columns[place] = c
	return c
}

func (p *planner) pass(s stage, x, y column) column {
	out := newColumn()
	p.passes = append(p.passes, pass{stage: s, x: x, y: y, out: out})
	return out
}

// increase plans n[a] = n[a] + step, if that is the turn's first change to n[a].
func (p *planner) increase(s stage, step, limit column, isFixed bool) bool {
	at := len(p.passes)
	if p.owed[s.a] { // earlier passes read the sum, so it must be made before them
		at = 0
	}
	sum := p.read(s, s.a)
	if !p.owed[s.a] || at < len(p.passes) && !isFixed {
		return false
	}
	delete(p.owed, s.a)
	p.passes, p.columns[s.a] = slices.Insert(p.passes, at, pass{s, step, limit, sum, true}), sum[1:]
	return true
}

func (p *planner) add(s stage) bool {
	switch from := s.sums[0].place; {
	case s.does == forLoop:
		ok := !p.changes[s.b] && !p.changes[s.c] && p.increase(s, p.read(s, s.c), p.read(s, s.b), true)
		p.columns[s.a+3] = p.columns[s.a]
		return ok
	case s.does == add && s.a == s.b && (p.owed[s.a] || p.columns[s.a] == nil):
		return p.increase(s, p.read(s, s.c), newColumn(), !p.changes[s.c])
	case s.does == choose:
		chosen := p.pass(s, p.read(s, s.b), p.read(s, s.c))
		if from == literal {
			p.columns[s.a] = chosen
		}
		return from == s.sums[1].place && (from == literal || from == s.a && p.increase(s, chosen, chosen, false))
	case s.does == moveNumber:
		p.columns[s.a] = p.read(s, s.b)
	case s.does == length:
		p.columns[s.a] = p.pass(s, newColumn(), newColumn())
	case s.does == byteAt || s.does == getNumber:
		at := p.read(s, s.c)
		if s.does == byteAt && s.c != s.d {
			p.pass(stage{&op{does: ifEqual}, true}, at, p.read(s, s.d))
		}
		p.columns[s.a] = p.pass(s, at, at)
	case relations[s.does] != 0:
		p.pass(s, p.read(s, s.b), p.read(s, s.c))
	default:
		p.columns[s.a] = p.pass(s, p.read(s, s.b), p.read(s, s.c))
	}
	return true
}
