package compile

import (
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// assignThroughTemporaries evaluates everything into fresh locals, then assigns
// one target at a time, last first. The library writes to a local while it is
// still evaluating, so that "a, b = b, a" and "x = u and u.name" go wrong.
func (c *corrector) assignThroughTemporaries(s *ast.AssignStmt) ast.Stmt {
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 && c.isSafeAssignment(s.Lhs[0], s.Rhs[0]) {
		return s
	}
	declaration := like(s, &ast.LocalAssignStmt{})
	temporary := func(original ast.Expr) ast.Expr {
		name := "(temporary " + strconv.Itoa(len(declaration.Names)) + ")"
		declaration.Names = append(declaration.Names, name)
		return like(original, &ast.IdentExpr{Value: name})
	}
	save := func(part *ast.Expr) {
		if local := c.local(*part); local == nil || c.assigns(s, local) {
			declaration.Exprs = append(declaration.Exprs, *part)
			*part = temporary(*part)
		}
	}
	for _, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			save(&field.Object)
			if _, isConstant := constantTruth(field.Key); !isConstant {
				save(&field.Key)
			}
		}
	}
	declaration.Exprs = append(declaration.Exprs, s.Rhs...)
	var stores []ast.Stmt
	for _, target := range s.Lhs {
		stores = append(stores, like(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{temporary(target)}}))
	}
	slices.Reverse(stores)
	return like(s, &ast.DoBlockStmt{Stmts: append([]ast.Stmt{declaration}, stores...)})
}

func (c *corrector) isSafeAssignment(target, value ast.Expr) bool {
	if field, ok := target.(*ast.AttrGetExpr); ok {
		// A constant object is taken for a register. A key that the value's
		// evaluation can change is read too early.
		_, isConstant := constantTruth(field.Object)
		key := c.local(field.Key)
		return !isConstant && (key == nil || !key.Captured)
	}
	switch value.(type) {
	case *ast.LogicalOpExpr, *ast.Comma3Expr, *ast.FuncCallExpr:
		return c.local(target) == nil
	}
	return true
}

// local returns the variable if expr names a local of its own function.
func (c *corrector) local(expr ast.Expr) *syntax.Local {
	if name, ok := expr.(*ast.IdentExpr); ok {
		if local, isUpvalue := c.chunk.site(name.Line()).Scope.Lookup(name.Value); !isUpvalue {
			return local
		}
	}
	return nil
}

func (c *corrector) assigns(s *ast.AssignStmt, local *syntax.Local) bool {
	return slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool { return c.local(target) == local })
}

// hideLocalFromItsFunction adds a second value to "local f = function", which
// the library would take for "local function f".
func (c *corrector) hideLocalFromItsFunction(s *ast.LocalAssignStmt) {
	if len(s.Names) == 1 && len(s.Exprs) == 1 {
		if _, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
			s.Exprs = append(s.Exprs, c.placeholder(s, mark{}))
		}
	}
}
