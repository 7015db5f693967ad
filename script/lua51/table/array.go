package table

import (
	"math/bits"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// Parts smaller than this are not worth rearranging.
const smallPart = 64

// setInArray stores value if the key i belongs in the array.
func setInArray(t *layout.Table, i int, value lua.LValue) bool {
	n := len(t.Array)
	switch {
	case uint(i-1) < uint(n):
		t.Array[i-1] = value
	case i != n+1:
		return false
	case IsNil(value):
	case n == cap(t.Array) && !growArray(t):
		return false
	default:
		t.Array = append(t.Array, value)
		if mayReach(t) {
			takeFromHash(t, i)
			absorbFollowers(t)
		}
	}
	return true
}

// mayReach is false if the hash part has no keys from 1 up. That spares a list with an item 0 the hashing.
func mayReach(t *layout.Table) bool {
	if len(t.Keys) != 1 {
		return len(t.Keys) > 0 && t.Dict != nil
	}
	key, _ := t.Keys[0].(lua.LNumber)
	return key >= 1
}

// CanPush reports whether Push does what an assignment to key would.
func CanPush(list *lua.LTable, key float64) bool {
	t := layout.OfTable(list)
	return key == float64(len(t.Array)+1) && len(t.Array) < cap(t.Array) && IsNil(t.Metatable) && !mayReach(t)
}

// CanStretch reports whether assignments to the keys after the array would only make it longer.
func CanStretch(list *lua.LTable) bool {
	return IsNil(list.Metatable) && !mayReach(layout.OfTable(list))
}

// Stretch returns the places of count keys after offset, which must be within the array. The caller fills them all, with no nil.
func Stretch(list *lua.LTable, offset, count int) []lua.LValue {
	t := layout.OfTable(list)
	if more := offset + count - len(t.Array); more > 0 {
		t.Array = slices.Grow(t.Array, more)[:offset+count]
	}
	return t.Array[offset:][:count]
}

// Push appends a value that is not nil.
func Push(list *lua.LTable, value lua.LValue) {
	t := layout.OfTable(list)
	t.Array = t.Array[:len(t.Array)+1]
	t.Array[len(t.Array)-1] = value
}

// growArray makes room for one more item, unless the array is nearly empty, as
// a queue's becomes; then it moves the items to the hash part instead.
func growArray(t *layout.Table) bool {
	n := len(t.Array)
	if n >= 16*smallPart && IsNil(t.Array[0]) && countItems(t.Array) < n/16 {
		array := t.Array
		t.Array = nil
		for i, value := range array {
			if !IsNil(value) {
				key := lua.LValue(lua.LNumber(i + 1))
				store(t, &t.Dict, key, key, value)
			}
		}
		return false
	}
	t.Array = slices.Grow(t.Array, max(4, n))
	return true
}

func countItems(array []lua.LValue) (n int) {
	for _, value := range array {
		if !IsNil(value) {
			n++
		}
	}
	return n
}

// absorbFollowers extends the array by the keys that continue it.
func absorbFollowers(t *layout.Table) {
	for len(t.Dict) > 0 {
		value := takeFromHash(t, len(t.Array)+1)
		if IsNil(value) {
			return
		}
		t.Array = append(t.Array, value)
	}
	if len(t.StrDict) == 0 {
		t.Dict, t.Keys, t.K2I = nil, nil, nil
	}
}

// takeFromHash removes every trace of the key i from the hash part, and returns its value.
func takeFromHash(t *layout.Table, i int) lua.LValue {
	place, known := placeOf(t, lua.LNumber(i))
	if !known {
		return lua.LNil
	}
	key := t.Keys[place]
	value := orNil(t.Dict[key])
	delete(t.Dict, key)
	forget(t, place)
	return value
}

// Extend makes the array reach the key n, and returns it.
func Extend(t *lua.LTable, n int) []lua.LValue { return extend(layout.OfTable(t), n) }

// SetItems stores items under the keys after offset.
func SetItems(list *lua.LTable, offset int, items []lua.LValue) {
	if t := layout.OfTable(list); t.Dict == nil && offset == len(t.Array) {
		t.Array = append(t.Array, items...)
	} else {
		copy(extend(t, offset+len(items))[offset:], items)
	}
}

func extend(t *layout.Table, n int) []lua.LValue {
	t.Array = slices.Grow(t.Array, max(0, n-len(t.Array)))
	for len(t.Array) < n {
		value := lua.LNil
		if t.Dict != nil {
			value = takeFromHash(t, len(t.Array)+1)
		}
		t.Array = append(t.Array, value)
	}
	absorbFollowers(t)
	return t.Array
}

// adoptDenseKeys moves integer keys into the array once they would fill a
// quarter of it, as when a list is filled from 2 or out of order. It looks only
// when the list of keys is about to grow, which spreads the cost.
func adoptDenseKeys(t *layout.Table) {
	if len(t.Keys) != cap(t.Keys) || len(t.Dict) < smallPart || len(t.Array) > 16*len(t.Dict) {
		return
	}
	var counts, highest [bits.UintSize]int // by the key's length in bits
	for key := range t.Dict {
		if k, ok := key.(lua.LNumber); ok && k >= 1 && k < 1<<31 && lua.LNumber(int(k)) == k {
			size := bits.Len(uint(k))
			counts[size]++
			highest[size] = max(highest[size], int(k))
		}
	}
	items, reach := countItems(t.Array), 0
	for size, count := range counts {
		if items += count; count > 0 && items > highest[size]/4 {
			reach = highest[size]
		}
	}
	extend(t, reach)
}
