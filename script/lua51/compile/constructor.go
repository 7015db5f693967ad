package compile

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// guardKeyedFields keeps keyed fields out of a constructor's list. The library
// spreads a last "k = f()" into it, and after each full batch of items stores
// the batch again, from stale registers, at every keyed field.
func (c *corrector) guardKeyedFields(table *ast.TableExpr) {
	items := 0
	for _, field := range table.Fields {
		if field.Key == nil {
			items++
			continue
		}
		syntax.Single(field.Value)
		if items > 0 && items%lua.FieldsPerFlush == 0 {
			c.stale[field.Key.Line()] = true
		}
	}
}

// deferLiterals hides a big data table's literals from the library, which
// compares each constant with all before it.
func (c *corrector) deferLiterals(table *ast.TableExpr) {
	hide := func(expr ast.Expr) ast.Expr {
		var value lua.LValue
		if f, ok := literalValue(expr); ok {
			value = lua.LNumber(f)
		} else if s, ok := expr.(*ast.StringExpr); ok {
			value = lua.LString(s.Value)
		} else {
			return expr
		}
		if c.literals++; c.literals < 1000 {
			return expr
		}
		return c.placeholder(expr, mark{kind: loadConstant, value: value})
	}
	for _, field := range table.Fields {
		field.Key, field.Value = hide(field.Key), hide(field.Value)
	}
}

// constant returns the index of a literal that deferLiterals hid.
func (e *editor) constant(value lua.LValue) int {
	index, known := e.constants[value]
	if !known {
		if index = len(e.proto.Constants); index > opcode.MaxWide {
			e.refuse(e.proto.LineDefined)
		}
		e.constants[value], e.proto.Constants = index, append(e.proto.Constants, value)
	}
	return index
}

// sizeTable gives a new table its true sizes; the library encodes them one way
// and decodes them another.
func sizeTable(inst opcode.Instruction, table *ast.TableExpr) opcode.Instruction {
	items, names := 0, 0
	for _, field := range table.Fields {
		switch field.Key.(type) {
		case nil:
			items++
		case *ast.StringExpr:
			names++
		}
	}
	return opcode.New(lua.OP_NEWTABLE, inst.A(), min(items, opcode.MaxOperand), min(names, opcode.MaxOperand))
}

// progress counts what a constructor has stored so far.
type progress struct{ batches, keyed int }

// locateKeyedField gives a constructor's store the line of its field, not that of the whole table.
func (e *editor) locateKeyedField(inst opcode.Instruction, site int) {
	if _, inConstructor := e.chunk.site(site).Node.(*ast.TableExpr); inConstructor {
		e.tables[inst.A()].keyed++
		e.sites[len(e.sites)-1] = site + e.tables[inst.A()].keyed
	}
}

// numberBatch stores a constructor's next batch of items. The library repeats
// a number when a call follows a full batch, and loses numbers above 511.
func (e *editor) numberBatch(inst opcode.Instruction) {
	e.tables[inst.A()].batches++
	batch := e.tables[inst.A()].batches
	if batch <= opcode.MaxOperand {
		e.emit(opcode.New(lua.OP_SETLIST, inst.A(), inst.B(), batch))
		return
	}
	e.emit(opcode.New(lua.OP_SETLIST, inst.A(), inst.B(), 0))
	e.emit(opcode.Instruction(batch))
}
