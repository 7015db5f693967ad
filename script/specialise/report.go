package specialise

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// report tells of the function as a whole, or of the instruction at pc.
func (fn *function) report(pc int, news string) {
	if fn.log == nil {
		return
	}
	p := fn.proto
	at, what := max(p.LineDefined, 1), "function"
	if pc != nowhere {
		at, what = p.DbgSourcePositions[pc], fmt.Sprint("function at line ", p.LineDefined)
	}
	if p.LineDefined == 0 {
		what = "main chunk"
	}
	line := fmt.Sprintf("%s:%d: %s %s", p.SourceName, at, what, news)
	if !fn.reported[line] {
		fn.reported[line] = true
		fmt.Fprintln(fn.log, line)
	}
}

// explain reports why the VM gets an instruction, unless it always does.
func (b *builder) explain() {
	if b.log == nil {
		return
	}
	typeOf := func(operand int) lua.LValueType { return b.peek(operand).Type() }
	var why string
	a, x, y := b.inst.A(), b.inst.B(), b.inst.C()
	switch b.inst.Op() {
	case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
		why = fmt.Sprintf("arithmetic on a %s and a %s", typeOf(x), typeOf(y))
	case lua.OP_UNM, lua.OP_LEN:
		why = fmt.Sprintf("an operator on a %s", typeOf(x))
	case lua.OP_EQ, lua.OP_LT, lua.OP_LE:
		why = fmt.Sprintf("a comparison of a %s and a %s", typeOf(x), typeOf(y))
	case lua.OP_GETTABLE, lua.OP_GETTABLEKS, lua.OP_SELF:
		why = fmt.Sprintf("a look-up in the metatable of a %s", typeOf(x))
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		why = fmt.Sprintf("a store through the metatable of a %s", typeOf(a))
	case lua.OP_GETGLOBAL:
		why = fmt.Sprintf("the global %s, which is not set", b.proto.Constants[b.inst.Wide()])
	case lua.OP_SETGLOBAL:
		why = fmt.Sprintf("an assignment to the global %s, which is not set", b.proto.Constants[b.inst.Wide()])
	case lua.OP_VARARG:
		why = `"..."`
	default:
		return
	}
	b.report(b.pc, "leaves to the VM "+why)
}
