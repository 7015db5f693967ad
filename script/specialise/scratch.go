package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// A list that has only ever been in registers is garbage when the outermost call
// returns. The next call then gets it again, already grown and in the cache.
// Whatever could put a list anywhere else must first let go of them all: a store
// of a table, and any step that the VM or a Go function takes.

const (
	maxScratchLists = 256
	maxScratchItems = 1 << 18 // in them all, since they cannot be collected meanwhile
)

type scratch struct {
	made  []*lua.LTable
	items int           // that they have room for
	spare []*lua.LTable // with nothing left in them
	lent  bool          // some list is from spare
}

func isTable(v lua.LValue) bool {
	_, ok := v.(*lua.LTable)
	return ok
}

func (s *scratch) newTable(items, names int) *lua.LTable {
	if names > 0 || len(s.made) == maxScratchLists {
		return table.New(items, names)
	}
	var list *lua.LTable
	if last := len(s.spare) - 1; last >= 0 {
		list, s.spare[last], s.spare, s.lent = s.spare[last], nil, s.spare[:last], true
	} else {
		list = table.New(items, 0)
	}
	s.made = append(s.made, list)
	s.grown(list, 0)
	return list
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
	if isTable(value) {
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
	if len(s.made) > 0 {
		s.release()
	}
}

// release leaves the lists to the collector. One that may be kept must not keep an array that is far too large.
func (s *scratch) release() {
	for i := 0; i < len(s.made) && s.lent; i++ {
		if t, items := layout.OfTable(s.made[i]), used(s.made[i]); cap(items) > 2*len(items)+4 {
			t.Array = slices.Clone(items)[:len(t.Array)]
		}
	}
	s.reset()
}

// takeBack ends the outermost call.
func (s *scratch) takeBack(results []lua.LValue) {
	if slices.ContainsFunc(results, isTable) {
		s.release()
		return
	}
	for _, list := range slices.Backward(s.made) {
		items := used(list)
		clear(items)
		*layout.OfTable(list) = layout.Table{Metatable: lua.LNil, Array: items[:0], Keys: []lua.LValue{}}
		s.spare = append(s.spare, list)
	}
	s.reset()
}

func (s *scratch) reset() {
	clear(s.made)
	s.made, s.items, s.lent = s.made[:0], 0, false
}
