package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/table"
)

var tableFunctions = []function{
	{"concat", concat},
	{"foreach", forEach},
	{"foreachi", forEachItem},
	{"getn", func(t *interp.Thread) int { return t.Push(t.Int(table.Len(t.CheckTable(1)))) }},
	{"insert", insert},
	{"maxn", highestKey},
	{"remove", remove},
	{"sort", sortTable},
}

func concat(t *interp.Thread) int {
	separator, source := t.OptString(2, ""), t.CheckTable(1)
	parts := table.List(source)
	first, last := t.OptInt(3, 1), t.OptInt(4, len(parts))
	if first >= 1 && first <= last && last <= len(parts) {
		parts = parts[first-1 : last]
	} else {
		parts = nil
		for i := first; i <= last; i++ {
			if parts = append(parts, table.GetInt(source, i)); table.IsNil(parts[i-first]) {
				break
			}
		}
	}
	joined, bad := t.Join(parts, separator)
	if joined == nil {
		t.Fail("invalid value (%s) at index %d in table for 'concat'", parts[bad].Type(), first+bad)
	}
	return t.Push(joined)
}

func forEach(t *interp.Thread) int {
	source, visit := t.CheckTable(1), t.CheckFunction(2)
	for key, value := entryAfter(t, source, lua.LNil); value != nil; key, value = entryAfter(t, source, key) {
		if result := t.Apply(visit, key, value); !table.IsNil(result) {
			return t.Push(result)
		}
	}
	return 0
}

func forEachItem(t *interp.Thread) int {
	source, visit := t.CheckTable(1), t.CheckFunction(2)
	for i := range table.Len(source) {
		if result := t.Apply(visit, t.Int(i+1), table.GetInt(source, i+1)); !table.IsNil(result) {
			return t.Push(result)
		}
	}
	return 0
}

func highestKey(t *interp.Thread) int {
	source, highest := t.CheckTable(1), lua.LNumber(0)
	for key, value := entryAfter(t, source, lua.LNil); value != nil; key, value = entryAfter(t, source, key) {
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return t.Push(highest)
}

func insert(t *interp.Thread) int {
	target, count := t.CheckTable(1), len(t.Args())
	end := table.Len(target) + 1
	position := end
	if count == 3 {
		position = t.CheckInt(2)
	} else if count != 2 {
		t.Fail("wrong number of arguments to 'insert'")
	}
	if position < end {
		list, from := table.Extend(target, end), max(position, 1)
		copy(list[from:end], list[from-1:])
	}
	if position < -interp.MaxValues {
		t.ArgError(2, "position out of bounds")
	}
	for i := 1; i > position; i-- {
		table.SetInt(target, i, table.GetInt(target, i-1))
	}
	table.SetInt(target, position, t.Arg(count))
	return 0
}

func remove(t *interp.Thread) int {
	list := table.List(t.CheckTable(1))
	position := t.OptInt(2, len(list))
	if position < 1 || position > len(list) {
		return 0
	}
	removed := list[position-1]
	copy(list[position-1:], list[position:])
	list[len(list)-1] = lua.LNil
	return t.Push(removed)
}
