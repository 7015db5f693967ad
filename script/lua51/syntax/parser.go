package syntax

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

const (
	maxNesting = 200
	maxLocals  = 200
	maxChain   = 5000 // of operators or suffixes; the library compiles a chain in quadratic time
)

type parser struct {
	lexer
	token    token
	lastLine int // of the token before
	sites    []Site
	scope    *Local
	depth    int
	vararg   bool
	inLoop   bool

	declarations []Declaration
}

func (p *parser) advance() {
	p.lastLine = max(p.token.line, 1)
	p.token = p.scan()
}

// lookahead returns the kind of the next token. As in Lua, the current one then counts as being on its line.
func (p *parser) lookahead() string {
	ahead := p.lexer
	next := ahead.scan()
	p.token.line = next.line
	return next.kind
}

func (p *parser) reject(message string) {
	near := p.token.text
	if p.token.kind == stringToken && near[0] != '[' {
		near = near[:1] + p.token.value + near[:1]
	}
	if len(near) == 1 && (near[0] < ' ' || near[0] >= 0x7f) {
		near = fmt.Sprintf("char(%d)", near[0])
	}
	p.fail(message, near)
}

func (p *parser) accept(kind string) bool {
	if p.token.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) require(kind string) {
	if p.token.kind != kind {
		p.reject("'" + kind + "' expected")
	}
}

func (p *parser) expect(kind string) {
	p.require(kind)
	p.advance()
}

// expectClosing expects the partner of an opener on the given line.
func (p *parser) expectClosing(kind, opener string, line int) {
	if p.token.kind != kind && line != p.line {
		p.reject(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opener, line))
	}
	p.expect(kind)
}

func (p *parser) identifier() string {
	name := p.token.text
	p.expect(nameToken)
	return name
}

func (p *parser) declare(names ...string) {
	for _, name := range names {
		if p.scope.Count == maxLocals {
			p.fail("function has more than 200 local variables", "")
		}
		p.scope = &Local{Name: name, Outer: p.scope, Count: p.scope.Count + 1}
	}
}

func (p *parser) enter() {
	if p.depth++; p.depth > maxNesting {
		p.fail("chunk has too many syntax levels", "")
	}
}

func (p *parser) checkChain(length int) {
	if length > maxChain {
		p.fail("expression has more than 5000 parts in a row", "")
	}
}

// at gives node a site on a line.
func at[N ast.PositionHolder](p *parser, line int, node N) N {
	node.SetLine(len(p.sites))
	p.sites = append(p.sites, Site{line, node, p.scope})
	return node
}

// here gives node a site at the token just consumed, which is where Lua reports its errors.
func here[N ast.PositionHolder](p *parser, node N) N { return at(p, p.lastLine, node) }

func (p *parser) endWithReturn(body []ast.Stmt) []ast.Stmt {
	return append(body, here(p, &ast.ReturnStmt{}))
}
