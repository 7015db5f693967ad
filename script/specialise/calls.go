package specialise

import (
	"cmp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
)

// learnLibrary notes the standard functions. They are known by identity, so a replaced one is an ordinary call.
func (s *Specialiser) learnLibrary(t *interp.Thread) {
	s.library = map[*lua.LFunction]string{}
	globals := layout.OfTable(t.L.Env).StrDict
	for _, name := range [...]string{"tonumber", "ipairs"} {
		s.library[globals[name].(*lua.LFunction)] = name
	}
	for _, module := range [...]string{"math", "string", "table"} {
		for name, value := range layout.OfTable(globals[module].(*lua.LTable)).StrDict {
			if function, ok := value.(*lua.LFunction); ok {
				s.library[function] = module + "." + name
			}
		}
	}
	s.ipairs = t.Apply(globals["ipairs"], t.L.Env)
}

func (s *Specialiser) nameOf(v lua.LValue) string {
	function, _ := v.(*lua.LFunction)
	return s.library[function]
}

// isStandard reports whether a field holds the standard function of its name.
// Only those are assumed, since Go code changes other fields unwatched.
func (s *Specialiser) isStandard(field string, v lua.LValue) bool {
	return strings.HasSuffix(s.nameOf(v), "."+field)
}

// count returns how many values, from register first on, a call passes or a return gives.
func (b *builder) count(first, operand int) (count int, known bool) {
	if operand == 0 {
		return b.top - first, b.top > 0
	}
	return operand - 1, true
}

func (b *builder) call(a, operand int) bool {
	count, known := b.count(a+1, operand)
	if !known {
		return false
	}
	if name := b.nameOf(b.peek(a)); name != "" && b.tries < 2 {
		if translate := b.inline(name, a, count); translate != nil {
			b.checkSame(a)
			b.adjustResults(a, translate())
			return b.done()
		}
	}
	if b.inst.Op() == lua.OP_TAILCALL {
		return false
	}
	b.callOut(op{does: call, a: uint8(a), b: uint8(count), c: uint8(b.inst.C())})
	return true
}

func (b *builder) adjustResults(a, count int) {
	wanted := b.inst.C() - 1
	if b.top = 0; wanted == lua.MultRet || b.inst.Op() == lua.OP_TAILCALL {
		b.top = a + count
	}
	for r := a + count; r < len(b.slots); r++ {
		if b.slots[r] = (slot{}); r < a+wanted {
			b.slots[r] = constantSlot(lua.LNil)
		}
	}
}

var mathActions = map[string]action{"floor": floor, "abs": absolute, "sqrt": squareRoot, "min": minimum, "max": maximum}

// inline returns what emits a standard function's work in place of its call and
// counts the results, or nil if there are no ops for these arguments.
func (b *builder) inline(name string, a, count int) func() (results int) {
	x, y, z := a+1, a+2, a+3
	one := func(result kind, build func() op) func() int {
		return func() int {
			b.produce(a, result, build())
			return 1
		}
	}
	if name, ok := strings.CutPrefix(name, "math."); ok {
		return b.inlineMath(name, a, count)
	}
	switch isText := count > 0 && is[lua.LString](b, x); {
	case name == "string.byte" && isText && (count == 1 || count == 2 && is[lua.LNumber](b, y)):
		return one(numeric, func() op {
			if count == 1 {
				first := b.literalOf(1)
				return op{does: byteAt, b: b.boxed(x), c: first, d: first}
			}
			at := b.number(y)
			return op{does: byteAt, b: b.boxed(x), c: at, d: at}
		})
	case name == "string.sub" && isText && count == 3 && is[lua.LNumber](b, y, z):
		if b.tries == 0 && b.peek(y) == b.peek(z) {
			return one(char, func() op { return op{does: byteAt, b: b.boxed(x), c: b.number(y), d: b.number(z)} })
		}
		return one(text, func() op { return op{does: slice, b: b.boxed(x), c: b.number(y), d: b.number(z)} })
	case name == "string.sub" && isText && count == 2 && is[lua.LNumber](b, y):
		return one(text, func() op { return op{does: slice, b: b.boxed(x), c: b.number(y), d: b.literalOf(-1)} })
	case name == "string.len" && isText && count == 1:
		return one(numeric, func() op { return op{does: length, b: b.text(x)} })
	case name == "tonumber" && count == 1 && b.tries == 0:
		return one(numeric, func() op { return op{does: toNumber, b: b.boxed(x)} })
	case name == "table.insert" && count == 2 && is[*lua.LTable](b, x):
		return func() int {
			b.guarded(op{does: appendTo, a: b.boxed(x), c: b.boxed(y)})
			return 0
		}
	case name == "ipairs" && count == 1 && is[*lua.LTable](b, x) && z <= len(b.slots):
		return func() int {
			b.guarded(op{does: checkTable, a: b.boxed(x)})
			b.slots[a], b.slots[y] = constantSlot(b.ipairs), constantSlot(lua.LNumber(0))
			return 3
		}
	}
	return nil
}

func (b *builder) inlineMath(name string, a, count int) func() (results int) {
	for r := a + 1; r <= a+count; r++ {
		if !is[lua.LNumber](b, r) {
			return nil
		}
	}
	o := op{does: mathActions[name], unary: library.Unary[name], binary: library.Binary[name]}
	switch {
	case name == "random" && count == 0:
		o.does = random
	case o.unary != nil && count == 1:
		o.does = cmp.Or(o.does, applyUnary)
	case o.binary != nil && count == 2:
		o.does = applyBinary
	case o.does != minimum && o.does != maximum || count < 2 || count > 8:
		return nil
	}
	return func() int {
		places := []uint8{literal, literal} // an op with fewer operands ignores the rest
		for i := range count {
			places = slices.Insert(places, i, b.number(a+1+i))
		}
		o.b = places[0]
		for _, o.c = range places[1:max(count, 2)] { // nothing can fail from here on
			b.produce(a, numeric, o)
			o.b = uint8(a)
		}
		return 1
	}
}
