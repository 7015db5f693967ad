package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// registerSet has a bit for each register.
type registerSet [interp.Window / 64]uint64

func (s *registerSet) has(r int) bool { return s[r/64]>>(r%64)&1 != 0 }

func (s registerSet) with(other registerSet) registerSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s registerSet) without(other registerSet) registerSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// span returns the registers from first to last.
func span(first, last int) (s registerSet) {
	for r := first; r <= last; r++ {
		s[r/64] |= 1 << (r % 64)
	}
	return s
}

// fields returns the registers among some operands.
func fields(operands ...int) (s registerSet) {
	for _, r := range operands {
		if r < opcode.Constant {
			s = s.with(span(r, r))
		}
	}
	return s
}

// effect is what one instruction does, as the VM runs it.
type effect struct {
	reads, writes registerSet
	// next is where it goes on. A test goes there if it skips the jump after it, and otherwise to other.
	next, other int
	live        registerSet // before it: what may yet be read, by debug.getlocal too
	arrivals    int         // how many instructions lead to it
	steps       registerSet // of the numeric loops around it
	isBatched   bool        // the loop that it starts has run in batches
	startsTurn  bool        // of a loop
}

// flow describes a function's instructions, by pc.
type flow struct {
	effects  []effect
	size     int         // of the frame
	captured registerSet // what closures may read and write during a call
}

func (f *flow) hasCaptured() bool { return f.captured != registerSet{} }

const nowhere = -1

func analyse(p *lua.FunctionProto) *flow {
	f := &flow{effects: make([]effect, len(p.Code)), size: int(p.NumUsedRegisters) + 1}
	var starts []int
	for pc := 0; pc < len(p.Code); pc += f.describe(p, pc) {
		starts = append(starts, pc)
	}
	f.effects[0].arrivals++
	for _, pc := range starts {
		e := &f.effects[pc]
		e.live = e.reads.with(f.captured).with(span(0, compile.Locals(p, pc)-1))
		for _, successor := range f.successors(e) {
			successor.arrivals++
		}
	}
	for changed := true; changed; {
		changed = false
		for i := range starts {
			e := &f.effects[starts[len(starts)-1-i]]
			for _, successor := range f.successors(e) {
				if live := e.live.with(successor.live.without(e.writes)); live != e.live {
					e.live, changed = live, true
				}
			}
		}
	}
	return f
}

func (f *flow) successors(e *effect) (all []*effect) {
	for _, pc := range [...]int{e.next, e.other} {
		if pc != nowhere && pc < len(f.effects) {
			all = append(all, &f.effects[pc])
		}
	}
	return all
}

// describe fills in the effect at pc, and returns how many words the instruction has.
func (f *flow) describe(p *lua.FunctionProto, pc int) (words int) {
	inst, e, top := opcode.Instruction(p.Code[pc]), &f.effects[pc], f.size-1
	a, b, c := inst.A(), inst.B(), inst.C()
	upTo := func(last int) registerSet { // a B of zero stands for all that are there
		if b == 0 {
			last = top
		}
		return span(a, last)
	}
	words, e.next, e.other = 1, pc+1, nowhere
	switch inst.Op() {
	case lua.OP_LOADK, lua.OP_GETUPVAL, lua.OP_GETGLOBAL, lua.OP_NEWTABLE:
		e.writes = fields(a)
	case lua.OP_LOADBOOL:
		e.writes, e.next = fields(a), pc+1+c
	case lua.OP_LOADNIL:
		e.writes = span(a, b)
	case lua.OP_MOVE, lua.OP_UNM, lua.OP_NOT, lua.OP_LEN:
		e.reads, e.writes = fields(b), fields(a)
	case lua.OP_GETTABLE, lua.OP_GETTABLEKS, lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
		e.reads, e.writes = fields(b, c), fields(a)
	case lua.OP_SELF:
		e.reads, e.writes = fields(b, c), span(a, top)
	case lua.OP_CONCAT:
		e.reads, e.writes = span(b, c), span(b, c).with(fields(a))
	case lua.OP_SETUPVAL, lua.OP_SETGLOBAL:
		e.reads = fields(a)
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		e.reads = fields(a, b, c)
	case lua.OP_SETLIST:
		if e.reads = upTo(a + b); c == 0 {
			words, e.next = 2, pc+2
		}
	case lua.OP_JMP:
		if e.next += inst.Jump(); e.next <= pc && (pc == 0 || opcode.Instruction(p.Code[pc-1]).Op() != lua.OP_TFORLOOP) {
			f.effects[e.next].startsTurn = true
		}
	case lua.OP_EQ, lua.OP_LT, lua.OP_LE:
		e.reads, e.next, e.other = fields(b, c), pc+2, pc+1
	case lua.OP_TEST:
		e.reads, e.next, e.other = fields(a), pc+2, pc+1
	case lua.OP_TESTSET:
		e.reads, e.writes, e.next, e.other = fields(a, b), fields(a), pc+2, pc+1
	case lua.OP_FORPREP:
		e.reads, e.writes, e.next = span(a, a+2), span(a, a+2), pc+1+inst.Jump()
	case lua.OP_FORLOOP:
		e.reads, e.writes, e.other = span(a, a+2), fields(a, a+3), pc+1+inst.Jump()
		e.startsTurn = true
		for inside := e.other; inside <= pc; inside++ {
			f.effects[inside].steps = f.effects[inside].steps.with(fields(a + 2))
		}
	case lua.OP_TFORLOOP:
		e.reads, e.writes, e.next, e.other = span(a, a+2), span(a+2, top), pc+2, pc+1
		e.startsTurn = true
	case lua.OP_CALL, lua.OP_TAILCALL:
		e.reads, e.writes = upTo(a+b-1), span(a, top)
	case lua.OP_RETURN:
		e.reads, e.next = upTo(a+b-2), nowhere
	case lua.OP_VARARG:
		e.writes = span(a, top)
	case lua.OP_CLOSURE:
		words += int(p.FunctionPrototypes[inst.Wide()].NumUpvalues)
		e.writes, e.next = fields(a), pc+words
		for _, word := range p.Code[pc+1 : pc+words] {
			if capture := opcode.Instruction(word); capture.Op() == lua.OP_MOVE {
				f.captured = f.captured.with(fields(capture.B()))
			}
		}
	}
	return words
}
