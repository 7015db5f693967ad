package interp

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// Level is a call in progress. The zero Level is one that a tail call replaced.
type Level struct {
	Function *lua.LFunction
	frame    *layout.Frame
}

// Level returns the call n levels below the running one.
func (t *Thread) Level(n int) (level Level, ok bool) {
	for f := t.state.CurrentFrame; f != nil && n >= 0; f = f.Parent {
		if n == 0 {
			return Level{f.Fn, f}, true
		}
		if n <= f.TailCall {
			return Level{}, true
		}
		n -= 1 + f.TailCall
	}
	return Level{}, false
}

// Line returns the current line, or -1 if the call is not in Lua code.
func (l Level) Line() int {
	if l.frame == nil || l.Function.IsG {
		return -1
	}
	return l.Function.Proto.DbgSourcePositions[max(0, l.frame.Pc-1)]
}

// Name returns what the caller called the function.
func (l Level) Name() compile.Variable {
	if l.frame == nil || l.frame.TailCall > 0 || l.frame.Parent == nil || l.frame.Parent.Fn.IsG {
		return compile.Variable{}
	}
	caller, pc := l.frame.Parent.Fn.Proto, l.frame.Parent.Pc-1
	switch inst := opcode.Instruction(caller.Code[pc]); {
	case isCall(inst):
		return compile.Operand(caller, pc, 0)
	case inst.Op() == lua.OP_TFORLOOP:
		return compile.Variable{Kind: "local", Name: "(for generator)"}
	}
	return compile.Variable{}
}

// Local returns the name and register of a call's local number n, or "".
func (t *Thread) Local(l Level, n int) (name string, register *lua.LValue) {
	if l.Line() >= 0 {
		if name = compile.LocalName(l.Function.Proto, l.frame.Pc-1, n); name != "" {
			if t.Tier != nil {
				t.Tier.Settle(t, l.frame)
			}
			register = &t.reg.Array[l.frame.LocalBase+n-1]
		}
	}
	return name, register
}

// Where returns "name:line: " for a level, or "" if it is not in Lua code.
func (t *Thread) Where(n int) string {
	level, _ := t.Level(n)
	if level.Line() < 0 {
		return ""
	}
	return level.Function.Proto.SourceName + ":" + strconv.Itoa(level.Line()) + ": "
}

// Traceback lists the calls from level first down, leaving out the middle of a long list.
func (t *Thread) Traceback(first int) string {
	const head, tail = 11, 10
	levels := 0
	for f := t.state.CurrentFrame; f != nil; f = f.Parent {
		levels += 1 + f.TailCall
	}
	lines := []string{"stack traceback:"}
	for n := max(0, first); n < levels; n++ {
		if n == first+head && levels-n > tail+1 {
			lines, n = append(lines, "..."), levels-tail
		}
		level, _ := t.Level(n)
		lines = append(lines, level.describe())
	}
	return strings.Join(lines, "\n\t")
}

func (l Level) describe() string {
	if l.Function == nil {
		return "(tail call): ?"
	}
	name, p := l.Name().Name, l.Function.Proto
	switch {
	case l.Function.IsG && name == "":
		return "[C]: ?"
	case l.Function.IsG:
		return fmt.Sprintf("[C]: in function '%s'", name)
	case name != "":
		return fmt.Sprintf("%s:%d: in function '%s'", p.SourceName, l.Line(), name)
	case p.LineDefined == 0:
		return fmt.Sprintf("%s:%d: in main chunk", p.SourceName, l.Line())
	}
	return fmt.Sprintf("%s:%d: in function <%[1]s:%[3]d>", p.SourceName, l.Line(), p.LineDefined)
}
