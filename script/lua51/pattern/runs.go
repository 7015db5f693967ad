package pattern

import "math/bits"

// Runs finds the matches of a pattern that is one class and a plus, like "%S+". It
// classifies 64 bytes at a time, and so has no branch that depends on a match's length.
type Runs struct {
	set     *set
	subject string
	end     int    // of the bytes classified so far
	edges   uint64 // where runs begin and end among the last 64 of those
	inside  uint64 // 1 if the last of those is in a run
}

// Runs returns false for any other pattern.
func (p *Pattern) Runs(subject string) (runs Runs, ok bool) {
	return Runs{set: p.run, subject: subject}, p.run != nil
}

// Next returns the next match, or "" after the last.
func (r *Runs) Next() string {
	start := r.edge()
	return r.subject[start:r.edge()]
}

func (r *Runs) edge() int {
	if r.edges == 0 && !r.classify() {
		return len(r.subject)
	}
	edges := r.edges
	r.edges &= edges - 1
	return r.end - 64 + bits.TrailingZeros64(edges)
}

// classify goes on until it has found an edge.
func (r *Runs) classify() bool {
	for set := r.set; r.edges == 0 && r.end < len(r.subject); r.end += 64 {
		var members uint64
		for window, i := r.subject[r.end:], min(len(r.subject)-r.end, 64)-1; i >= 0; i-- {
			var member uint64
			if set[window[i]] {
				member = 1
			}
			members = members*2 + member
		}
		r.edges, r.inside = members^(members*2+r.inside), members>>63
	}
	return r.edges != 0
}
