package specialise

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

const (
	maxSteps   = 600 // ops, on all the ways through a turn
	opsForCall = 4   // what an op that compute does not do costs besides
	maxCalls   = 4   // one inside another
)

// walker follows the ops of one turn of a loop, on terms in place of values, every way that has been translated.
type walker struct {
	terms
	head    *state
	steps   int
	calls   bool
	touched registerSet
	// The registers whose strings are taken to be peeled, and those that this walk has seen to be.
	peeled, found registerSet
}

func (k *walker) r(w *way, index uint8) *term {
	if w.frame.depth == 0 {
		k.touched = k.touched.with(fields(int(index)))
	}
	return w.get(w.register(index))
}

func (k *walker) setR(w *way, index uint8, t *term) {
	k.r(w, index)
	w.values[w.register(index)] = t
}

// wholeTurn starts at the op after a loop's head. It returns nil if no way leads back there.
func (k *walker) wholeTurn(first *op) *way {
	w := &way{terms: k.terms, values: map[place]*term{}, frame: &inlined{closure: k.make(formula{does: ownClosure})}}
	for r, known := range k.head.slots {
		switch before := w.get(w.register(uint8(r))); known.kind {
		case numeric:
			w.setN(uint8(r), k.unbox(before))
		case char:
			w.setN(uint8(r), k.unboxChar(before))
		}
		if k.peeled.has(r) {
			rest := k.peeledStart(r)
			w.values[w.register(uint8(r))] = rest
			w.guard(k.of(checkText, rest.x, nil))
		}
	}
	if w = k.walk(first, w); w != nil || k.found == k.peeled {
		return w
	}
	k.peeled = k.found
	return k.wholeTurn(first)
}

func (k *walker) walk(o *op, w *way) *way {
	for ; o != nil && k.steps < maxSteps; k.steps++ {
		w.ops += 1 + opsForCall*int(bit(o.does < load))
		w.setN(literal, k.number(o.k))
		switch o.does {
		case startTurn:
			return k.arrive(o.state, w)
		case ifEqual, ifLess, ifAtMost:
			return k.fork(o, w, test{x: w.n(o.b), y: w.n(o.c), relations: relations[o.does]})
		case ifTrue, ifSame:
			on, sure := k.testValues(o, w)
			if !sure {
				return k.fork(o, w, on)
			}
			o = [...]*op{o.next, o.other}[bit(on.holds)]
		case call, tailCall, iterate:
			o = k.enter(o, w)
		case ret:
			o = k.leave(o, w)
		default:
			o = k.step(o, w)
		}
	}
	return nil
}

// fork follows both ways on from a test. The guards of each then hold for both, which can only shorten a batch.
func (k *walker) fork(o *op, w *way, on test) *way {
	held := w.clone()
	ifNot, ifSo := k.walk(o.next, w), k.walk(o.other, held)
	if ifNot == nil || ifSo == nil {
		if w = [...]*way{ifNot, ifSo}[bit(ifSo != nil)]; w != nil {
			guard := k.make(formula{does: require, test: test{on.x, on.y, on.relations, ifSo != nil}})
			w.guards = slices.Insert(w.guards, 0, guard)
		}
		return w
	}
	merged := ifNot.clone()
	maps.Copy(merged.values, ifSo.values)
	for at := range merged.values {
		if at.kind != inStoredValue || ifNot.values[at] != nil && ifSo.values[at] != nil {
			merged.values[at] = k.pick(either, on, ifNot.get(at), ifSo.get(at))
		}
	}
	for _, guard := range ifSo.guards {
		merged.guard(guard)
	}
	return merged
}

