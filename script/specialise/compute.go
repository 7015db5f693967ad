package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// compute runs ops until it meets one that needs a Go call, and returns that. Making
// none itself, it keeps all it needs in machine registers.
// A case that breaks goes on with next.
func compute(o *op, r *registers, n *numbers, vm *interp.VM, closure *lua.LFunction) *op {
	_, _ = r[0], n[0] // check for nil only once
	for {
		n[literal] = o.k
		switch o.does {
		case load:
			r[o.a] = o.value
		case move:
			r[o.a] = r[o.b]
		case moveNumber:
			n[o.a] = n[o.b]
		case box:
			if !vm.CanBox() {
				return o
			}
			r[o.a] = vm.QuickNumber(n[o.b])
		case unboxChar:
			s, _ := r[o.a].(lua.LString)
			if len(s) != 1 {
				goto other
			}
			n[o.a] = float64(s[0])
		case boxChar:
			r[o.a] = library.Chars[byte(n[o.b])]
		case unbox:
			x, ok := r[o.a].(lua.LNumber)
			if !ok {
				goto other
			}
			n[o.a] = float64(x)
		case checkText:
			if _, ok := r[o.a].(lua.LString); !ok {
				goto other
			}
		case checkTable:
			if _, ok := r[o.a].(*lua.LTable); !ok {
				goto other
			}
		case checkSame:
			if layout.Identity(r[o.a]) != layout.Identity(o.value) {
				goto other
			}
		case add:
			n[o.a] = n[o.b] + n[o.c]
		case subtract:
			n[o.a] = n[o.b] - n[o.c]
		case multiply:
			n[o.a] = n[o.b] * n[o.c]
		case divide:
			n[o.a] = n[o.b] / n[o.c]
		case modulo:
			n[o.a] = number.Mod(n[o.b], n[o.c])
		case minimum:
			n[o.a] = library.Min(n[o.b], n[o.c])
		case maximum:
			n[o.a] = library.Max(n[o.b], n[o.c])
		case negate:
			n[o.a] = -n[o.b]
		case floor:
			n[o.a] = math.Floor(n[o.b])
		case absolute:
			n[o.a] = math.Abs(n[o.b])
		case squareRoot:
			n[o.a] = math.Sqrt(n[o.b])
		case length:
			if s, ok := r[o.b].(lua.LString); ok {
				n[o.a] = float64(len(s))
			} else if list, ok := r[o.b].(*lua.LTable); ok {
				n[o.a] = float64(table.Len(list))
			} else {
				goto other
			}
		case byteAt:
			s, _ := r[o.b].(lua.LString)
			at := offsetIn(string(s), n[o.c])
			if uint(at) >= uint(len(s)) || n[o.c] != n[o.d] {
				goto other
			}
			n[o.a] = float64(s[at])
		case ifEqual:
			if n[o.b] == n[o.c] {
				goto other
			}
		case ifLess:
			if n[o.b] < n[o.c] {
				goto other
			}
		case ifAtMost:
			if n[o.b] <= n[o.c] {
				goto other
			}
		case ifTrue:
			if interp.Truth(r[o.b]) {
				goto other
			}
		case choose:
			chosen := &o.sums[related(n[o.b], n[o.c], o.d)&1]
			n[literal] = negativeZero
			n[o.a] = n[chosen.place] + chosen.k
		case forLoop:
			if i := n[o.a] + n[o.c]; interp.Repeats(i, n[o.b], n[o.c]) {
				n[o.a], n[o.a+3] = i, i
				goto other
			}
		case startTurn:
			if o.loop.rest == 0 {
				return o
			}
			o.loop.rest--
		case nextItem:
			i := n[o.a] + 1
			v := item(r[o.b], i)
			if v == nil || table.IsNil(*v) {
				return o
			}
			n[o.a], n[o.a+1], r[o.a+2] = i, i, *v
			goto other
		case verify:
			if c := o.state.code; !c.upvaluesHold(closure) || !c.fieldsHold(vm, closure) {
				return o
			}
		case getUpvalue:
			r[o.a] = closure.Upvalues[o.b].Value()
		case getItem:
			v := item(r[o.b], n[o.c])
			if v == nil || table.IsNil(*v) {
				return o
			}
			r[o.a] = *v
		case getNumber:
			v := item(r[o.b], n[o.c])
			if v == nil {
				return o
			}
			x, ok := (*v).(lua.LNumber)
			if !ok {
				goto other
			}
			n[o.a] = float64(x)
		case setItem:
			if mayBeScratch(r[o.c]) {
				return o
			} else if v := item(r[o.a], n[o.b]); v != nil && !table.IsNil(*v) {
				*v = r[o.c]
			} else if list, ok := r[o.a].(*lua.LTable); !ok || !table.CanPush(list, n[o.b]) || table.IsNil(r[o.c]) {
				return o
			} else {
				table.Push(list, r[o.c])
			}
		default:
			return o
		}
		o = o.next
		continue
	other:
		o = o.other
	}
}

// offsetIn turns a position, which may count from the end, into an offset. That may be outside s.
func offsetIn(s string, position float64) int {
	at := int(position) - 1
	if at < -1 {
		at += len(s) + 1
	}
	return at
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// related is 1 if x and y have one of the relations, and otherwise 0.
func related(x, y float64, relations uint8) uint8 {
	return bit((bit(x < y)*less|bit(x == y)*equal)&relations != 0)
}
