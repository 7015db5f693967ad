package library

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/table"
)

func sortTable(t *interp.Thread) int {
	target, less := t.CheckTable(1), t.Less
	if t.Given(2) {
		order := lua.LValue(t.CheckFunction(2))
		less = func(a, b lua.LValue) bool { return interp.Truth(t.Apply(order, a, b)) }
	} else if list := table.List(target); sortNumbers(t, list) || sortStrings(list) {
		return 0
	}
	items := slices.Clone(table.List(target)) // the order may change the table, or fail half way
	for i, item := range items {
		if n, ok := item.(lua.LNumber); ok { // side by side in memory, they are read faster
			items[i] = t.Number(float64(n))
		}
	}
	mergeSort(items, make([]lua.LValue, len(items)/2), less)
	copy(table.Extend(target, len(items)), items)
	return 0
}

func sortNumbers(t *interp.Thread, list []lua.LValue) bool {
	if slices.ContainsFunc(list, func(v lua.LValue) bool { return v.Type() != lua.LTNumber }) {
		return false
	}
	numbers := make([]float64, len(list))
	for i, v := range list {
		numbers[i] = float64(v.(lua.LNumber))
	}
	slices.Sort(numbers)
	for i, f := range numbers {
		list[i] = t.Number(f)
	}
	return true
}

func sortStrings(list []lua.LValue) bool {
	if slices.ContainsFunc(list, func(v lua.LValue) bool { return v.Type() != lua.LTString }) {
		return false
	}
	slices.SortFunc(list, func(a, b lua.LValue) int {
		return strings.Compare(string(a.(lua.LString)), string(b.(lua.LString)))
	})
	return true
}

// mergeSort is stable, so that ties never depend on the Go version, and it makes
// fewer of the costly calls into Lua than a quicksort. spare holds half of items.
func mergeSort(items, spare []lua.LValue, less func(a, b lua.LValue) bool) {
	if len(items) < 2 {
		return
	}
	left, right := items[:len(items)/2], items[len(items)/2:]
	mergeSort(left, spare, less)
	mergeSort(right, spare, less)
	left = spare[:copy(spare, left)]
	for len(left) > 0 && len(right) > 0 {
		if less(right[0], left[0]) {
			items[0], right = right[0], right[1:]
		} else {
			items[0], left = left[0], left[1:]
		}
		items = items[1:]
	}
	copy(items, left)
}
