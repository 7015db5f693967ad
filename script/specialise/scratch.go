package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/pattern"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// A list that has only ever been in registers is garbage when the outermost call
// returns, and so is an iterator, or a closure with its upvalues. The next call then
// gets it again, already grown and in the cache. Whatever could put one anywhere else
// must first let go of them all: a store of a table or a function, the closing of any
// other upvalue, and any step that the VM or a Go function takes.

const (
	maxScratch      = 256     // of each kind
	maxScratchItems = 1 << 18 // in all the lists, since they cannot be collected meanwhile
)

type scratch struct {
	holdsAny  bool
	lists     pool[*lua.LTable]
	iterators pool[*lua.LFunction]
	closures  pool[*lua.LFunction]
	upvalues  pool[*layout.Upvalue]
	items     int // that the lists have room for
}

// pool has the values that this call has got, and then the spare ones.
type pool[T any] struct {
	all  []T
	used int
	lent int // of those, how many were spare
}

func (p *pool[T]) reuse() (spare T, ok bool) {
	if p.used == len(p.all) {
		return spare, false
	}
	p.used++
	p.lent = p.used
	return p.all[p.used-1], true
}

func (p *pool[T]) add(made T) T {
	if p.used < maxScratch {
		p.all, p.used = append(p.all, made), p.used+1
	}
	return made
}

func reuseOrMake[T any](p *pool[*T]) *T {
	if spare, ok := p.reuse(); ok {
		return spare
	}
	return p.add(new(T))
}

// takeBack returns those that are now spare again.
func (p *pool[T]) takeBack() (spare []T) {
	spare, p.used, p.lent = p.all[:p.used], 0, 0
	return spare
}

func (p *pool[T]) release() { *p = pool[T]{all: slices.Delete(p.all, 0, p.used)} }

func mayBeScratch(v lua.LValue) bool {
	switch v.(type) {
	case *lua.LTable, *lua.LFunction:
		return true
	}
	return false
}

func (s *scratch) newTable(items, names int) *lua.LTable {
	if names > 0 {
		return table.New(items, names)
	}
	list, ok := s.lists.reuse()
	if !ok {
		list = s.lists.add(table.New(items, 0))
	}
	s.holdsAny = true
	s.grown(list, 0)
	return list
}

func (s *scratch) newCharacters(t *interp.Thread, subject string, single *pattern.Single) *lua.LFunction {
	s.holdsAny = true
	iterator, ok := s.iterators.reuse()
	if !ok {
		return s.iterators.add(library.NewCharacters(t, subject, single))
	}
	c := library.CharactersOf(iterator)
	c.Single, c.Subject, c.At = single, subject, 0
	return iterator
}

func (s *scratch) newClosure(t *interp.Thread, f *layout.Frame) {
	s.holdsAny = true
	t.Enclose(f, reuseOrMake(&s.closures), func() *layout.Upvalue { return reuseOrMake(&s.upvalues) })
}

// hasAll reports whether no closure that may be kept can have any of a list of upvalues.
func (s *scratch) hasAll(open *layout.Upvalue) bool {
	for open != nil && slices.Contains(s.upvalues.all[:s.upvalues.used], open) {
		open = open.Next
	}
	return open == nil
}

func roomIn(list *lua.LTable) int {
	return cap(layout.OfTable(list).Array) + cap(layout.OfTable(list).Keys)
}

func (s *scratch) grown(list *lua.LTable, roomBefore int) {
	if s.items += roomIn(list) - roomBefore; s.items > maxScratchItems {
		s.release()
	}
}

func (s *scratch) setItem(list *lua.LTable, key int, value lua.LValue) {
	if mayBeScratch(value) {
		s.letGo()
	}
	before := roomIn(list)
	table.SetInt(list, key, value)
	s.grown(list, before)
}

func (s *scratch) appendBytes(target, subject lua.LValue, first, last float64) bool {
	list := target.(*lua.LTable)
	whole, ok := subject.(lua.LString)
	if !ok || len(whole) > maxScratchItems || !table.CanStretch(list) {
		return false
	}
	text, before := library.Slice(string(whole), number.Int(first), number.Int(last)), roomIn(list)
	boxAll(table.Stretch(list, 0, len(text)), text, &library.Codes)
	s.grown(list, before)
	return true
}

// used returns the part of a list's array that has ever held an item.
func used(list *lua.LTable) []lua.LValue {
	array := layout.OfTable(list).Array
	for len(array) < cap(array) && array[:len(array)+1][len(array)] != nil {
		array = array[:len(array)+1]
	}
	return array
}

func (s *scratch) letGo() {
	if s.holdsAny {
		s.release()
	}
}

// release leaves all to the collector. A list that may be kept must not keep an array that is far too large.
func (s *scratch) release() {
	for _, list := range s.lists.all[:s.lists.lent] {
		if t, items := layout.OfTable(list), used(list); cap(items) > 2*len(items)+4 {
			t.Array = slices.Clone(items)[:len(t.Array)]
		}
	}
	s.lists.release()
	s.iterators.release()
	s.closures.release()
	s.upvalues.release()
	s.holdsAny, s.items = false, 0
}

// takeBack ends the outermost call.
func (s *scratch) takeBack() {
	if s.holdsAny {
		s.empty()
	}
}

func (s *scratch) empty() {
	for _, list := range s.lists.takeBack() {
		t, items := layout.OfTable(list), used(list)
		clear(items)
		if t.Array = items[:0]; len(t.Keys) == 1 && t.K2I == nil { // usually an item 0
			clear(t.Dict)
			t.Keys = t.Keys[:0]
		} else if len(t.Keys) > 0 {
			t.Dict, t.StrDict, t.Keys, t.K2I = nil, nil, []lua.LValue{}, nil
		}
	}
	for _, iterator := range s.iterators.takeBack() {
		library.CharactersOf(iterator).Subject = ""
	}
	for _, closure := range s.closures.takeBack() {
		clear(closure.Upvalues)
	}
	for _, upvalue := range s.upvalues.takeBack() {
		upvalue.Value = nil
	}
	s.holdsAny, s.items = false, 0
}
