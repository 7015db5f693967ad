package specialise

import (
	lua "github.com/yuin/gopher-lua"
)

// step does to terms what an op does to values, if it has one way on within the loop. It returns the next op, or nil.
func (k *walker) step(o *op, w *way) *op {
	switch o.does {
	case load:
		k.setR(w, o.a, k.constant(o.value))
	case move:
		k.setR(w, o.a, k.r(w, o.b))
	case moveNumber:
		w.setN(o.a, w.n(o.b))
	case box, boxChar:
		k.setR(w, o.a, k.of(o.does, w.n(o.b), nil))
	case unbox:
		w.setN(o.a, w.guard(k.unbox(k.r(w, o.a))))
	case unboxChar:
		w.setN(o.a, w.guard(k.unboxChar(k.r(w, o.a))))
	case checkText, checkTable, checkSame:
		if v := k.r(w, o.a); o.does != checkText || v.does != boxChar && v.does != slice {
			w.guard(k.make(formula{does: o.does, x: v, value: o.value}))
		}
	case checkCharacters: // nextChar's term does it
	case checkTop:
		if w.top != o.a {
			return o.other
		}
	case verify:
		w.guard(k.make(formula{does: verify, x: w.frame.closure, code: o.state.code}))
	case again:
		if w.frame.depth > 0 {
			return nil
		}
		w.require(k.of(ifSame, k.r(w, o.a), w.frame.closure), equal, k.number(1), true)
		w.count(place{kind: inTailCalls})
	case add, subtract, multiply, divide, modulo, minimum, maximum:
		w.setN(o.a, k.of(o.does, w.n(o.b), w.n(o.c)))
	case negate, floor, absolute, squareRoot:
		w.setN(o.a, k.of(o.does, w.n(o.b), w.n(o.b)))
	case applyUnary, applyBinary:
		y := [...]*term{w.n(o.b), w.n(o.c)}[bit(o.does == applyBinary)]
		result := k.make(formula{does: o.does, x: w.n(o.b), y: y, value: lua.LString(o.name)})
		if result.apply = o.binary; o.does == applyUnary {
			unary := o.unary
			result.apply = func(x, _ float64) float64 { return unary(x) }
		}
		w.setN(o.a, result)
	case choose:
		k.choose(o, w)
	case forLoop:
		return k.forLoop(o, w)
	default:
		return k.access(o, w)
	}
	return o.next
}

func (k *walker) choose(o *op, w *way) {
	on := test{x: w.n(o.b), y: w.n(o.c), relations: o.d}
	w.setN(literal, k.number(negativeZero))
	first, second := w.n(o.sums[0].place), w.n(o.sums[1].place)
	if ifNot, ifSo := k.number(o.sums[0].k), k.number(o.sums[1].k); first == second {
		w.setN(o.a, k.add(first, k.pick(choose, on, ifNot, ifSo)))
	} else {
		w.setN(o.a, k.pick(choose, on, k.add(first, ifNot), k.add(second, ifSo)))
	}
}

// forLoop takes only the loop's own, which each turn runs once.
func (k *walker) forLoop(o *op, w *way) *op {
	if w.frame.depth > 0 || o.pc-1 != k.head.pc || k.head.slots[o.a].kind != numeric || w.n(o.a).does != startNumber {
		return nil
	}
	index := w.guard(k.make(formula{does: forLoop, x: w.n(o.c), y: w.n(o.b), place: w.register(o.a)}))
	w.setN(o.a, index)
	w.setN(o.a+3, index)
	return o.other
}