// testValues turns a test of values into one of numbers, unless its outcome is sure.
func (k *walker) testValues(o *op, w *way) (on test, sure bool) {
	x, y := k.r(w, o.b), k.r(w, o.b)
	if o.does == ifSame {
		y = k.r(w, o.c)
	}
	isKnown := func(v *term) bool { return v.isPlain() || v.does == load }
	switch {
	case x.does == slice && y.value == lua.LString(""):
		return test{x: k.lengthOf(x, w), y: k.number(0), relations: equal}, false
	case !isKnown(x) || !isKnown(y):
		return test{x: k.of(o.does, x, y), y: k.number(1), relations: equal}, false
	case o.does == ifTrue:
		return test{holds: x.isPlain() || interp.Truth(x.value)}, true
	case x.isPlain() && x.does == y.does:
		return test{x: x.x, y: y.x, relations: equal}, false
	}
	return test{holds: x == y}, true
}

// enter follows a call into the ops of the function that it last called.
func (k *walker) enter(o *op, w *way) *op {
	if o.callee == nil || o.callee.proto.IsVarArg != 0 || w.frame.depth == maxCalls || o.does == tailCall && w.frame.depth == 0 {
		return nil
	}
	for r, known := range k.head.slots { // the callee will read them as they were before the batch
		if at := (place{index: uint8(r)}); k.head.captured.has(r) && (known.stale || k.isChanged(at, w.get(at))) {
			return nil
		}
	}
	k.calls = true
	closure := w.guard(k.make(formula{does: checkCallee, x: k.r(w, o.a), code: o.callee}))
	callee := &inlined{closure: closure, depth: w.frame.depth + 1, caller: w.frame, site: o}
	for i := range o.callee.proto.NumParameters {
		argument := k.constant(lua.LNil)
		if o.does != iterate && i < o.b || o.does == iterate && i < 2 {
			argument = k.r(w, o.a+1+i)
		}
		w.values[place{depth: callee.depth, index: i}] = argument
	}
	if o.does == tailCall {
		callee.caller, callee.site = w.frame.caller, w.frame.site
	}
	w.frame = callee
	return o.entry
}

func (k *walker) leave(o *op, w *way) *op {
	callee := w.frame
	if callee.caller == nil {
		return nil
	}
	site := callee.site
	first, wanted := site.a, int(site.c)-1
	if site.does == iterate {
		first, wanted = site.a+3, int(site.c)
	} else if wanted == lua.MultRet {
		wanted = int(o.b)
	}
	if w.frame, w.top = callee.caller, first+uint8(wanted); int(first)+wanted > len(site.state.slots) {
		return nil
	}
	for i := range uint8(wanted) {
		result := k.constant(lua.LNil)
		if i < o.b {
			result = w.get(place{depth: callee.depth, index: o.a + i})
		}
		k.setR(w, first+i, result)
	}
	if site.does == call {
		return site.next
	} else if control := k.r(w, first); control.isPlain() {
		k.setR(w, first-1, control)
		return site.other
	}
	return nil
}

func (k *walker) isChanged(at place, to *term) bool {
	before := k.start(at)
	return to != before && to != k.box(k.unbox(before)) && to != k.boxChar(k.unboxChar(before))
}

// arrive ends a way at the loop's head. The state there may be another version's, so the values are taken out of it.
func (k *walker) arrive(s *state, w *way) *way {
	if s.code != k.head.code || s.pc != k.head.pc || w.frame.depth > 0 || slices.Contains(w.guards, k.impossible()) {
		return nil
	}
	for r, known := range s.slots {
		switch at := w.register(uint8(r)); known.kind {
		case numeric:
			w.values[at] = k.box(w.n(at.index))
		case char:
			w.values[at] = k.boxChar(w.n(at.index))
		case constant:
			if w.values[at] = k.constant(known.value); known.value == k.head.slots[r].value {
				delete(w.values, at)
			}
		}
	}
	maps.DeleteFunc(w.values, func(at place, v *term) bool {
		if at.kind == inRegister {
			return at.depth > 0 || !s.effects[s.pc].live.has(int(at.index)) || !k.isChanged(at, v)
		}
		return at.kind == inNumber
	})
	if !k.endPeeling(w) {
		return nil
	}
	return w
}
