package specialise

import (
	"maps"
	"slices"
)

// way is what one way through the turn has done so far. At the turn's end it has only the registers that changed, and the other places written.
type way struct {
	terms
	values map[place]*term
	guards []*term // which end a batch before a turn in which they fail
	frame  *inlined
	top    uint8
	ops    int // what it would cost without a batch
}

// inlined is a call within the turn, or the loop's own frame.
type inlined struct {
	closure *term
	depth   uint8
	caller  *inlined
	site    *op
}

func (w *way) clone() *way {
	copied := *w
	copied.values, copied.guards = maps.Clone(w.values), slices.Clone(w.guards)
	return &copied
}

func (w *way) get(at place) *term {
	if t := w.values[at]; t != nil {
		return t
	} else if at.kind == inNumber || at.depth > 0 {
		return w.impossible()
	}
	return w.start(at)
}

func (w *way) numberAt(index uint8) place {
	return place{kind: inNumber, depth: w.frame.depth, index: index}
}
func (w *way) register(index uint8) place { return place{depth: w.frame.depth, index: index} }
func (w *way) n(index uint8) *term        { return w.get(w.numberAt(index)) }
func (w *way) setN(index uint8, t *term)  { w.values[w.numberAt(index)] = t }

func (w *way) guard(t *term) *term {
	switch t.does {
	case moveNumber, add, subtract, choose: // cannot fail
	default:
		if !slices.Contains(w.guards, t) {
			w.guards = append(w.guards, t)
		}
	}
	return t
}

func (w *way) require(x *term, relations uint8, y *term, holds bool) {
	w.guard(w.make(formula{does: require, test: test{x, y, relations, holds}}))
}

// count adds one to a place, and returns the sum.
func (w *way) count(at place) *term {
	sum := w.add(w.guard(w.unbox(w.get(at))), w.number(1))
	w.values[at] = w.box(sum)
	return sum
}
