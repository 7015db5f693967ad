package interp

import (
	"runtime"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// maxDepth bounds the calls in progress on a thread and the threads that resumed it, and so Go's stack too.
const maxDepth = 50_000

// callStack grows on demand and never moves a frame. The library's two stacks
// either cost their full depth up front or cannot be unwound correctly.
type callStack struct {
	frames    []*layout.Frame
	sp, limit int
	below     int // the depth of the threads that resumed this one
	thread    *Thread
}

// grow adds frames with their Idx and Parent set for good.
func (s *callStack) grow() {
	if s.sp >= s.limit {
		s.RegistryOverflow()
	}
	parent, more := s.Last(), make([]layout.Frame, max(4, len(s.frames)))
	for i := range more {
		more[i].Idx, more[i].Parent = len(s.frames), parent
		parent = &more[i]
		s.frames = append(s.frames, parent)
	}
}

func (s *callStack) At(sp int) *layout.Frame { return s.frames[sp] }
func (s *callStack) FreeAll()                {}
func (s *callStack) IsEmpty() bool           { return s.sp == 0 }
func (s *callStack) IsFull() bool            { return s.sp >= s.limit }
func (s *callStack) SetSp(sp int)            { s.sp = sp }
func (s *callStack) Sp() int                 { return s.sp }
func (s *callStack) RegistryOverflow()       { s.thread.Fail("stack overflow") }

func (s *callStack) Last() *layout.Frame {
	if s.sp == 0 {
		return nil
	}
	return s.frames[s.sp-1]
}

func (s *callStack) Pop() *layout.Frame {
	s.sp--
	return s.frames[s.sp]
}

func (s *callStack) Push(frame layout.Frame) {
	if s.sp == len(s.frames) {
		s.grow()
	}
	frame.Idx = s.sp
	*s.frames[s.sp] = frame
	s.sp++
}

var stackMethods = []any{
	(*callStack).At, (*callStack).FreeAll, (*callStack).IsEmpty, (*callStack).IsFull, (*callStack).Last,
	(*callStack).Pop, (*callStack).Push, (*callStack).SetSp, (*callStack).Sp, (*callStack).RegistryOverflow,
}

// keepStackMethods stops the linker from dropping methods that only the library calls, through its own interface.
func keepStackMethods() { runtime.KeepAlive(stackMethods) }
