package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// operand reads a register or a constant.
func operand(registers, constants []lua.LValue, field int) lua.LValue {
	if field >= opcode.Constant {
		return constants[field-opcode.Constant]
	}
	return registers[field]
}

func numbers(registers, constants []lua.LValue, inst opcode.Instruction) (a, b lua.LNumber, ok bool) {
	a, ok = operand(registers, constants, inst.B()).(lua.LNumber)
	b, also := operand(registers, constants, inst.C()).(lua.LNumber)
	return a, b, ok && also
}

// Truth is whether v is neither nil nor false.
func Truth(v lua.LValue) bool {
	if b, isBool := v.(lua.LBool); isBool {
		return bool(b)
	}
	return !table.IsNil(v)
}

func orNil(v lua.LValue) lua.LValue {
	if v == nil {
		return lua.LNil
	}
	return v
}

// count returns how many values, from register first on, a call passes or a return gives.
func (t *Thread) count(inst opcode.Instruction, first int) int {
	if inst.B() == 0 {
		return t.reg.Top - first
	}
	return inst.B() - 1
}

// branch returns the pc after a test at pc-1, and after the jump that follows it if that is taken.
func branch(code []uint32, pc int, taken bool) int {
	if jump := opcode.Instruction(code[pc]); taken && jump.Op() == lua.OP_JMP {
		return pc + 1 + jump.Jump()
	}
	return pc + 1
}

// Repeats reports whether a numeric for goes on with the index i.
func Repeats(i, limit, step float64) bool {
	if step > 0 {
		return i <= limit
	}
	return i >= limit
}
