package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/library"
)

// place is anything that a loop can read or change.
type place struct {
	kind         placeKind
	depth, index uint8 // of a call within the turn; of a register, a number or an upvalue
	owner        *term
	key          lua.LValue
}

type placeKind uint8

const (
	inRegister placeKind = iota
	inNumber
	inTailCalls // the frame's count of them
	inUpvalue
	inField
	inIterator // how far it has come
	inUnpeeled // a register's string before the batch
	inPeeled   // how many bytes of that are gone
	// The rest belong to a list.
	inLength
	inItems
	inStoredKey
	inStoredValue
)

// formula says what a number or a value is in any turn of a loop, from what was there before the turn.
type formula struct {
	does action
	test
	ifNot, ifSo *term
	place       place
	value       lua.LValue
	bits        uint64 // of a constant number
	code        *code
}

// test is whether x and y have one of the relations. A formula that tests nothing has its operands here.
type test struct {
	x, y      *term
	relations uint8
	holds     bool
}

// term is a formula, with what a batch has made of it.
type term struct {
	column
	isDirect bool       // it starts as a register or an unboxed number, just as that is
	object   lua.LValue // if it is a value that does not vary
	formula
	apply  func(x, y float64) float64 // if it is arithmetic
	bound  float64                    // of an integer that is made of constants, or else infinite
	varies bool                       // from turn to turn

	// Of a number that is carried from turn to turn: what each adds to it, or else how each makes the next.
	increase             *term
	mustBeWhole, tallies bool
	links                []link
	isLink               bool

	// Of a look-up by character, and of a term that examines what it finds.
	codes  *term
	byCode column
}

// terms makes each formula's term once.
type terms map[formula]*term

func (ts terms) make(f formula) *term {
	t := ts[f]
	if t == nil {
		t = &term{formula: f, apply: arithmetic[f.does], bound: math.Inf(1)}
		switch f.does {
		case moveNumber:
			if t.setLine(math.Float64frombits(f.bits), 0); t.first == math.Floor(t.first) {
				t.bound = math.Abs(t.first)
			}
		case load:
			t.object = f.value
		case add:
			t.bound = f.x.bound + f.y.bound
		case negate:
			t.bound = f.x.bound
		case choose:
			t.bound = max(f.ifNot.bound, f.ifSo.bound)
		}
		ts[f] = t
	}
	return t
}

func (ts terms) of(does action, x, y *term) *term {
	return ts.make(formula{does: does, x: x, y: y})
}

// impossible stands for what no batch can compute.
func (ts terms) impossible() *term { return ts.make(formula{does: untranslated}) }

func (ts terms) number(k float64) *term {
	return ts.make(formula{does: moveNumber, bits: math.Float64bits(k)})
}

func (ts terms) constant(v lua.LValue) *term {
	if k, ok := v.(lua.LNumber); ok {
		return ts.box(ts.number(float64(k)))
	} else if s, ok := v.(lua.LString); ok && len(s) == 1 {
		return ts.boxChar(ts.number(float64(s[0])))
	}
	return ts.make(formula{does: load, value: v})
}

func (ts terms) start(at place) *term  { return ts.make(formula{does: startValue, place: at}) }
func (ts terms) box(x *term) *term     { return ts.of(box, x, nil) }
func (ts terms) boxChar(x *term) *term { return ts.of(boxChar, x, nil) }

func (ts terms) add(x, y *term) *term {
	if nothing := ts.number(negativeZero); y == nothing {
		return x
	} else if x == nothing {
		return y
	}
	return ts.of(add, x, y)
}

// pick is choose for numbers, and either for values.
func (ts terms) pick(does action, on test, ifNot, ifSo *term) *term {
	if ifNot == ifSo {
		return ifSo
	}
	return ts.make(formula{does: does, test: on, ifNot: ifNot, ifSo: ifSo})
}

// unbox returns the number that a value is. The term ends a batch where the value is none.
func (ts terms) unbox(v *term) *term {
	switch v.does {
	case box:
		return v.x
	case either:
		return ts.pick(choose, v.test, ts.unbox(v.ifNot), ts.unbox(v.ifSo))
	case startValue:
		return ts.make(formula{does: startNumber, place: v.place})
	case get:
		return ts.of(unbox, v, nil)
	case getItem:
		return ts.of(getNumber, v.x, v.y)
	}
	return ts.impossible()
}

// unboxChar is the like for the code of a string of one byte.
func (ts terms) unboxChar(v *term) *term {
	switch v.does {
	case boxChar:
		return v.x
	case either:
		return ts.pick(choose, v.test, ts.unboxChar(v.ifNot), ts.unboxChar(v.ifSo))
	case startValue, get:
		return ts.of(unboxChar, v, nil)
	case getItem:
		return ts.of(getChar, v.x, v.y)
	}
	return ts.impossible()
}

// is reports whether a value comes from box, or from boxChar, whichever way a turn goes.
func (t *term) is(form action) bool {
	return t.does == form || t.does == either && t.ifNot.is(form) && t.ifSo.is(form)
}

// isPlain reports whether a value is surely a number or a character.
func (t *term) isPlain() bool { return t.is(box) || t.is(boxChar) }

// valueAt returns a value in one turn of the batch that has just run.
func (t *term) valueAt(v *site, turn int) lua.LValue {
	switch t.does {
	case box:
		return v.t.Number(t.x.at(turn))
	case boxChar:
		return library.Chars[byte(t.x.at(turn))]
	case slice:
		return t.restAt(v, turn)
	case getItem:
		return *item(t.x.object, t.y.at(turn))
	case get:
		return plainGet(t.x.object, t.y.valueAt(v, turn))
	case either:
		return [...]*term{t.ifNot, t.ifSo}[related(t.x.at(turn), t.y.at(turn), t.relations)].valueAt(v, turn)
	}
	return t.object
}
