package specialise

import lua "github.com/yuin/gopher-lua"

// A loop may peel a string from the front, as in s = s:sub(2). Its register then holds a
// slice term: the string x that it had before the batch, without the first y bytes. So
// what changes is a sum, and only the last turn's string is made.

func (ts terms) peeledStart(r int) *term {
	at := place{kind: inPeeled, index: uint8(r)}
	return ts.of(slice, ts.start(place{kind: inUnpeeled, index: at.index}), ts.unbox(ts.start(at)))
}

// peel is step for slice. A register that it meets unprepared is noted, for the turn to be walked again.
func (k *walker) peel(o *op, w *way) *op {
	s, first, last := k.r(w, o.b), w.n(o.c), w.n(o.d)
	if s.does == startValue && s.place.kind == inRegister {
		k.found = k.found.with(fields(int(s.place.index)))
		return nil
	} else if s.does != slice || !first.isPosition() || last != k.number(-1) && last != k.lengthOf(s, w) {
		return nil
	}
	rest := k.of(slice, s.x, k.add(s.y, k.number(first.first-1)))
	w.require(rest.y, less|equal, k.lengthOf(s.x, w), true)
	k.setR(w, o.a, rest)
	return o.next
}

func (t *term) isPosition() bool { return t.does == moveNumber && t.isWhole && t.first >= 1 }

// endPeeling reports whether each peeled register ends the turn with the rest of its own string.
func (k *walker) endPeeling(w *way) bool {
	for r := range k.head.slots {
		if rest := w.values[place{index: uint8(r)}]; k.peeled.has(r) && rest != nil {
			before := k.peeledStart(r)
			if rest.does != slice || rest.x != before.x {
				return false
			}
			w.values[before.y.place] = k.box(rest.y)
		}
	}
	return true
}

func (t *term) restAt(v *site, turn int) lua.LValue {
	return v.t.String(string(t.x.object.(lua.LString)[int(t.y.at(turn)):]))
}
