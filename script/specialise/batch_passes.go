package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// fix computes a term that is the same in all turns, and reports whether it could.
func (t *term) fix(v *site) (ok bool) {
	var x float64
	switch t.does {
	case startValue:
		t.object = t.place.value(v)
		return t.object != nil
	case getField:
		return t.place.value(v) != nil
	case checkCell:
		value := t.place.value(v)
		return value != nil && lua.LVCanConvToString(value)
	case ownClosure:
		t.object = v.frame.Fn
		return true
	case environment:
		t.object = t.x.object.(*lua.LFunction).Env
		return true
	case checkCallee:
		t.object = t.x.object
		function, ok := t.object.(*lua.LFunction)
		return ok && function.Proto == t.code.proto
	case verify:
		closure := t.x.object.(*lua.LFunction)
		return t.code.upvaluesHold(closure) && t.code.fieldsHold(v.t.VM, closure)
	case checkText:
		_, ok = t.x.object.(lua.LString)
		return ok
	case checkTable:
		_, ok = t.x.object.(*lua.LTable)
		return ok
	case checkSame:
		return t.x.object == t.value
	case box, boxChar, either:
		t.object = t.valueAt(v, 0)
		return true
	case get, getItem:
		if ok = t.pass(v, 1) == 1; ok {
			t.object = t.valueAt(v, 0)
		}
		return ok
	case require:
		return t.holdsAt(0)
	case startNumber:
		x, ok = t.place.number(v)
	case unbox, unboxChar, ifTrue, ifSame:
		x, ok = t.examine(t.x.object)
	default:
		if ok = t.pass(v, 1) == 1; !ok || t.does == setItem || t.does == checkItems {
			return ok
		}
		x = t.at(0)
	}
	t.setLine(x, 0)
	return ok
}

// pass computes a term for so many turns, and returns for how many it could.
func (t *term) pass(v *site, turns int) int {
	switch t.does {
	case startNumber:
		return t.addUp(v, turns)
	case require:
		return t.holdsFor(turns)
	case forLoop:
		return t.index(v.numbers[t.place.index], turns)
	case choose:
		t.choose(turns)
	case byteAt:
		s, _ := t.x.object.(lua.LString)
		return t.bytesOf(string(s), turns)
	case nextChar:
		return t.characters(turns)
	case getItem, getNumber, getChar:
		return t.items(turns)
	case get:
		return turns * int(bit(t.canLookUp()))
	case unbox, unboxChar, ifTrue, ifSame:
		return t.examineAll(turns)
	case checkItems:
		if !hasOnlyItems(t.x.object, t.y.at(0), false) {
			return 0
		} else if !t.y.counts() {
			return 1
		}
	case setItem:
		list, ok := t.x.object.(*lua.LTable)
		if !ok || !table.CanStretch(list) || t.y != nil && (!t.y.counts() || t.y.first > float64(table.Len(list)+1)) {
			return 0
		}
	default:
		t.calculate(turns)
	}
	return turns
}

// index counts in steps of x, while that is within the limit y.
func (t *term) index(before float64, turns int) int {
	step, limit := t.x.first, t.y.first
	if t.x.isWhole && isSmallInteger(before) {
		t.setLine(before+step, step)
		for turns > 0 && !interp.Repeats(before+float64(turns)*step, limit, step) {
			turns--
		}
		return turns
	}
	for i, out := 0, t.output(turns); i < turns; i++ {
		if before += step; !interp.Repeats(before, limit, step) {
			return i
		}
		out[i] = before
	}
	return turns
}

func (t *test) holdsAt(turn int) bool {
	return related(t.x.at(turn), t.y.at(turn), t.relations) == bit(t.holds)
}

