package compile

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// Variable is how a message refers to a value. Kind is "global", "local",
// "upvalue", "field" or "method", or empty for a value with no name.
type Variable struct{ Kind, Name string }

// Operand names operand n, from 0, of the instruction at pc: the thing that it
// calls or indexes, or a side of its operator.
func Operand(p *lua.FunctionProto, pc, n int) Variable {
	o := originOf(p)
	if o == nil || pc < 0 {
		return Variable{}
	}
	var operand ast.Expr
	switch e := o.chunk.site(o.sites[pc]).Node.(type) {
	case *ast.AttrGetExpr:
		operand = e.Object
	case *ast.UnaryMinusOpExpr:
		operand = e.Expr
	case *ast.UnaryLenOpExpr:
		operand = e.Expr
	case *ast.ArithmeticOpExpr:
		operand = [...]ast.Expr{e.Lhs, e.Rhs}[n]
	case *ast.StringConcatOpExpr:
		operand = concatenated(e, n)
	case *ast.FuncCallExpr:
		if operand = e.Func; opcode.Instruction(p.Code[pc]).Op() == lua.OP_SELF {
			operand = e.Receiver
		} else if operand == nil {
			return Variable{"method", e.Method}
		}
	default:
		return Variable{}
	}
	return o.chunk.describe(operand)
}

func concatenated(chain ast.Expr, n int) ast.Expr {
	link, ok := chain.(*ast.StringConcatOpExpr)
	switch {
	case !ok:
		return chain
	case n == 0:
		return link.Lhs
	}
	return concatenated(link.Rhs, n-1)
}

func (c *Chunk) describe(expr ast.Expr) Variable {
	site := c.site(expr.Line()) // a temporary has the site of what it holds
	switch e := site.Node.(type) {
	case *ast.IdentExpr:
		switch local, isUpvalue := site.Scope.Lookup(e.Value); {
		case local == nil:
			return Variable{"global", e.Value}
		case isUpvalue:
			return Variable{"upvalue", e.Value}
		}
		return Variable{"local", e.Value}
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return Variable{"field", key.Value}
		}
		return Variable{"field", "?"}
	}
	return Variable{}
}

// Locals returns how many locals are in scope at pc.
func Locals(p *lua.FunctionProto, pc int) int {
	if o := originOf(p); o != nil && o.chunk.site(o.sites[pc]).Scope != nil {
		return o.chunk.site(o.sites[pc]).Scope.Count
	}
	return 0
}

// LocalName returns the name of local number n, from 1, at pc, or "". The
// library's own table of locals has the wrong scopes.
func LocalName(p *lua.FunctionProto, pc, n int) string {
	var scope *syntax.Local
	if o := originOf(p); o != nil && pc >= 0 {
		scope = o.chunk.site(o.sites[pc]).Scope
	}
	for ; scope != nil && scope.Name != ""; scope = scope.Outer {
		if scope.Count == n {
			return scope.Name
		}
	}
	return ""
}
