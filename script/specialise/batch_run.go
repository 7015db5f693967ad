package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// site is a frame at the head of a loop.
type site struct {
	view
	head *state
}

// batch is the plan for one loop.
type batch struct {
	fixed, passes  []*term // computed once; for each turn
	changes        []change
	stores         []store
	mayHaveAliases bool
	distinct       [][2]place
	fewTurns       int         // for which it does not pay
	inUse          registerSet // captured registers that no callee may change
}

// change is what a place holds after a turn: a value, or else a number.
type change struct {
	place
	value, number *term
	isSum         bool // number is what it held before the turn
	isDirect      bool // it is only among the unboxed numbers
}

// store puts a number or a character into a list: at a key, or else at the end in the turns where kept is 1.
type store struct {
	list, key, codes, kept *term
	isChar                 bool
	chosen                 column
}

// run does up to so many whole turns, and returns how many.
func (b *batch) run(v *site, turns int) int {
	for _, t := range b.fixed {
		if t.does == startValue && t.isDirect {
			t.object = v.registers[t.place.index]
		} else if t.isDirect {
			t.setLine(v.numbers[t.place.index], 0)
		} else if !t.fix(v) {
			return 0
		}
	}
	if b.mayHaveAliases && b.hasAliases(v) {
		return 0
	}
	for i := 0; i < len(b.passes) && turns > 0; i++ {
		turns = b.passes[i].pass(v, turns)
	}
	if turns > 0 {
		for i := range b.changes {
			if c := &b.changes[i]; c.isDirect {
				v.numbers[c.index] = c.number.at(turns - 1 + int(bit(c.isSum)))
			} else {
				c.commit(v, turns)
			}
		}
		for i := range b.stores {
			b.stores[i].commit(v, turns)
		}
	}
	return turns
}

func (at *place) upvalue() *lua.Upvalue { return at.owner.object.(*lua.LFunction).Upvalues[at.index] }

// value returns what a place holds, or Go's nil if only the VM can say.
func (at *place) value(v *site) lua.LValue {
	switch at.kind {
	case inRegister, inUnpeeled:
		return v.valueOf(v.head, int(at.index))
	case inUpvalue:
		return at.upvalue().Value()
	}
	if owner, ok := at.owner.object.(*lua.LTable); ok && at.kind == inField {
		if value := table.Get(owner, at.key); !table.IsNil(value) {
			return value
		}
	}
	return nil
}

func (at *place) number(v *site) (x float64, ok bool) {
	switch at.kind {
	case inPeeled:
		return 0, true
	case inTailCalls:
		return float64(v.frame.TailCall), true
	case inIterator:
		if c := library.CharactersOf(at.owner.object); c != nil {
			return float64(c.At), true
		}
	case inLength:
		if s, ok := at.owner.object.(lua.LString); ok {
			return float64(len(s)), true
		} else if list, ok := at.owner.object.(*lua.LTable); ok {
			return float64(table.Len(list)), true
		}
	}
	boxed, ok := at.value(v).(lua.LNumber)
	return float64(boxed), ok
}

func (c *change) commit(v *site, turns int) {
	var x float64
	if c.number != nil {
		x = c.number.at(turns - 1 + int(bit(c.isSum)))
	}
	switch c.kind {
	case inRegister:
		known := &v.head.slots[c.index]
		if v.numbers[c.index] = x; known.kind == char && !known.stale {
			v.registers[c.index] = library.Chars[byte(x)]
		} else if !known.stale {
			v.registers[c.index] = c.boxed(v, x, turns)
		}
	case inUpvalue:
		c.upvalue().SetValue(c.boxed(v, x, turns))
	case inField:
		v.t.RawSet(c.owner.object.(*lua.LTable), c.key, c.boxed(v, x, turns))
	case inTailCalls:
		v.frame.TailCall = int(x)
	case inIterator:
		library.CharactersOf(c.owner.object).At = int(x)
	}
}

func (c *change) boxed(v *site, x float64, turns int) lua.LValue {
	if c.value != nil {
		return c.value.valueAt(v, turns-1)
	}
	return v.t.Number(x)
}

func (s *store) commit(v *site, turns int) {
	list := s.list.object.(*lua.LTable)
	offset, before, boxes := table.Len(list), roomIn(list), &library.Codes
	if s.key != nil {
		offset = int(s.key.at(0)) - 1
	}
	if s.isChar {
		boxes = &library.Chars
	}
	isEvery := s.key != nil || s.kept.isFixed() && s.kept.first == 1
	if isEvery && s.codes.form == asBytes {
		boxAll(table.Stretch(list, offset, turns), s.codes.bytes[:turns], boxes)
	} else {
		numbers := s.codes.all(turns)
		if !isEvery {
			numbers = keep(s.chosen.room(), numbers, s.kept.all(turns))
		}
		items := table.Stretch(list, offset, len(numbers))[:len(numbers)]
		for i, x := range numbers {
			if s.isChar {
				items[i] = boxes[byte(int(x))]
			} else if items[i] = interp.Small(x); items[i] == nil {
				items[i] = v.t.Number(x)
			}
		}
	}
	v.head.scratch.grown(list, before)
}

func boxAll[Text string | []byte](items []lua.LValue, codes Text, boxes *[256]lua.LValue) {
	codes = codes[:len(items)]
	for i := range items {
		items[i] = boxes[codes[i]]
	}
}

// keep returns the numbers for which kept is 1.
func keep(room *[maxTurns + 1]float64, numbers, kept []float64) []float64 {
	count := 0
	for i, x := range numbers {
		room[count] = x
		count += int(kept[i])
	}
	return room[:count]
}
