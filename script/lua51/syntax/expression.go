package syntax

import "github.com/yuin/gopher-lua/ast"

const unaryPrecedence = 7

// precedence is 0 for a token that is no binary operator.
func precedence(operator string) int {
	switch operator {
	case "or":
		return 1
	case "and":
		return 2
	case "<", ">", "<=", ">=", "~=", "==":
		return 3
	case "..":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "%":
		return 6
	case "^":
		return unaryPrecedence + 1
	}
	return 0
}

func binary(operator string, left, right ast.Expr) ast.Expr {
	switch operator {
	case "or", "and":
		return &ast.LogicalOpExpr{Operator: operator, Lhs: left, Rhs: right}
	case "<", ">", "<=", ">=", "~=", "==":
		return &ast.RelationalOpExpr{Operator: operator, Lhs: left, Rhs: right}
	case "..":
		return &ast.StringConcatOpExpr{Lhs: left, Rhs: right}
	}
	return &ast.ArithmeticOpExpr{Operator: operator, Lhs: left, Rhs: right}
}

// Single makes a call or "..." yield exactly one value, as parentheses do.
func Single(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return expr
}

func (p *parser) expressions() []ast.Expr {
	list := []ast.Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() ast.Expr { return p.tighterThan(0) }

// tighterThan parses an expression whose operators bind tighter than floor.
func (p *parser) tighterThan(floor int) ast.Expr {
	p.enter()
	left := p.unary()
	for count := 0; precedence(p.token.kind) > floor; count++ {
		p.checkChain(count)
		operator := p.token.kind
		level := precedence(operator)
		if operator == ".." || operator == "^" {
			level-- // they group to the right
		}
		p.advance()
		left = here(p, binary(operator, left, p.tighterThan(level)))
	}
	p.depth--
	return left
}

func (p *parser) unary() ast.Expr {
	switch {
	case p.accept("not"):
		return here(p, &ast.UnaryNotOpExpr{Expr: p.tighterThan(unaryPrecedence)})
	case p.accept("-"):
		return here(p, &ast.UnaryMinusOpExpr{Expr: p.tighterThan(unaryPrecedence)})
	case p.accept("#"):
		return here(p, &ast.UnaryLenOpExpr{Expr: p.tighterThan(unaryPrecedence)})
	case p.accept("function"):
		return p.function(p.line, nil)
	case p.token.kind == "{":
		return p.constructor()
	}
	if literal := p.literal(); literal != nil {
		p.advance()
		return here(p, literal)
	}
	expr, _ := p.suffixed()
	return expr
}

func (p *parser) literal() ast.Expr {
	switch p.token.kind {
	case numberToken:
		return &ast.NumberExpr{Value: p.token.text}
	case stringToken:
		return &ast.StringExpr{Value: p.token.value}
	case "nil":
		return &ast.NilExpr{}
	case "true":
		return &ast.TrueExpr{}
	case "false":
		return &ast.FalseExpr{}
	case "...":
		if !p.vararg {
			p.reject("cannot use '...' outside a vararg function")
		}
		return &ast.Comma3Expr{}
	}
	return nil
}

func (p *parser) variable() ast.Expr {
	name := p.identifier()
	if local, isUpvalue := p.scope.Lookup(name); isUpvalue {
		local.Captured = true
	}
	return here(p, &ast.IdentExpr{Value: name})
}

func (p *parser) fieldName() ast.Expr { return here(p, &ast.StringExpr{Value: p.identifier()}) }

func (p *parser) field(object ast.Expr) ast.Expr {
	return here(p, &ast.AttrGetExpr{Object: object, Key: p.fieldName()})
}

// suffixed parses a name or a parenthesised expression with its fields and
// calls. The result is bare unless it is wholly in parentheses.
func (p *parser) suffixed() (expr ast.Expr, bare bool) {
	switch line := p.line; {
	case p.token.kind == nameToken:
		expr, bare = p.variable(), true
	case p.accept("("):
		expr = Single(p.expression())
		p.expectClosing(")", "(", line)
	default:
		p.reject("unexpected symbol")
	}
	for count := 0; ; count++ {
		p.checkChain(count)
		longer := p.suffix(expr)
		if longer == nil {
			return expr, bare
		}
		expr, bare = longer, true
	}
}

func (p *parser) suffix(expr ast.Expr) ast.Expr {
	switch p.token.kind {
	case ".":
		p.advance()
		return p.field(expr)
	case "[":
		return here(p, &ast.AttrGetExpr{Object: expr, Key: p.bracketed()})
	case ":":
		if p.peek(0) == ':' {
			p.reject(noGoto)
		}
		p.advance()
		return p.arguments(&ast.FuncCallExpr{Receiver: expr, Method: p.identifier()})
	case "(", "{", stringToken:
		return p.arguments(&ast.FuncCallExpr{Func: expr})
	}
	return nil
}

func (p *parser) bracketed() ast.Expr {
	p.expect("[")
	key := p.expression()
	p.expect("]")
	return key
}

func (p *parser) arguments(call *ast.FuncCallExpr) ast.Expr {
	line := p.line
	switch p.token.kind {
	case "(":
		if line != p.lastLine {
			p.reject("ambiguous syntax (function call x new statement)")
		}
		if p.advance(); p.token.kind != ")" {
			call.Args = p.expressions()
		}
		p.expectClosing(")", "(", line)
	case "{", stringToken:
		call.Args = []ast.Expr{p.unary()} // stops after the one literal
	default:
		p.reject("function arguments expected")
	}
	return at(p, line, call)
}

// constructor follows the table's site with one for each keyed field.
func (p *parser) constructor() ast.Expr {
	line, table := p.line, &ast.TableExpr{}
	var keyed []Site
	for p.advance(); p.token.kind != "}"; {
		field := &ast.Field{}
		if p.token.kind == "[" {
			field.Key = p.bracketed()
		} else if p.token.kind == nameToken && p.lookahead() == "=" {
			field.Key = p.fieldName()
		}
		if field.Key != nil {
			p.expect("=")
		}
		field.Value = p.expression()
		table.Fields = append(table.Fields, field)
		if field.Key != nil {
			keyed = append(keyed, Site{Line: p.lastLine, Scope: p.scope})
		}
		if !p.accept(",") && !p.accept(";") {
			break
		}
	}
	p.expectClosing("}", "{", line)
	here(p, table)
	p.sites = append(p.sites, keyed...)
	return table
}

// function parses from the parameter list to "end".
func (p *parser) function(line int, parameters []string) ast.Expr {
	fn := &ast.FunctionExpr{ParList: p.parameters(parameters)}
	outer, vararg, inLoop := p.scope, p.vararg, p.inLoop
	p.scope, p.vararg, p.inLoop = &Local{Outer: outer}, fn.ParList.HasVargs, false
	p.declare(fn.ParList.Names...)
	if p.vararg {
		p.declare("arg")
	}
	body := p.statements()
	p.expectClosing("end", "function", line)
	fn.SetLastLine(len(p.sites))
	fn.Stmts = p.endWithReturn(body)
	p.scope, p.vararg, p.inLoop = outer, vararg, inLoop
	return at(p, line, fn)
}

func (p *parser) parameters(names []string) *ast.ParList {
	list := &ast.ParList{Names: names}
	p.expect("(")
	for more := p.token.kind != ")"; more; more = !list.HasVargs && p.accept(",") {
		switch {
		case p.accept("..."):
			list.HasVargs = true
		case p.token.kind == nameToken:
			list.Names = append(list.Names, p.identifier())
		default:
			p.reject("<name> or '...' expected")
		}
	}
	p.expect(")")
	return list
}
