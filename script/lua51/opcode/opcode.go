// Package opcode reads and writes the fields of gopher-lua's instructions,
// whose layout the library documents but does not export.
package opcode

const (
	// MaxOperand is the largest B or C.
	MaxOperand = 1<<9 - 1
	// MaxJump is the longest jump.
	MaxJump = 1<<17 - 1
	// Constant is the bit that makes B or C the index of a constant, not a register.
	Constant = 1 << 8
	// MaxWide is the largest index that B and C hold together.
	MaxWide = 1<<18 - 1
)

// Instruction is one word of a function's code.
type Instruction uint32

// New builds an instruction. With c zero, b may be wide.
func New(op, a, b, c int) Instruction { return Instruction(op<<26 | a<<18 | c<<9 | b) }

// Op is one of the library's OP_ constants.
func (i Instruction) Op() int { return int(i >> 26) }

// A is the first operand.
func (i Instruction) A() int { return int(i >> 18 & 0xff) }

// B is the second operand.
func (i Instruction) B() int { return int(i & MaxOperand) }

// C is the third operand.
func (i Instruction) C() int { return int(i >> 9 & MaxOperand) }

// Wide is B and C read as one index.
func (i Instruction) Wide() int { return int(i & MaxWide) }

// Jump is B and C read as a distance from the next instruction.
func (i Instruction) Jump() int { return i.Wide() - MaxJump }

// WithJump returns i with another distance.
func (i Instruction) WithJump(distance int) Instruction {
	return i&^MaxWide | Instruction(distance+MaxJump)
}
