package compile

import "github.com/yuin/gopher-lua/ast"

// padLoopHead starts a loop's body with a placeholder. If it started with a
// jump, the library's jump-to-jump pass would send the loop somewhere else.
func (c *corrector) padLoopHead(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	return append([]ast.Stmt{c.placeholderStatement(loop, mark{})}, body...)
}

// evaluateIteratorFirst computes the three values of a generic for in a block
// of their own, whose registers the loop then takes over. The library leaves
// missing values stale and overwrites the result of a nested call.
func (c *corrector) evaluateIteratorFirst(loop *ast.GenericForStmt) ast.Stmt {
	values := like(loop, &ast.LocalAssignStmt{Names: []string{"(f)", "(s)", "(c)"}, Exprs: loop.Exprs})
	loop.Exprs = make([]ast.Expr, len(loop.Names))
	for i := range loop.Exprs {
		loop.Exprs[i] = c.placeholder(loop, mark{})
	}
	return like(loop, &ast.DoBlockStmt{Stmts: []ast.Stmt{like(loop, &ast.DoBlockStmt{Stmts: []ast.Stmt{values}}), loop}})
}

// closeBeforeBreak closes the captured locals that a break leaves. The library
// forgets those of inner blocks, whose closures then read other variables.
func (c *corrector) closeBeforeBreak(s *ast.BreakStmt) ast.Stmt {
	outside := c.chunk.site(c.loop).Scope
	for local := c.chunk.site(s.Line()).Scope; local != outside; local = local.Outer {
		if local.Captured {
			closing := c.placeholderStatement(s, mark{kind: closeUpvalues, register: outside.Count})
			return like(s, &ast.DoBlockStmt{Stmts: []ast.Stmt{closing, s}})
		}
	}
	return s
}
