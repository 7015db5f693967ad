package recordlib

import (
	"bytes"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/lua51"
)

// A side is one input of a walk over groups.
type side struct {
	*records.Groups
	live    bool // it is at a key
	current bool // that key is the walk's
}

// A walk yields each key of its sides with an iterator over each side's values.
type walk struct {
	m     *module
	sides []side
	turn  int // counts the keys, to tell an iterator that its key has passed

	callByHand lua.LGFunction
	byHand     bool // the running step was not asked for by a for loop
}

func (m *module) groups(L *lua.LState) int {
	return m.walk(L, m.inKeyOrder(L.Get(1), L.Get(2)))
}

func (m *module) join(L *lua.LState) int {
	L.CheckAny(2)
	sources := make([]records.Source, L.GetTop())
	for i := range sources {
		sources[i] = m.inKeyOrder(L.Get(i+1), lua.LNil)
	}
	return m.walk(L, sources...)
}

func (m *module) walk(L *lua.LState, sources ...records.Source) int {
	w := &walk{m: m}
	for _, src := range sources {
		w.sides = append(w.sides, side{Groups: records.NewGroups(src), current: true})
	}
	return push(L, L.NewFunction(w.next))
}

func (w *walk) next(L *lua.LState) int {
	w.m.L = L
	w.turn++
	var least *side
	for i := range w.sides {
		s := &w.sides[i]
		if s.current {
			if _, s.live = s.NextKey(); !s.live {
				check(L, s.Err())
			}
		}
		if s.live && (least == nil || bytes.Compare(s.Key(), least.Key()) < 0) {
			least = s
		}
	}
	if least == nil {
		return push(L, lua.LNil)
	}
	L.Push(Decode(L, least.Key()))
	for i := range w.sides {
		s := &w.sides[i]
		s.current = s == least || s.live && bytes.Equal(s.Key(), least.Key())
		L.Push(w.values(L, s))
	}
	return 1 + len(w.sides)
}

// values returns the iterator over one side's values for the current key.
func (w *walk) values(L *lua.LState, s *side) lua.LValue {
	turn, ended := w.turn, false
	iterator := lua51.NewIterator(L, func(L *lua.LState) (_, _ lua.LValue) {
		w.m.L = L
		byHand := w.byHand
		w.byHand = false
		if turn != w.turn || ended && !byHand { // a second loop would silently see nothing
			fail(L, "the values of a key can be read once, before the next key; to use them again, put them in a list")
		}
		if s.current {
			if value, ok := s.NextValue(); ok && len(value) == 0 {
				return lua.LString(""), nil // nil would end the loop
			} else if ok {
				return Decode(L, value), nil
			}
			check(L, s.Err())
		}
		ended = true
		return lua.LNil, nil
	})
	if w.callByHand == nil {
		step := iterator.GFunction // the same for every iterator; a for loop does not use it
		w.callByHand = func(L *lua.LState) int {
			w.byHand = true
			return step(L)
		}
	}
	iterator.GFunction = w.callByHand
	return iterator
}
