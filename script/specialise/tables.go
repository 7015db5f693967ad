package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// access translates the instructions for upvalues, globals and tables.
func (b *builder) access(a, x, y int) bool {
	switch b.inst.Op() {
	case lua.OP_GETUPVAL:
		if value := b.frame.Fn.Upvalues[x].Value(); b.trusted() && (value.Type() == lua.LTTable || b.nameOf(value) != "") {
			return b.assume(a, assumption{upvalue: x, value: value})
		}
		b.produce(a, unknown, op{does: getUpvalue, b: uint8(x)})
	case lua.OP_SETUPVAL:
		b.emit(op{does: setUpvalue, a: b.boxed(a), b: uint8(x)})
		b.verified = false
	case lua.OP_GETGLOBAL:
		return b.global(a, string(b.proto.Constants[b.inst.Wide()].(lua.LString)))
	case lua.OP_SETGLOBAL:
		name := b.proto.Constants[b.inst.Wide()]
		if table.IsNil(table.Get(b.frame.Fn.Env, name)) {
			return false
		}
		b.guarded(op{does: setGlobal, a: b.boxed(a), value: name})
		b.verified = false
	case lua.OP_GETTABLE, lua.OP_GETTABLEKS:
		return b.index(a, x, y)
	case lua.OP_NEWTABLE:
		b.produce(a, unknown, op{does: newTable, b: uint8(min(x, math.MaxUint8)), c: uint8(min(y, math.MaxUint8))})
	case lua.OP_SETLIST:
		if x != 0 || y != 1 || b.top != a+1 {
			return false
		}
		b.top = 0 // no items are left to store
	case lua.OP_SELF:
		return b.method(a, x, y)
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		return b.setIndex(a, x, y)
	default:
		return false
	}
	return b.done()
}

func (b *builder) global(a int, name string) bool {
	find := func(t *interp.Thread, env *lua.LTable) lua.LValue { return inherited(t, env, name) }
	switch find(b.t, b.frame.Fn.Env).(type) {
	case nil:
		if b.doubts[b.pc] == 0 && !table.IsNil(b.frame.Fn.Env.Metatable) {
			b.discard(b.pc) // a task gets a library when it first asks for it, so try again after that
			b.leave()
			return true
		}
	case *lua.LTable, *lua.LFunction:
		if b.trusted() {
			return b.assume(a, assumption{find: find})
		}
	}
	if layout.OfTable(b.frame.Fn.Env).StrDict[name] == nil {
		return false
	}
	b.produce(a, unknown, op{does: getGlobal, name: name})
	return b.done()
}

// inherited watches and returns a field of object, or of the first tables that it inherits from, or nil.
func inherited(t *interp.Thread, object *lua.LTable, name string) lua.LValue {
	for depth := 0; object != nil && depth < 4; depth++ {
		if v := t.Watch(object, name); v != nil {
			return v
		}
		t.Watch(object, interp.MetatableField)
		object = parentOf(t, object)
	}
	return nil
}

// parentOf watches and returns the __index of v, if that is a table.
func parentOf(t *interp.Thread, v lua.LValue) (parent *lua.LTable) {
	if metatable := t.Metatable(v); metatable != nil {
		parent, _ = t.Watch(metatable, "__index").(*lua.LTable)
	}
	return parent
}

// nameIn returns an operand that is a constant string.
func (b *builder) nameIn(operand int) (name string, ok bool) {
	known, _ := b.resolve(operand)
	s, ok := known.value.(lua.LString)
	return string(s), ok
}

func (b *builder) index(a, object, key int) bool {
	source, ok := b.peek(object).(*lua.LTable)
	if !ok {
		return false
	}
	value := table.Get(source, b.peek(key))
	if table.IsNil(value) && !table.IsNil(source.Metatable) {
		return false
	}
	name, isName := b.nameIn(key)
	known, _ := b.resolve(object)
	switch {
	case isName && known.kind == constant && b.isStandard(name, value) && b.trusted():
		find := func(t *interp.Thread, _ *lua.LTable) lua.LValue { return t.Watch(source, name) }
		return b.assume(a, assumption{find: find, source: source})
	case isName:
		b.produce(a, unknown, op{does: getField, b: b.boxed(object), name: name})
	case is[lua.LNumber](b, key) && value.Type() == lua.LTNumber:
		b.produce(a, numeric, op{does: getNumber, b: b.boxed(object), c: b.number(key)})
	case is[lua.LNumber](b, key):
		b.produce(a, unknown, op{does: getItem, b: b.boxed(object), c: b.number(key)})
	default:
		b.produce(a, unknown, op{does: get, b: b.boxed(object), c: b.boxed(key)})
	}
	return b.done()
}

// item returns the place of a key in the array of a table, or nil.
func item(object lua.LValue, key float64) *lua.LValue {
	if source, ok := object.(*lua.LTable); ok {
		if i, array := int(key), layout.OfTable(source).Array; uint(i-1) < uint(len(array)) && float64(i) == key {
			return &array[i-1]
		}
	}
	return nil
}

func (b *builder) method(a, object, key int) bool {
	name, ok := b.nameIn(key)
	find := func(t *interp.Thread, _ *lua.LTable) lua.LValue {
		return inherited(t, parentOf(t, library.Chars[0]), name)
	}
	source, isTable := b.peek(object).(*lua.LTable)
	switch {
	case ok && isTable && layout.OfTable(source).StrDict[name] != nil:
		found := b.spare()
		b.guarded(op{does: getField, a: found, b: b.boxed(object), name: name})
		b.assign(a+1, object)
		b.emit(op{does: move, a: b.claim(a), b: found})
		b.slots[a] = slot{}
		return b.done()
	case ok && is[lua.LString](b, object) && b.trusted() && b.isStandard(name, find(b.t, nil)):
		if b.verified {
			b.checkText(object)
			b.assign(a+1, object)
		}
		return b.assume(a, assumption{find: find})
	}
	return false
}

func (b *builder) setIndex(object, key, value int) bool {
	if target, ok := b.peek(object).(*lua.LTable); !ok || !interp.IsKey(b.peek(key)) || !isPlain(b.t, target) {
		return false
	}
	if is[lua.LNumber](b, key) {
		b.guarded(op{does: setItem, b: b.number(key), a: b.boxed(object), c: b.boxed(value)})
	} else {
		b.guarded(op{does: set, a: b.boxed(object), b: b.boxed(key), c: b.boxed(value)})
		b.verified = false
	}
	return b.done()
}

// isPlain reports whether a table takes new keys without a metamethod.
func isPlain(t *interp.Thread, target *lua.LTable) bool {
	return table.IsNil(target.Metatable) || t.Metamethod(target, "__newindex") == nil
}
