package compile

import (
	"math"
	"strconv"

	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// foldNumbers evaluates literals and arithmetic on them. The library would read
// 010 as octal and 1e999 as NaN, use another % and ^, and merge -0 with 0.
func foldNumbers(expr ast.Expr) ast.Expr {
	f, ok := evaluate(expr)
	if !ok {
		return expr
	}
	literal := func(f float64) ast.Expr {
		return like(expr, &ast.NumberExpr{Value: strconv.FormatFloat(f, 'e', -1, 64)})
	}
	zero := func() ast.Expr { // one that the library does not take for a constant
		return like(expr, &ast.UnaryLenOpExpr{Expr: like(expr, &ast.StringExpr{})})
	}
	switch {
	case math.IsNaN(f):
		return like(expr, &ast.ArithmeticOpExpr{Operator: "/", Lhs: zero(), Rhs: literal(0)})
	case f == 0 && math.Signbit(f):
		return like(expr, &ast.UnaryMinusOpExpr{Expr: zero()})
	}
	return literal(f)
}

// evaluate computes an expression whose operands are literals.
func evaluate(expr ast.Expr) (float64, bool) {
	switch e := expr.(type) {
	case *ast.UnaryMinusOpExpr:
		f, ok := literalValue(e.Expr)
		return -f, ok
	case *ast.ArithmeticOpExpr:
		a, leftOK := literalValue(e.Lhs)
		b, rightOK := literalValue(e.Rhs)
		return number.Apply(e.Operator[0], a, b), leftOK && rightOK
	}
	return literalValue(expr)
}

func literalValue(expr ast.Expr) (float64, bool) {
	if literal, ok := expr.(*ast.NumberExpr); ok {
		return number.Parse(literal.Value)
	}
	return 0, false
}

func constantTruth(expr ast.Expr) (truth, isConstant bool) {
	switch expr.(type) {
	case *ast.NilExpr, *ast.FalseExpr:
		return false, true
	case *ast.TrueExpr, *ast.NumberExpr, *ast.StringExpr:
		return true, true
	}
	return false, false
}

// foldLogical removes a constant first operand. It would compile to a jump,
// which must not begin a loop's condition: see padLoopHead.
func foldLogical(e *ast.LogicalOpExpr) ast.Expr {
	truth, isConstant := constantTruth(e.Lhs)
	switch {
	case !isConstant:
		return e
	case truth == (e.Operator == "or"):
		return e.Lhs
	}
	return syntax.Single(e.Rhs)
}

// foldNot exposes the constant in "not nil" to foldLogical.
func foldNot(e *ast.UnaryNotOpExpr) ast.Expr {
	truth, isConstant := constantTruth(e.Expr)
	switch {
	case !isConstant:
		return e
	case truth:
		return like(e, &ast.FalseExpr{})
	}
	return like(e, &ast.TrueExpr{})
}
