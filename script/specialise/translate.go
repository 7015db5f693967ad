package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/opcode"
)

const (
	maxTries      = 4   // translations of an instruction, one behind the other, before the VM gets it
	usualVersions = 12  // of the code after a join, before their states are merged
	maxGrowth     = 200 // ops for each instruction
)

// code is one translation of a function, valid while its assumptions hold.
type code struct {
	*function
	assumptions
	entries  []*op             // by pc, for frames that come from the VM
	versions map[int][]version // by pc
	ops      int
}

// version is the code that follows a join, for one state.
type version struct {
	*state
	first *op
}

// entry returns the op for a frame that the VM has run up to pc.
func (fn *function) entry(pc int) *op {
	if fn.code == nil || fn.code.entries[pc] == nil {
		fn.addEntry(pc)
	}
	return fn.code.entries[pc]
}

func (fn *function) addEntry(pc int) {
	if fn.flow == nil {
		fn.flow, fn.doubts = analyse(fn.proto), map[int]int{}
		fn.report(nowhere, "is specialised")
	}
	if fn.code == nil {
		fn.code = &code{function: fn, entries: make([]*op, len(fn.effects)), versions: map[int][]version{}}
	}
	fn.code.entries[pc] = &op{state: &state{code: fn.code, pc: pc, slots: make([]slot, fn.size)}}
}

// builder translates from one untranslated op on.
type builder struct {
	*state
	view
	hole *op // to be filled next, or nil once this path has ended

	// Of the current instruction:
	*effect
	inst       opcode.Instruction
	before     *state
	retry      *op // translates it again
	literal    float64
	hasLiteral bool
	spares     uint8
}

// translate fills in o, which a frame has reached. It stops after the first
// instruction that needs an op, so that it always sees the values that are meant.
func translate(o *op, values view) {
	b := &builder{state: o.state.clone(), view: values, hole: o}
	for b.hole == o {
		b.step()
	}
	if b.hole != nil {
		b.hole.state = b.state
	}
}

func (b *builder) step() {
	b.effect, b.inst = &b.effects[b.pc], opcode.Instruction(b.proto.Code[b.pc])
	for r, known := range b.slots {
		if known.kind == alias && !b.live.has(r) {
			b.slots[r] = slot{}
		}
	}
	b.before, b.retry, b.hasLiteral, b.spares = b.clone(), nil, false, 0
	switch {
	case b.ops > maxGrowth*len(b.effects):
		b.giveUp(b.pc, "the types of its values keep changing")
		b.leave()
	case b.mustJoin && b.top == 0:
		b.join()
	case b.tries >= maxTries || !b.instruction():
		b.onVM()
	}
}

// emit appends an op.
func (b *builder) emit(o op) *op {
	filled := b.hole
	b.hole = &op{}
	o.k, o.next, o.pc = b.literal, b.hole, b.pc+1
	*filled = o
	b.ops++
	b.translated++
	return filled
}

// guarded appends an op that may find its operands unsuitable.
func (b *builder) guarded(o op) {
	if b.retry == nil {
		b.retry = &op{state: b.before.clone()}
		b.retry.state.tries++
	}
	o.other = b.retry
	b.emit(o)
}

// goTo ends the instruction. The paths of its retries join, or each would multiply the rest of the code.
func (b *builder) goTo(s *state, pc int) {
	s.mustJoin = b.effects[pc].arrivals > 1 || s.tries > 0
	s.pc, s.tries = pc, 0
}

// done ends an instruction that has only one way on.
func (b *builder) done() bool {
	b.goTo(b.state, b.next)
	return true
}

// fork returns the start of another way on, with what is known now.
func (b *builder) fork(pc int) *op {
	s := b.clone()
	b.goTo(s, pc)
	return &op{state: s}
}

// leave hands the frame to the VM, before the instruction.
func (b *builder) leave() {
	*b.hole, b.hole = op{does: leave, state: b.before}, nil
}

// onVM has the VM run the instruction.
func (b *builder) onVM() {
	b.explain()
	b.callOut(op{does: interpret})
}

// callOut emits an op that does the whole instruction on boxed values, and may run any code meanwhile.
func (b *builder) callOut(o op) {
	exposed, changed := b.reads.with(b.captured), b.writes.with(b.captured)
	for r := range b.slots {
		if exposed.has(r) || changed.has(r) && b.live.has(r) {
			b.flush(r)
		}
	}
	for r := range b.slots {
		if changed.has(r) {
			b.claim(r)
		}
	}
	if b.top > 0 && (o.does == interpret || o.does == tailCall) {
		b.emit(op{does: setTop, a: uint8(b.top)})
	}
	for r := range b.slots {
		if changed.has(r) {
			b.slots[r] = slot{}
		}
	}
	b.top, b.verified = 0, false
	o.state, o.onward = b.clone(), b.next
	if b.other != nowhere {
		o.other = b.fork(b.other)
	}
	if b.emit(o); b.next == nowhere {
		b.hole = nil
	} else {
		b.done()
	}
}

// join continues with the code that was made for an equal state, if there is any.
func (b *builder) join() {
	b.mustJoin = false
	b.normalise()
	b.forgetControl()
	versions := b.versions[b.pc]
	same := func(v version) bool { return v.verified == b.verified && slices.Equal(v.slots, b.slots) }
	if len(versions) >= b.maxVersions && !slices.ContainsFunc(versions, same) {
		b.weaken(versions[len(versions)-1].state)
	}
	i := slices.IndexFunc(versions, same)
	if i < 0 {
		b.versions[b.pc] = append(versions, version{b.clone(), b.hole})
		if b.startsTurn {
			b.startLoop()
		}
		return
	}
	*b.hole, b.hole = *versions[i].first, nil
}

// normalise drops what would set states apart for little gain.
func (b *builder) normalise() {
	for r, known := range b.slots {
		if known.kind == alias {
			b.copyTo(r, r)
		}
	}
	for r, known := range b.slots {
		switch value := known.value.(type) {
		case lua.LNumber:
			if b.live.has(r) && !b.steps.has(r) {
				b.emit(op{does: moveNumber, a: uint8(r), b: literal}).k = float64(value)
				b.slots[r] = slot{kind: numeric, stale: true}
			}
		case lua.LString:
			if b.live.has(r) {
				b.flush(r)
				b.slots[r] = slot{kind: text}
			}
		}
		if !b.live.has(r) {
			b.slots[r] = slot{}
		}
	}
}

// weaken forgets what another state does not know too.
func (b *builder) weaken(other *state) {
	b.verified = b.verified && other.verified
	for r, theirs := range other.slots {
		if ours := &b.slots[r]; ours.kind == theirs.kind && ours.value == theirs.value {
			ours.stale = ours.stale || theirs.stale
		} else {
			b.flush(r)
			*ours = slot{}
		}
	}
}
