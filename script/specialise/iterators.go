package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// genericLoop translates a step of the for whose iterator, state and control are from register a on.
func (b *builder) genericLoop(a, variables int) bool {
	iterator, _ := b.peek(a).(*lua.LFunction)
	switch first := b.tries == 0; {
	case variables > 2 || iterator == nil || iterator.IsG && interp.StepperOf(iterator) == nil:
		return false
	case first && library.CharactersOf(iterator) != nil:
		b.onCharacter(a, a+3, func(results int) (pc int) {
			if results > 0 {
				b.store(b.claim(a+2), a+3)
				b.slots[a+2] = slot{}
			}
			if results == 1 && variables == 2 {
				b.slots[a+4] = constantSlot(lua.LNil)
			}
			return b.outcome(results > 0)
		})
	case first && b.goesThroughItems(a):
		b.itemLoop(a)
	default:
		b.callOut(op{does: iterate, a: uint8(a), c: uint8(variables)})
	}
	return true
}

// forgetControl gives the first turn of a loop over characters the state of the others, so that a batch can do it.
func (b *builder) forgetControl() {
	if a := b.inst.A(); b.inst.Op() == lua.OP_TFORLOOP && library.CharactersOf(b.peek(a)) != nil {
		b.flush(a + 2)
		b.slots[a+2] = slot{}
	}
}

func (b *builder) goesThroughItems(a int) bool {
	index, isNumber := b.peek(a + 2).(lua.LNumber)
	control, _ := b.resolve(a + 2)
	switch b.peek(a) {
	case b.nextItem:
		return isNumber && is[*lua.LTable](b, a+1)
	case b.nextEntry:
		return (isNumber || control.value == lua.LNil) && hasOnlyItems(b.peek(a+1), float64(index), !isNumber)
	}
	return false
}

// hasOnlyItems reports whether pairs takes the same step from an index as ipairs.
func hasOnlyItems(object lua.LValue, index float64, atStart bool) bool {
	list, ok := object.(*lua.LTable)
	if !ok || len(layout.OfTable(list).Keys) > 0 || !atStart && item(list, index) == nil {
		return false
	}
	following := item(list, index+1)
	return following == nil || !table.IsNil(*following)
}

func (b *builder) itemLoop(a int) {
	b.checkSame(a)
	list := b.boxed(a + 1)
	if b.peek(a) == b.nextItem {
		b.guarded(op{does: checkTable, a: list})
	} else if is[lua.LNumber](b, a+2) {
		b.guarded(op{does: checkItems, a: b.number(a + 2), b: list})
	} else {
		b.guarded(op{does: checkItems, a: b.literalOf(0), b: list, d: 1})
		b.assignConstant(a+2, lua.LNumber(0))
	}
	step := op{does: nextItem, b: list, a: b.counter(a + 2)}
	b.claim(a + 3)
	b.claim(a + 4)
	b.branch(step, func(repeats bool) (pc int) {
		if repeats {
			b.slots[a+3], b.slots[a+4] = slot{kind: numeric, stale: true}, slot{}
		}
		return b.outcome(repeats)
	})
}

// nextCharacter translates the call of register a, if that is an iterator of characters.
func (b *builder) nextCharacter(a int) bool {
	if library.CharactersOf(b.peek(a)) == nil {
		return false
	}
	b.onCharacter(a, a, func(results int) (pc int) {
		b.adjustResults(a, results)
		return b.next
	})
	return true
}

// onCharacter steps an iterator of characters, whose results go to the registers from first on.
func (b *builder) onCharacter(iterator, first int, finish func(results int) (pc int)) {
	results := library.CharactersOf(b.peek(iterator)).Results
	step := op{does: nextChar, b: b.boxed(iterator), a: uint8(first + results - 1), c: b.spare(), d: uint8(results)}
	b.guarded(op{does: checkCharacters, a: step.b, d: step.d})
	if b.claim(first); results == 2 {
		b.claim(first + 1)
		step.c = uint8(first)
	}
	b.branch(step, func(found bool) (pc int) {
		if !found {
			return finish(0)
		}
		b.slots[first] = slot{kind: numeric, stale: true}
		b.slots[step.a] = slot{kind: char, stale: true}
		return finish(results)
	})
}
