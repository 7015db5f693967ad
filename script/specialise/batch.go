package specialise

// A loop that only reads, computes numbers and fills lists, as a distance or a dot
// product does, is run in batches: one op for many turns, then the next op. A batch
// has no effect until all of it is computed. It ends before the first turn that
// leaves the loop, fails a check or does anything else, and the ordinary ops do that
// turn. Each sum is still added up in order.
//
// The files named batch_* are for this alone:
//
//	terms, way, turn, steps           what a turn does, found by running its ops on formulas
//	plan, sums, recurrence, aliases   whether and in what order those can be computed
//	run, passes, arithmetic, columns  computing them, and putting the results in place
//	lookup                            tables that are read by character
//	peeling                           strings that lose their first bytes in each turn
//	visit                             gsub's calls of a function, as such a loop

const (
	maxTurns  = 256
	patience  = 5  // times the warm-up: turns before each look for a plan, which takes about as long
	maxMisses = 12 // batches in a row that did not pay, each of which doubles the rest before the next
	maxVisits = 32 // after which a loop that has no plan gets none
)

// loop decides when one version of a loop runs a batch, and when that is planned.
type loop struct {
	head           *state
	first          *op // of a turn
	batch          *batch
	hasPaid        bool
	visits, misses int
	planned        int // how many ops had been translated then
	expected, rest int // turns
}

func (b *builder) startLoop() {
	l := &loop{head: b.clone(), rest: 1 + patience*b.warmUp, expected: maxTurns}
	l.first = b.emit(op{does: startTurn, state: l.head, loop: l}).next
}

// run does as many whole turns as it can. It returns false if it never will.
func (l *loop) run(v view) bool {
	head := l.head
	if l.visits++; l.visits&(l.visits-1) == 0 && l.planned != head.translated { // more ways may be known by now
		l.batch, l.planned = plan(head, l.first), head.translated
	}
	if l.batch == nil {
		if l.rest = patience * head.warmUp; l.visits == maxVisits {
			l.reportSlow()
		}
		return l.visits < maxVisits
	}
	total, at := 0, &site{v, head}
	for width := min(l.expected+1, maxTurns); ; width = maxTurns {
		turns := l.batch.run(at, width)
		if total += turns; turns < width {
			break
		}
	}
	for _, t := range l.batch.fixed {
		t.object = nil // or the plan would keep it alive
	}
	if total >= l.batch.fewTurns {
		if l.expected, l.misses = total, 0; !l.hasPaid && total > 0 {
			l.hasPaid, head.effects[head.pc].isBatched = true, true
			head.report(head.pc, "runs a loop in batches")
		}
	} else if l.misses++; l.misses > 1 { // a first turn is often odd
		if l.rest = 1 << min(l.misses, maxMisses); l.misses == maxMisses {
			l.reportSlow()
		}
	}
	return true
}

// reportSlow says nothing if another version of the loop has batches. That for the first turn often has none.
func (l *loop) reportSlow() {
	if !l.head.effects[l.head.pc].isBatched {
		l.head.report(l.head.pc, "runs a loop turn by turn")
	}
}