func (t *test) holdsFor(turns int) int {
	if t.x.form == asLine && t.y.form == asLine && (t.relations != equal || t.holds) && t.holdsAt(0) { // lines cross only once
		for !t.holdsAt(turns - 1) {
			turns--
		}
		return turns
	}
	x, y, relations, want := t.x.all(turns), t.y.all(turns)[:turns], t.relations, bit(t.holds)
	for i := range x[:turns] {
		if related(x[i], y[i], relations) != want {
			return i
		}
	}
	return turns
}

func (t *term) choose(turns int) {
	if t.relations == equal && t.x.form == asBytes && t.y.form == asBytes && t.ifNot.isFixedByte() && t.ifSo.isFixedByte() {
		out, choices := t.outputBytes(turns), [2]byte{byte(t.ifNot.first), byte(t.ifSo.first)}
		x, y := t.x.bytes[:len(out)], t.y.bytes[:len(out)]
		for i := range out {
			out[i] = choices[bit(x[i] == y[i])&1]
		}
		return
	}
	out := t.output(turns)
	x, y, relations := t.x.all(turns)[:len(out)], t.y.all(turns)[:len(out)], t.relations
	if choices := [2]float64{t.ifNot.first, t.ifSo.first}; t.ifNot.isFixed() && t.ifSo.isFixed() && relations == equal {
		for i := range out {
			out[i] = choices[bit(x[i] == y[i])&1]
		}
		return
	}
	ifNot, ifSo := t.ifNot.all(turns)[:len(out)], t.ifSo.all(turns)[:len(out)]
	for i := range out {
		out[i] = library.Choose(related(x[i], y[i], relations) != 0, ifSo[i], ifNot[i])
	}
}

func (t *term) bytesOf(s string, turns int) int {
	out := t.outputBytes(turns)
	if t.y.counts() {
		return copy(out, s[min(int(t.y.first)-1, len(s)):])
	}
	for i, index := range t.y.all(turns)[:len(out)] {
		at := offsetIn(s, index)
		if uint(at) >= uint(len(s)) {
			return i
		}
		out[i] = s[at]
	}
	return turns
}

// characters ends where the iterator would skip a byte.
func (t *term) characters(turns int) int {
	c := library.CharactersOf(t.x.object)
	if c == nil || c.Results != int(t.bits) {
		return 0
	}
	turns = t.bytesOf(c.Subject, turns)
	for i, single := 0, c.Bytes; i < turns && !c.Any; i++ {
		if !single[t.bytes[i]] {
			return i
		}
	}
	return turns
}

// items ends at an item that is not of the kind that is wanted.
func (t *term) items(turns int) int {
	list, ok := t.x.object.(*lua.LTable)
	if !ok {
		return 0
	}
	items := layout.OfTable(list).Array
	if t.links != nil { // the item that the turn before stores
		if !t.y.counts() || item(list, t.y.first) == nil || t.convert(items[int(t.y.first)-1:][:1], 0) == 0 {
			return 0
		}
		t.recur(t.numbers[0], turns)
		return turns
	} else if t.y.counts() {
		items = items[min(int(t.y.first)-1, len(items)):]
		return t.convert(items[:min(turns, len(items))], 0)
	}
	for i, key := range t.y.all(turns) {
		if item(list, key) == nil || t.convert(items[int(key)-1:][:1], i) == 0 {
			return i
		}
	}
	return turns
}

func (t *term) convert(items []lua.LValue, turn int) (count int) {
	switch t.does {
	case getNumber:
		out := t.output(turn + len(items))[turn:][:len(items)]
		for i, v := range items {
			x, ok := v.(lua.LNumber)
			if !ok {
				return i
			}
			out[i] = float64(x)
		}
	case getChar:
		out := t.outputBytes(turn + len(items))[turn:][:len(items)]
		for i, v := range items {
			s, ok := v.(lua.LString)
			if !ok || len(s) != 1 {
				return i
			}
			out[i] = s[0]
		}
	default:
		if i := slices.IndexFunc(items, table.IsNil); i >= 0 {
			return i
		}
	}
	return len(items)
}
