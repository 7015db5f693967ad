package specialise

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

// visit is gsub with a function, as the loop "for a, b in iterator do if fn(a, b) then break end end".
// Its ops are only there to plan batches from. gsub makes every other call itself.
type visit struct {
	loop
	call      op
	registers registers
	numbers   numbers
}

func (s *Specialiser) newVisit(p *lua.FunctionProto, arguments uint8) *visit {
	const iterator, fn, callee = 0, 1, 2
	around := &function{Specialiser: s, proto: p, flow: &flow{effects: []effect{{live: span(iterator, fn)}}}}
	at, v, last := &state{code: &code{function: around}, slots: make([]slot, callee+3)}, &visit{}, callee+arguments
	v.head, v.expected = at, maxTurns
	v.call = op{does: call, a: callee, b: arguments, c: 2, state: at, next: &op{does: ifTrue, b: callee, next: &op{does: startTurn, state: at}}}
	passChar := &op{does: boxChar, a: last, b: 0, next: &v.call}
	passPosition := &op{does: box, a: callee + 1, b: 1, next: passChar}
	v.first = &op{does: nextChar, a: 0, b: iterator, c: 1, d: arguments, other: &op{does: move, a: callee, b: fn, next: passPosition}}
	return v
}

// Visit implements interp.Tier.
func (s *Specialiser) Visit(t *interp.Thread, iterator, fn *lua.LFunction) {
	characters := library.CharactersOf(iterator)
	if characters.At, s.visited = s.visited, 0; characters.At > 0 || fn.IsG || s.functionOf(fn.Proto).cold > 0 {
		return
	}
	known := &s.functionOf(fn.Proto).visits[characters.Results-1]
	if *known == nil {
		*known = s.newVisit(fn.Proto, uint8(characters.Results))
	}
	v := *known
	if v.rest = max(0, v.rest-len(characters.Subject)); v.rest == 0 && v.call.knows(fn.Proto) {
		v.registers[0], v.registers[1] = iterator, fn
		if !v.run(view{t: t, registers: &v.registers, numbers: &v.numbers}) {
			v.rest = math.MaxInt
		}
		clear(v.registers[:2])
	}
}

// visitedPattern returns the pattern, if register a is about to be called as gsub is for a visit.
func (b *builder) visitedPattern(a, count int) *pattern.Single {
	if results := b.inst.C() - 1; b.peek(a) == b.gsub && count == 3 && results >= 0 && results <= 2 && is[*lua.LFunction](b, a+3) {
		return b.singleIn(a + 2)
	}
	return nil
}

// visitAll spares such a call, which would let go of the scratch values. If it fails, gsub must be called for the rest.
func (s *Specialiser) visitAll(t *interp.Thread, call []lua.LValue, single *pattern.Single) bool {
	subject, isText := call[1].(lua.LString)
	fn, isFunction := call[3].(*lua.LFunction)
	if call[0] != s.gsub || !isText || !isFunction || !single.Suits(string(subject)) {
		return false
	}
	iterator := s.scratch.newCharacters(t, string(subject), single)
	s.Visit(t, iterator, fn)
	if s.visited = library.CharactersOf(iterator).At; s.visited < len(subject) {
		return false
	}
	call[0], call[1], s.visited = call[1], t.Int(len(subject)), 0
	return true
}
