package syntax

import "github.com/yuin/gopher-lua/ast"

const noGoto = "Lua 5.1 has no goto or labels"

func (p *parser) blockEnds() bool {
	switch p.token.kind {
	case "else", "elseif", "end", "until", endToken:
		return true
	}
	return false
}

// statements parses to the end of a block and leaves its locals in scope.
func (p *parser) statements() (body []ast.Stmt) {
	p.enter()
	for last := false; !last && !p.blockEnds(); {
		last = p.token.kind == "return" || p.token.kind == "break"
		outer := p.scope
		if p.accept("local") {
			body = append(body, p.local()...)
		} else {
			body = append(body, p.statement())
		}
		if p.accept(";"); p.scope != outer {
			p.noteDeclaration(outer)
		}
	}
	p.depth--
	return body
}

// noteDeclaration records the local statement that has just ended.
func (p *parser) noteDeclaration(outer *Local) {
	d := Declaration{Locals: make([]*Local, p.scope.Count-outer.Count), Site: len(p.sites) - 1, Next: p.at, TopLevel: p.depth == 1}
	for local := p.scope; local != outer; local = local.Outer {
		d.Locals[local.Count-outer.Count-1] = local
	}
	if p.token.kind != endToken {
		d.Next -= len(p.token.text)
	}
	p.declarations = append(p.declarations, d)
}

func (p *parser) block() []ast.Stmt {
	outer := p.scope
	body := p.statements()
	p.scope = outer
	return body
}

// loopBody parses "do ... end" with the loop's variables in scope.
func (p *parser) loopBody(opener string, line int, variables ...string) []ast.Stmt {
	p.expect("do")
	outer, inLoop := p.scope, p.inLoop
	p.inLoop = true
	p.declare(variables...)
	body := p.statements()
	p.scope, p.inLoop = outer, inLoop
	p.expectClosing("end", opener, line)
	return body
}

func (p *parser) statement() ast.Stmt {
	line := p.line
	switch {
	case p.accept("if"):
		stmt := p.branches()
		p.expectClosing("end", "if", line)
		return stmt
	case p.accept("while"):
		return at(p, line, &ast.WhileStmt{Condition: p.expression(), Stmts: p.loopBody("while", line)})
	case p.accept("do"):
		body := p.block()
		p.expectClosing("end", "do", line)
		return here(p, &ast.DoBlockStmt{Stmts: body})
	case p.accept("for"):
		return p.forLoop(line)
	case p.accept("repeat"):
		return p.repeatLoop(line)
	case p.accept("function"):
		return p.namedFunction(line)
	case p.accept("return"):
		if p.blockEnds() || p.token.kind == ";" {
			return here(p, &ast.ReturnStmt{})
		}
		return here(p, &ast.ReturnStmt{Exprs: p.expressions()})
	case p.accept("break"):
		if !p.inLoop {
			p.reject("no loop to break")
		}
		return here(p, &ast.BreakStmt{})
	}
	return p.callOrAssignment()
}

// branches parses an if statement between its "if" and its "end".
func (p *parser) branches() ast.Stmt {
	var first, last *ast.IfStmt
	for count := 0; first == nil || p.accept("elseif"); count++ {
		p.checkChain(count)
		branch := here(p, &ast.IfStmt{Condition: p.expression()})
		p.expect("then")
		branch.Then = p.block()
		if first == nil {
			first = branch
		} else {
			last.Else = []ast.Stmt{branch}
		}
		last = branch
	}
	if p.accept("else") {
		last.Else = p.block()
	}
	return first
}

func (p *parser) forLoop(line int) ast.Stmt {
	name := p.identifier()
	if p.accept("=") {
		loop := &ast.NumberForStmt{Name: name, Init: p.expression()}
		p.expect(",")
		loop.Limit = p.expression()
		if p.accept(",") {
			loop.Step = p.expression()
		}
		loop.Stmts = p.loopBody("for", line, "(for index)", "(for limit)", "(for step)", name)
		return at(p, line, loop)
	}
	if p.token.kind != "," && p.token.kind != "in" {
		p.reject("'=' or 'in' expected")
	}
	loop := &ast.GenericForStmt{Names: p.moreNames(name)}
	p.expect("in")
	valuesLine := p.line
	loop.Exprs = p.expressions()
	hidden := []string{"(for generator)", "(for state)", "(for control)"}
	loop.Stmts = p.loopBody("for", line, append(hidden, loop.Names...)...)
	return at(p, valuesLine, loop)
}

func (p *parser) moreNames(first string) []string {
	names := []string{first}
	for p.accept(",") {
		names = append(names, p.identifier())
	}
	return names
}

func (p *parser) repeatLoop(line int) ast.Stmt {
	outer, inLoop := p.scope, p.inLoop
	p.inLoop = true
	loop := &ast.RepeatStmt{Stmts: p.statements()}
	p.expectClosing("until", "repeat", line)
	loop.Condition = p.expression()
	p.scope, p.inLoop = outer, inLoop
	return here(p, loop)
}

// namedFunction parses "function a.b:c() end" as the assignment that it stands for.
func (p *parser) namedFunction(line int) ast.Stmt {
	target := p.variable()
	var parameters []string
	for count := 0; p.accept("."); count++ {
		p.checkChain(count)
		target = p.field(target)
	}
	if p.accept(":") {
		target, parameters = p.field(target), []string{"self"}
	}
	return at(p, line, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{p.function(line, parameters)}})
}

// local parses what follows "local". A local function becomes "local f; f = function".
func (p *parser) local() []ast.Stmt {
	if p.accept("function") {
		p.require(nameToken)
		declaration := here(p, &ast.LocalAssignStmt{Names: []string{p.token.text}})
		p.declare(p.token.text)
		target := p.variable()
		value := p.function(p.line, nil)
		return []ast.Stmt{declaration, here(p, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})}
	}
	declaration := &ast.LocalAssignStmt{Names: p.moreNames(p.identifier())}
	if p.accept("=") {
		declaration.Exprs = p.expressions()
	}
	here(p, declaration)
	p.declare(declaration.Names...)
	return []ast.Stmt{declaration}
}

func (p *parser) callOrAssignment() ast.Stmt {
	if p.token.text == "goto" && p.lookahead() == nameToken || p.token.kind == ":" && p.peek(0) == ':' {
		p.reject(noGoto)
	}
	target, bare := p.suffixed()
	if _, isCall := target.(*ast.FuncCallExpr); isCall && bare {
		return here(p, &ast.FuncCallStmt{Expr: target})
	}
	stmt := &ast.AssignStmt{Lhs: []ast.Expr{p.assignable(target, bare)}}
	for p.accept(",") {
		stmt.Lhs = append(stmt.Lhs, p.assignable(p.suffixed()))
	}
	p.expect("=")
	stmt.Rhs = p.expressions()
	for _, target := range stmt.Lhs {
		p.sites[target.Line()].Line = p.lastLine
	}
	return here(p, stmt)
}

func (p *parser) assignable(target ast.Expr, bare bool) ast.Expr {
	if _, isCall := target.(*ast.FuncCallExpr); isCall || !bare {
		p.reject("syntax error")
	}
	return target
}
