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
	for _, name := range [...]string{"assert", "tonumber", "ipairs", "pairs"} {
		s.library[globals[name].(*lua.LFunction)] = name
	}
	for _, module := range [...]string{"math", "string", "table"} {
		for name, value := range layout.OfTable(globals[module].(*lua.LTable)).StrDict {
			if function, ok := value.(*lua.LFunction); ok {
				s.library[function] = module + "." + name
			}
		}
	}
	s.gsub = globals["string"].(*lua.LTable).RawGetString("gsub")
	s.nextItem, s.nextEntry = t.Apply(globals["ipairs"], t.L.Env), t.Apply(globals["pairs"], t.L.Env)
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
	if operand != 0 {
		return operand - 1, true
	}
	if top := b.t.Top(b.frame); b.top == 0 && top > 0 && top <= len(b.slots) {
		b.guarded(op{does: checkTop, a: uint8(top)})
		b.top = top
	}
	return b.top - first, b.top > 0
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
	if b.tries == 0 && b.nextCharacter(a) {
		return true
	} else if b.inst.Op() == lua.OP_TAILCALL {
		return b.tailCall(a, count)
	}
	b.callOut(op{does: call, a: uint8(a), b: uint8(count), c: uint8(b.inst.C()), single: b.visitedPattern(a, count)})
	return true
}

// tailCall makes a loop of a function that calls itself.
func (b *builder) tailCall(a, count int) bool {
	parameters := int(b.proto.NumParameters)
	if b.peek(a) != lua.LValue(b.frame.Fn) || count < parameters || b.proto.IsVarArg != 0 || b.hasCaptured() || b.tries > 1 {
		b.callOut(op{does: tailCall, a: uint8(a), b: uint8(count), d: bit(b.hasCaptured())})
		return true
	}
	b.guarded(op{does: again, a: b.boxed(a)})
	for r := range parameters {
		b.assign(r, a+1+r)
	}
	b.goTo(b.state, 0)
	b.top, b.mustJoin, b.effects[0].startsTurn = 0, true, true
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
	if name, ok := strings.CutPrefix(name, "math."); ok {
		return b.inlineMath(name, a, count)
	} else if name, ok := strings.CutPrefix(name, "string."); ok {
		return b.inlineString(name, a, count)
	}
	switch x, y := a+1, a+2; {
	case name == "tonumber" && count == 1 && b.tries == 0:
		return b.oneResult(a, numeric, func() op { return op{does: toNumber, b: b.boxed(x)} })
	case name == "assert" && count > 0 && b.inst.C() == 1 && b.inst.Op() == lua.OP_CALL && b.isSurelyTrue(x):
		return func() int { return 0 }
	case name == "table.insert" && count == 2 && is[*lua.LTable](b, x):
		return func() int {
			b.guarded(op{does: appendTo, a: b.boxed(x), c: b.boxed(y)})
			return 0
		}
	case (name == "ipairs" || name == "pairs") && count == 1 && is[*lua.LTable](b, x) && y < len(b.slots):
		return func() int {
			b.guarded(op{does: checkTable, a: b.boxed(x)})
			if b.slots[a], b.slots[y] = constantSlot(b.nextItem), constantSlot(lua.LNumber(0)); name == "pairs" {
				b.slots[a], b.slots[y] = constantSlot(b.nextEntry), constantSlot(lua.LNil)
			}
			return 3
		}
	}
	return nil
}

func (b *builder) oneResult(a int, result kind, build func() op) func() (results int) {
	return func() int {
		b.produce(a, result, build())
		return 1
	}
}

func (b *builder) isSurelyTrue(operand int) bool {
	known, _ := b.resolve(operand)
	return known.kind != unknown && interp.Truth(b.peek(operand))
}

func (b *builder) inlineMath(name string, a, count int) func() (results int) {
	for r := a + 1; r <= a+count; r++ {
		if !is[lua.LNumber](b, r) {
			return nil
		}
	}
	o := op{does: mathActions[name], name: name, unary: library.Unary[name], binary: library.Binary[name]}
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
