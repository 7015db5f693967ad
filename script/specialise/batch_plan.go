package specialise

import (
	"slices"
)

const usualPassCost = 2 // of starting one, in ops

// planner orders the terms of a turn, so that each can be computed for many turns at once.
type planner struct {
	*walker
	*batch
	turn      *way
	increases map[[2]*term]*term
	done      map[*term]bool // false while its operands are being planned
	uses      map[*term]int  // as an operand
	read      []place
	failed    bool
}

// plan returns nil if no way through the loop has only effects that a batch can have, or if its turns depend on each other too much.
func plan(head *state, first *op) *batch {
	p := &planner{
		walker: &walker{terms: terms{}, head: head}, batch: &batch{},
		increases: map[[2]*term]*term{}, done: map[*term]bool{}, uses: map[*term]int{},
	}
	if p.turn = p.wholeTurn(first); p.turn == nil {
		return nil
	}
	for at, value := range p.turn.values {
		p.addChange(at, value)
	}
	for _, guard := range p.turn.guards {
		if !p.isImplied(guard) {
			p.need(guard)
		}
	}
	for _, c := range p.changes {
		if c.isSum {
			p.need(c.number)
		} else {
			p.use(c.number, c.value)
		}
	}
	for _, s := range p.stores {
		p.use(s.key, s.codes, s.kept)
	}
	if p.findAliases(); p.failed || len(p.passes) == 0 {
		return nil
	}
	p.findTallies()
	p.fewTurns = head.passCost * (len(p.fixed) + len(p.passes) + len(p.changes)) / p.turn.ops
	return p.batch
}

// isImplied reports whether a guard only checks that an item is there, whose type another checks.
func (p *planner) isImplied(guard *term) bool {
	return guard.does == getItem && (slices.Contains(p.turn.guards, p.unbox(guard)) || slices.Contains(p.turn.guards, p.unboxChar(guard)))
}

func (p *planner) addChange(at place, value *term) {
	c, sum := change{place: at, value: value}, p.unbox(p.start(at))
	if at.kind == inStoredValue {
		p.addStore(at.owner, value)
	}
	if at.kind == inStoredValue || at.kind == inStoredKey {
		return
	}
	if sum.increase = p.increaseOf(sum, p.unbox(value)); sum.increase != nil {
		c.number, c.value, c.isSum = sum, nil, true
	}
	switch at.kind {
	case inRegister:
		known := p.head.slots[at.index]
		c.isDirect = known.kind == numeric && known.stale
		if known.kind == numeric && !c.isSum {
			c.number, c.value = p.unbox(value), nil
		} else if known.kind == char {
			c.number, c.value = p.unboxChar(value), nil
		}
		// A callee reads captured registers as they were before the batch.
		p.refuseIf(known.kind == text && value.does != slice || known.kind == constant || p.calls && p.head.captured.has(int(at.index)))
		p.refuseIf(known.kind == char && c.isSum)
	case inUpvalue, inField: // no number or string is ever assumed, so replacing one breaks no assumption
		p.refuseIf(!c.isSum && !value.isPlain())
		p.turn.guard(p.make(formula{does: checkCell, place: at}))
	default:
		p.refuseIf(!c.isSum)
	}
	p.changes = append(p.changes, c)
}

func (p *planner) addStore(list, value *term) {
	s := store{list: list, codes: p.unbox(value), isChar: value.is(boxChar)}
	if p.refuseIf(!value.isPlain()); s.isChar {
		s.codes = p.unboxChar(value)
	}
	size := place{kind: inLength, owner: list}
	if key := p.turn.values[place{kind: inStoredKey, owner: list}]; key != nil {
		p.refuseIf(!key.is(box))
		s.key = p.unbox(key)
	} else {
		s.kept = p.increaseOf(p.unbox(p.start(size)), p.unbox(p.turn.get(size)))
	}
	p.turn.guard(p.of(setItem, list, s.key))
	p.stores = append(p.stores, s)
}

func (p *planner) refuseIf(cause bool) { p.failed = p.failed || cause }

func (p *planner) use(operands ...*term) (varies bool) {
	for _, t := range operands {
		p.uses[t]++
	}
	return p.need(operands...)
}

// need plans terms, each after its operands. It reports whether any varies.
func (p *planner) need(all ...*term) (varies bool) {
	for _, t := range all {
		if t == nil {
			continue
		}
		if done, seen := p.done[t]; !seen {
			p.done[t] = false
			p.schedule(t)
			p.done[t] = true
		} else {
			p.refuseIf(!done)
		}
		varies = varies || t.varies
	}
	return varies
}

func (p *planner) schedule(t *term) {
	p.refuseIf(p.need(t.place.owner))
	t.varies = p.use(t.x, t.y, t.ifNot, t.ifSo, t.increase) || t.increase != nil
	switch t.does {
	case untranslated:
		p.failed = true
	case moveNumber, load:
		return
	case startValue, startNumber:
		if after := p.turn.values[t.place]; after != nil && t.increase == nil {
			p.refuseIf(t.does != startNumber)
			p.planRecurrence(t, p.unbox(after))
			t.varies = true
		}
		if p.read = append(p.read, t.place); t.place.kind == inRegister {
			known := p.head.slots[t.place.index]
			t.isDirect = t.does == startValue && !known.stale || t.does == startNumber && known.kind == numeric
		}
	case getItem, getNumber, getChar:
		p.planItem(t)
		fallthrough
	case byteAt, nextChar, setItem, checkItems, checkText, checkTable, checkSame, checkCallee:
		p.refuseIf(t.x.varies)
	case forLoop:
		p.refuseIf(t.varies)
		t.varies = true
	case get:
		p.refuseIf(t.x.varies)
		p.planLookUp(t)
	case unbox, unboxChar, ifTrue, ifSame:
		p.refuseIf(t.x.varies && t.x.does != get || t.does == ifSame && t.y.varies)
	}
	if !t.varies {
		p.fixed = append(p.fixed, t)
	} else if !t.isPlain() && t.does != either && t.does != slice && !t.isLink {
		p.passes = append(p.passes, t)
	}
}

// planItem lets a turn read, of a list that it stores into, the item that it will replace and the one before that.
func (p *planner) planItem(t *term) {
	key, one := p.unbox(p.turn.get(place{kind: inStoredKey, owner: t.x})), p.number(1)
	if t.does == getNumber && (t.y == p.of(subtract, key, one) || key == p.of(add, t.y, one)) {
		p.planRecurrence(t, p.unbox(p.turn.get(place{kind: inStoredValue, owner: t.x})))
	} else if t.y != key {
		p.read = append(p.read, place{kind: inItems, owner: t.x})
	}
}
