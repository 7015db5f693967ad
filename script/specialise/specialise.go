// Package specialise makes hot Lua functions faster, without changing what they do.
//
// A function starts on the VM. Once it is hot, each instruction is translated
// when it is next reached, for the values that it then has, into ops on unboxed
// numbers. A state says where each register's value is at that point, so moves,
// constants and look-ups of library functions need no op at all.
//
// An op checks its operands before it has any effect. If they do not suit it, the
// instruction is translated once more, for those. What has no op, or would raise
// an error or call a metamethod, the VM does in the same frame. So nothing is ever
// done twice or undone, and messages, lines and tracebacks are the VM's own.
//
//	flow               which registers an instruction uses, and which are live
//	state              where values are, and the ops that move them
//	translate          the order of translation, and joins
//	operators, tables  the ops for each instruction
//	calls, strings     those for calls, and for the library's work in place of one
//	iterators          those for a generic for
//	assume             what is taken for constant, and how that is checked
//	ops, compute, run  the ops, and the two loops that run them
//	report             what users are told
//
// The rest are shortcuts, each explained at its top: choose, batch, scratch and fields.
package specialise

import (
	"io"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
)

// The modes.
const (
	On  = "on"
	Off = "off"
	Log = "log" // on, and say what is specialised
)

const (
	// usualWarmUp is how many instructions the VM runs for each one in a function before
	// that is hot: about what translating them costs.
	usualWarmUp  = 100
	maxFunctions = 4096 // remembered at once, since a script can compile any number
)

// Specialiser is the interp.Tier of one Lua state.
type Specialiser struct {
	main                          *interp.Thread
	log                           io.Writer
	warmUp, maxVersions, passCost int
	library                       map[*lua.LFunction]string // the standard functions, with their names
	nextItem, nextEntry           lua.LValue                // the iterators of ipairs and pairs
	gsub                          lua.LValue
	visited                       int // bytes, for the gsub that is about to be called
	functions                     map[*lua.FunctionProto]*function
	recent                        [64]*function
	reported                      map[string]bool
	translated                    int // ops so far
	scratch                       scratch
}

// function is what is known of one prototype.
type function struct {
	*Specialiser
	proto *lua.FunctionProto
	cold  int // instructions left for the VM
	*flow
	code     *code
	doubts   map[int]int // by pc: how often what was assumed there proved wrong
	discards int
	visits   [2]*visit // by the number of arguments
}

// thread is what specialised frames keep beside a thread's registers.
type thread struct {
	*scratch
	numbers []float64 // one for each register
	waiting []*op     // by frame: the op that has called out, or nil if the VM runs the frame
}

// New returns a specialiser for L and its threads. L must still have the standard globals.
func New(L *lua.LState) *Specialiser {
	t := interp.Of(L)
	s := &Specialiser{
		main: t, warmUp: usualWarmUp, maxVersions: usualVersions, passCost: usualPassCost,
		functions: map[*lua.FunctionProto]*function{}, reported: map[string]bool{},
	}
	s.learnLibrary(t)
	return s
}

// Start sets the mode. No Lua function may be running.
func (s *Specialiser) Start(mode string, log io.Writer) {
	s.main.Tier, s.log = s, nil
	switch mode {
	case Off:
		s.main.Tier = nil
	case Log:
		s.log = log
	}
}

// Forget drops all translations, and the values that they hold on to. No Lua function may be running.
func (s *Specialiser) Forget() {
	s.main.Tiered, s.scratch = nil, scratch{}
	s.forgetFunctions()
}

func (s *Specialiser) forgetFunctions() {
	clear(s.functions)
	clear(s.recent[:])
}

func (s *Specialiser) functionOf(p *lua.FunctionProto) *function {
	recent := &s.recent[uint(p.LineDefined+len(p.Code))%uint(len(s.recent))]
	if *recent == nil || (*recent).proto != p {
		*recent = s.lookUp(p)
	}
	return *recent
}

func (s *Specialiser) lookUp(p *lua.FunctionProto) *function {
	fn := s.functions[p]
	if fn == nil {
		if len(s.functions) == maxFunctions {
			s.forgetFunctions()
		}
		fn = &function{Specialiser: s, proto: p, cold: s.warmUp * len(p.Code)}
		s.functions[p] = fn
	}
	return fn
}

func (s *Specialiser) threadOf(t *interp.Thread) *thread {
	th, ok := t.Tiered.(*thread)
	if !ok {
		th = &thread{scratch: &s.scratch}
		t.Tiered = th
	}
	return th
}

func (th *thread) numbersOf(f *layout.Frame) *numbers { return (*numbers)(th.numbers[f.LocalBase:]) }

func (th *thread) waitingIn(f *layout.Frame) *op {
	if f.Idx >= len(th.waiting) {
		return nil
	}
	return th.waiting[f.Idx]
}

// Run implements interp.Tier.
func (s *Specialiser) Run(t *interp.Thread, f *layout.Frame) interp.Stop {
	th := s.threadOf(t)
	o := th.waitingIn(f)
	if o != nil && f.Pc > 0 {
		return th.run(t, f, o.next)
	} else if o != nil { // left by an earlier call
		th.waiting[f.Idx] = nil
	}
	fn := s.functionOf(f.Fn.Proto)
	if fn.cold > 0 {
		stop, left := t.Interpret(f, fn.cold)
		if fn.cold = left; stop != interp.Paused {
			return stop
		}
	}
	if !th.makeRoom(t, f) {
		stop, _ := t.Interpret(f, math.MaxInt)
		return stop
	}
	return th.run(t, f, fn.entry(f.Pc))
}

func (th *thread) makeRoom(t *interp.Thread, f *layout.Frame) bool {
	if f.LocalBase+interp.Window > len(th.numbers) {
		th.numbers = append(th.numbers, make([]float64, f.LocalBase+interp.Window)...)
	}
	if f.Idx >= len(th.waiting) {
		th.waiting = append(th.waiting, make([]*op, f.Idx+1)...)
	}
	return t.MakeRoom(f)
}

// Settle implements interp.Tier. The frame will go on in the VM.
func (s *Specialiser) Settle(t *interp.Thread, f *layout.Frame) {
	if th := s.threadOf(t); th.waitingIn(f) != nil {
		th.settle(t, f, th.waiting[f.Idx].state)
	}
}

// settle boxes every value into its register, and hands the frame to the VM.
func (th *thread) settle(t *interp.Thread, f *layout.Frame, s *state) {
	v := view{t, f, t.Registers(f), th.numbersOf(f)}
	for register := range s.slots {
		v.registers[register] = v.valueOf(s, register)
	}
	th.waiting[f.Idx] = nil
}
