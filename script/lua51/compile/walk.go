package compile

import "github.com/yuin/gopher-lua/ast"

// maxBranches keeps the library's jump labels, up to four for a branch, within their 17 bits.
const maxBranches = 30_000

func (c *corrector) countBranch(node ast.PositionHolder) {
	if c.branches++; c.branches > maxBranches {
		c.refuse(node.Line())
	}
}

func (c *corrector) block(body []ast.Stmt) []ast.Stmt {
	for i, stmt := range body {
		body[i] = c.statement(stmt)
	}
	return body
}

func (c *corrector) loopBody(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	c.countBranch(loop)
	outer := c.loop
	c.loop = loop.Line()
	body = c.padLoopHead(loop, c.addCheckpoint(loop, c.block(body)))
	c.loop = outer
	return body
}

// statement corrects a statement's parts, then the statement.
func (c *corrector) statement(stmt ast.Stmt) ast.Stmt {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		c.list(s.Lhs)
		c.list(s.Rhs)
		return c.assignThroughTemporaries(s)
	case *ast.LocalAssignStmt:
		c.list(s.Exprs)
		c.hideLocalFromItsFunction(s)
	case *ast.FuncCallStmt:
		s.Expr = c.expression(s.Expr)
	case *ast.ReturnStmt:
		c.list(s.Exprs)
	case *ast.DoBlockStmt:
		c.block(s.Stmts)
	case *ast.IfStmt:
		c.countBranch(s)
		s.Condition, s.Then, s.Else = c.expression(s.Condition), c.block(s.Then), c.block(s.Else)
	case *ast.WhileStmt:
		s.Condition, s.Stmts = c.expression(s.Condition), c.loopBody(s, s.Stmts)
	case *ast.RepeatStmt:
		s.Condition, s.Stmts = c.expression(s.Condition), c.loopBody(s, s.Stmts)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step = c.expression(s.Init), c.expression(s.Limit), c.expression(s.Step)
		s.Stmts = c.loopBody(s, s.Stmts)
	case *ast.GenericForStmt:
		c.list(s.Exprs)
		s.Stmts = c.loopBody(s, s.Stmts)
		return c.evaluateIteratorFirst(s)
	case *ast.BreakStmt:
		return c.closeBeforeBreak(s)
	}
	return stmt
}

func (c *corrector) list(exprs []ast.Expr) {
	for i, expr := range exprs {
		exprs[i] = c.expression(expr)
	}
}

// expression corrects an expression's parts, then the expression. It passes nil through.
func (c *corrector) expression(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.AttrGetExpr:
		e.Object, e.Key = c.expression(e.Object), c.expression(e.Key)
	case *ast.FuncCallExpr:
		e.Func, e.Receiver = c.expression(e.Func), c.expression(e.Receiver)
		c.list(e.Args)
	case *ast.TableExpr:
		for _, field := range e.Fields {
			field.Key, field.Value = c.expression(field.Key), c.expression(field.Value)
		}
		c.deferLiterals(e)
		c.guardKeyedFields(e)
	case *ast.FunctionExpr:
		branches, literals := c.branches, c.literals
		c.branches, c.literals = 0, 0
		e.Stmts = c.addCheckpoint(e, c.block(e.Stmts))
		c.branches, c.literals = branches, literals
	case *ast.StringConcatOpExpr:
		e.Lhs, e.Rhs = c.expression(e.Lhs), c.expression(e.Rhs)
	case *ast.RelationalOpExpr:
		c.countBranch(e)
		e.Lhs, e.Rhs = c.expression(e.Lhs), c.expression(e.Rhs)
	case *ast.LogicalOpExpr:
		c.countBranch(e)
		e.Lhs, e.Rhs = c.expression(e.Lhs), c.expression(e.Rhs)
		return foldLogical(e)
	case *ast.UnaryNotOpExpr:
		e.Expr = c.expression(e.Expr)
		return foldNot(e)
	case *ast.UnaryLenOpExpr:
		e.Expr = c.expression(e.Expr)
	case *ast.UnaryMinusOpExpr:
		e.Expr = c.expression(e.Expr)
		return foldNumbers(e)
	case *ast.ArithmeticOpExpr:
		e.Lhs, e.Rhs = c.expression(e.Lhs), c.expression(e.Rhs)
		return foldNumbers(e)
	case *ast.NumberExpr:
		return foldNumbers(e)
	}
	return expr
}

// like gives a new node the site of the node that it stands for.
func like[N ast.PositionHolder](original ast.PositionHolder, node N) N {
	node.SetLine(original.Line())
	return node
}