// access is step for strings, tables, iterators and variables outside the frame.
func (k *walker) access(o *op, w *way) *op {
	upvalue := place{kind: inUpvalue, owner: w.frame.closure, index: o.b}
	globals := k.of(environment, w.frame.closure, nil)
	switch o.does {
	case length:
		w.setN(o.a, k.lengthOf(k.r(w, o.b), w))
	case byteAt:
		if w.n(o.c) != w.n(o.d) {
			w.require(w.n(o.c), equal, w.n(o.d), true)
		}
		if s := k.r(w, o.b); s.does == boxChar && w.n(o.c) == k.number(1) {
			w.setN(o.a, s.x)
		} else if s.does == slice && w.n(o.c).isPosition() {
			w.setN(o.a, w.guard(k.of(byteAt, s.x, k.add(s.y, w.n(o.c)))))
		} else {
			w.setN(o.a, w.guard(k.of(byteAt, s, w.n(o.c))))
		}
	case slice:
		return k.peel(o, w)
	case nextChar:
		iterator := k.r(w, o.b)
		position := w.count(place{kind: inIterator, owner: iterator})
		w.setN(o.c, position)
		w.setN(o.a, w.guard(k.make(formula{does: nextChar, x: iterator, y: position, bits: uint64(o.d)})))
		return o.other
	case checkItems:
		w.guard(k.of(checkItems, k.r(w, o.b), w.n(o.a)))
	case nextItem:
		index := k.add(w.n(o.a), k.number(1))
		w.setN(o.a, index)
		w.setN(o.a+1, index)
		k.setR(w, o.a+2, w.guard(w.item(k.r(w, o.b), index)))
		return o.other
	case getItem:
		k.setR(w, o.a, w.guard(w.item(k.r(w, o.b), w.n(o.c))))
	case getNumber:
		w.setN(o.a, w.guard(k.unbox(w.item(k.r(w, o.b), w.n(o.c)))))
	case setItem:
		return k.store(o, w, w.n(o.b))
	case appendTo:
		return k.store(o, w, nil)
	case getUpvalue:
		k.setR(w, o.a, w.get(upvalue))
	case setUpvalue:
		w.values[upvalue] = k.r(w, o.a)
	case getGlobal:
		k.setR(w, o.a, w.get(w.field(globals, k.constant(lua.LString(o.name)))))
	case getField:
		k.setR(w, o.a, w.get(w.field(k.r(w, o.b), k.constant(lua.LString(o.name)))))
	case get:
		k.setR(w, o.a, w.guard(k.of(get, k.r(w, o.b), k.r(w, o.c))))
	case setGlobal:
		w.values[w.field(globals, k.constant(o.value))] = k.r(w, o.a)
	case set:
		w.values[w.field(k.r(w, o.a), k.r(w, o.b))] = k.r(w, o.c)
	default:
		return nil
	}
	return o.next
}

func (k *walker) lengthOf(v *term, w *way) *term {
	switch v.does {
	case boxChar:
		return k.number(1)
	case slice:
		return k.of(subtract, k.lengthOf(v.x, w), v.y)
	}
	return w.guard(k.unbox(w.get(place{kind: inLength, owner: v})))
}

// field takes only a key that is written in the code.
func (w *way) field(owner, key *term) place {
	at := place{kind: inField, owner: owner, key: key.value}
	if key.does == boxChar && key.x.does == moveNumber {
		at.key = key.valueAt(nil, 0)
	} else if key.does != load {
		w.guard(w.impossible())
	}
	w.guard(w.make(formula{does: getField, place: at}))
	return at
}

// item is what a list held before the turn, or else just what the turn has put there.
func (w *way) item(list, key *term) *term {
	if stored := w.values[place{kind: inStoredValue, owner: list}]; stored == nil {
		return w.of(getItem, list, key)
	} else if w.values[place{kind: inStoredKey, owner: list}] == w.box(key) {
		return stored
	}
	return w.impossible()
}

// store notes the turn's only assignment to an item of a list. Without a key, it appends.
func (k *walker) store(o *op, w *way, key *term) *op {
	list := k.r(w, o.a)
	size, stored := place{kind: inLength, owner: list}, place{kind: inStoredValue, owner: list}
	if w.values[stored] != nil {
		return nil
	}
	if w.values[stored] = k.r(w, o.c); key == nil || key == k.add(k.unbox(k.start(size)), k.number(1)) {
		w.count(size)
	} else {
		w.values[place{kind: inStoredKey, owner: list}] = k.box(key)
	}
	return o.next
}
