package records

import (
	"bytes"
	"math"
	"math/bits"
)

// Merge yields the records of sorted sources in key order. Among equal keys
// an earlier source comes first.
func Merge(sources []Source) Source {
	if len(sources) <= 1 {
		if len(sources) == 1 {
			return sources[0]
		}
		return Concat(0, nil)
	}
	m := &merger{inputs: make([]mergeInput, len(sources))}
	for i, src := range sources {
		m.inputs[i].src = src
	}
	return m
}

type mergeInput struct {
	src        Source
	key, value []byte
	ended      bool
}

// A contender is an input with the sortPrefix of its key, which decides most matches.
type contender struct {
	prefix uint64
	input  int
}

// merger is a tournament tree: node i holds the loser of the match between
// the winners of nodes 2i and 2i+1, and the inputs are the leaves.
type merger struct {
	inputs []mergeInput
	losers []contender
	winner contender
	err    error
}

func (m *merger) Err() error { return m.err }

func (m *merger) Next() (key, value []byte, ok bool) {
	if m.losers == nil {
		m.losers = make([]contender, len(m.inputs))
		m.winner = m.play(1)
	} else {
		m.replay()
	}
	in := &m.inputs[m.winner.input]
	return in.key, in.value, !in.ended && m.err == nil
}

// play holds the first matches below node and returns their winner.
func (m *merger) play(node int) contender {
	if node >= len(m.inputs) {
		return m.advance(node - len(m.inputs))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.before(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// replay replaces the winner by the next record of its input.
func (m *merger) replay() {
	winner := m.advance(m.winner.input)
	if winner == m.winner && !continues(winner.prefix) {
		return // the same key again wins as before
	}
	for node := uint(winner.input+len(m.inputs)) / 2; node > 0; node /= 2 {
		other := &m.losers[node]
		_, loses := bits.Sub64(other.prefix, winner.prefix, 0)
		if other.prefix == winner.prefix && m.breakTie(*other, winner) {
			loses = 1
		}
		// They change places without a branch, which would be mispredicted half of the time.
		prefix, input := (other.prefix^winner.prefix)&-loses, (other.input^winner.input)&-int(loses)
		winner, *other = contender{winner.prefix ^ prefix, winner.input ^ input}, contender{other.prefix ^ prefix, other.input ^ input}
	}
	m.winner = winner
}

func (m *merger) advance(i int) contender {
	in := &m.inputs[i]
	if !in.ended {
		var ok bool
		if in.key, in.value, ok = in.src.Next(); ok {
			return contender{sortPrefix(in.key), i}
		}
		in.ended = true
		if m.err == nil {
			m.err = in.src.Err()
		}
	}
	return contender{math.MaxUint64, i} // above every sortPrefix
}

func (m *merger) before(a, b contender) bool {
	if a.prefix != b.prefix {
		return a.prefix < b.prefix
	}
	return m.breakTie(a, b)
}

func (m *merger) breakTie(a, b contender) bool {
	if continues(a.prefix) {
		if order := bytes.Compare(m.inputs[a.input].key, m.inputs[b.input].key); order != 0 {
			return order < 0
		}
	}
	return a.input < b.input
}
