package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/table"
)

// PlainlyEqual compares a and b, and is sure unless __eq may have a say.
func PlainlyEqual(a, b lua.LValue) (equal, sure bool) {
	switch x := a.(type) {
	case lua.LNumber:
		y, ok := b.(lua.LNumber)
		return ok && x == y, true
	case lua.LString:
		y, ok := b.(lua.LString)
		return ok && x == y, true
	case *lua.LTable:
		y, ok := b.(*lua.LTable)
		return x == y, !ok || table.IsNil(x.Metatable)
	case *lua.LUserData:
		return false, false
	}
	return a == b, true
}

// Less is the < operator.
func (t *Thread) Less(a, b lua.LValue) bool {
	switch x := a.(type) {
	case lua.LNumber:
		if y, ok := b.(lua.LNumber); ok {
			return x < y
		}
	case lua.LString:
		if y, ok := b.(lua.LString); ok {
			return x < y
		}
	}
	method := t.orderMetamethod(a, b, "__lt")
	if method == nil {
		t.failToCompare(a, b)
	}
	return Truth(t.Apply(method, a, b))
}

// atMost is the <= operator, for anything but two numbers.
func (t *Thread) atMost(a, b lua.LValue) bool {
	if a.Type() == lua.LTString && b.Type() == lua.LTString {
		return !t.Less(b, a)
	}
	if method := t.orderMetamethod(a, b, "__le"); method != nil {
		return Truth(t.Apply(method, a, b))
	}
	if t.orderMetamethod(b, a, "__lt") == nil {
		t.failToCompare(a, b)
	}
	return !t.Less(b, a)
}

func (t *Thread) orderMetamethod(a, b lua.LValue, event string) lua.LValue {
	if method := t.Metamethod(a, event); a.Type() == b.Type() && method == t.Metamethod(b, event) {
		return method
	}
	return nil
}

func (t *Thread) failToCompare(a, b lua.LValue) {
	if a.Type() == b.Type() {
		t.Fail("attempt to compare two %s values", a.Type())
	}
	t.Fail("attempt to compare %s with %s", a.Type(), b.Type())
}
