package compile

import (
	"math"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/opcode"
)

const maxRegisters = 200 // the library's limit

type markKind uint8

const (
	padding       markKind = iota // a placeholder to delete
	checkpoint                    // a placeholder to turn into OP_NOP
	closeUpvalues                 // a placeholder to turn into OP_CLOSE
	loadConstant                  // a placeholder to turn into OP_LOADK
)

// mark asks for a repair of the instruction that comes from one site.
type mark struct {
	kind     markKind
	register int
	value    lua.LValue
}

// placeholder returns a nil whose instruction will be repaired as m says.
func (c *corrector) placeholder(near ast.PositionHolder, m mark) ast.Expr {
	expr := &ast.NilExpr{}
	expr.SetLine(len(c.chunk.sites))
	c.chunk.sites = append(c.chunk.sites, c.chunk.site(near.Line()))
	c.marks[expr.Line()] = m
	return expr
}

// placeholderStatement declares no locals, so that it takes no register.
func (c *corrector) placeholderStatement(near ast.PositionHolder, m mark) ast.Stmt {
	return like(near, &ast.LocalAssignStmt{Exprs: []ast.Expr{c.placeholder(near, m)}})
}

// editor copies one function's code, with repairs.
type editor struct {
	*corrector
	proto     *lua.FunctionProto
	pc        int // in the old code
	code      []uint32
	sites     []int
	constants map[lua.LValue]int
	tables    [256]progress // of constructors, by register
}

func (e *editor) emit(inst opcode.Instruction) {
	e.code = append(e.code, uint32(inst))
	e.sites = append(e.sites, e.proto.DbgSourcePositions[e.pc])
}

// repair corrects p and the functions in it, and adds them to the chunk.
func (c *corrector) repair(p *lua.FunctionProto) {
	if len(p.DbgUpvalues) > math.MaxUint8 {
		c.refuse(p.LineDefined)
	}
	origin := &origin{chunk: c.chunk, index: len(c.chunk.Protos)}
	c.chunk.Protos = append(c.chunk.Protos, p)
	for _, child := range p.FunctionPrototypes {
		c.repair(child)
	}
	e := &editor{corrector: c, proto: p, constants: map[lua.LValue]int{}}
	e.code, e.sites = make([]uint32, 0, len(p.Code)), make([]int, 0, len(p.Code))
	e.copyCode()
	p.Code, origin.sites = e.code, e.sites
	p.Constants = append(p.Constants, origin)
	p.DbgSourcePositions = make([]int, len(e.sites))
	for pc, site := range e.sites {
		p.DbgSourcePositions[pc] = c.chunk.site(site).Line
	}
	p.LineDefined, p.LastLineDefined = c.chunk.site(p.LineDefined).Line, c.chunk.site(p.LastLineDefined).Line
}

func (e *editor) copyCode() {
	old := e.proto.Code
	moved := make([]int, len(old)+1) // the new place of each instruction
	var jumps []int
	for ; e.pc < len(old); e.pc++ {
		moved[e.pc] = len(e.code)
		inst := opcode.Instruction(old[e.pc])
		if op := inst.Op(); op == lua.OP_JMP || op == lua.OP_FORLOOP || op == lua.OP_FORPREP {
			jumps = append(jumps, e.pc)
		}
		e.copyInstruction(inst)
	}
	if len(jumps) > 0 && max(len(old), len(e.code)) > opcode.MaxJump { // the library lets a long jump wrap round
		e.refuse(e.proto.LineDefined)
	}
	for _, pc := range jumps {
		inst := opcode.Instruction(old[pc])
		e.code[moved[pc]] = uint32(inst.WithJump(moved[pc+1+inst.Jump()] - moved[pc] - 1))
	}
	for i, call := range e.proto.DbgCalls { // for the library's ArgError
		e.proto.DbgCalls[i] = lua.DbgCall{Name: "'" + call.Name + "'", Pc: moved[call.Pc]}
	}
}

func (e *editor) copyInstruction(inst opcode.Instruction) {
	site := e.proto.DbgSourcePositions[e.pc]
	switch inst.Op() {
	case lua.OP_LOADNIL:
		switch m, marked := e.marks[site]; {
		case !marked:
			e.emit(inst)
		case m.kind == checkpoint:
			e.emit(opcode.New(lua.OP_NOP, 0, 0, 0))
		case m.kind == closeUpvalues:
			e.emit(opcode.New(lua.OP_CLOSE, m.register, 0, 0))
		case m.kind == loadConstant:
			e.emit(opcode.New(lua.OP_LOADK, inst.A(), e.constant(m.value), 0))
		}
	case lua.OP_MOVE, lua.OP_MOVEN: // a run of moves would not survive the deletions
		if inst.A() != inst.B() {
			e.emit(opcode.New(lua.OP_MOVE, inst.A(), inst.B(), 0))
		}
	case lua.OP_CLOSURE:
		if inst.A() >= maxRegisters { // the library leaves this register out of a frame's size
			e.refuse(e.proto.LineDefined)
		}
		e.proto.NumUsedRegisters = max(e.proto.NumUsedRegisters, uint8(inst.A()+1))
		e.emit(inst)
		for range e.proto.FunctionPrototypes[inst.Wide()].NumUpvalues {
			e.pc++
			e.emit(opcode.Instruction(e.proto.Code[e.pc]))
		}
	case lua.OP_NEWTABLE:
		e.tables[inst.A()] = progress{}
		e.emit(sizeTable(inst, e.chunk.site(site).Node.(*ast.TableExpr)))
	case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
		e.emit(inst)
		e.locateKeyedField(inst, site)
	case lua.OP_SETLIST:
		if !e.stale[site] {
			e.numberBatch(inst)
		}
		if inst.C() == 0 {
			e.pc++
		}
	case lua.OP_FORLOOP, lua.OP_TFORLOOP:
		e.reserveLoopVariables(inst)
		e.emit(inst)
	default:
		e.emit(inst)
	}
}

// reserveLoopVariables counts registers that the library leaves out of a frame's size.
func (e *editor) reserveLoopVariables(inst opcode.Instruction) {
	variables := 1
	if inst.Op() == lua.OP_TFORLOOP {
		variables = max(inst.C(), 3) // the call needs three
	}
	e.proto.NumUsedRegisters = max(e.proto.NumUsedRegisters, uint8(inst.A()+3+variables))
}
