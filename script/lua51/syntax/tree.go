// Package syntax parses Lua 5.1 into gopher-lua's syntax tree.
//
// The library's own parser reserves "goto", cannot tell "local f = function"
// from "local function f", and says only "syntax error".
//
// A node's Line is not a line but an index into Tree.Sites. The library's
// compiler copies it to each instruction, which ties every instruction to its
// node and scope.
package syntax

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

// Tree is a parsed chunk.
type Tree struct {
	Body  []ast.Stmt
	Sites []Site

	Declarations []Declaration
}

// Declaration is a local statement.
type Declaration struct {
	Locals   []*Local
	Site     int // of the statement
	Next     int // the offset of the token after it
	TopLevel bool
}

// Site is a place in the source.
type Site struct {
	Line  int
	Node  ast.PositionHolder
	Scope *Local
}

// Local is a local variable, and through Outer the list of all that are in
// scope. An entry with no name marks the start of a function.
type Local struct {
	Name     string
	Outer    *Local
	Count    int // of its function's locals, up to and including this one
	Captured bool
}

// Lookup finds a variable. It returns nil for a global.
func (scope *Local) Lookup(name string) (local *Local, isUpvalue bool) {
	for ; scope != nil; scope = scope.Outer {
		if scope.Name == name {
			return scope, isUpvalue
		}
		isUpvalue = isUpvalue || scope.Name == ""
	}
	return nil, false
}

// Error is a mistake in the source.
type Error struct {
	Name    string
	Line    int
	Message string
	Near    string // the offending token, if any
}

func (e *Error) Error() string {
	if e.Near == "" {
		return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s near '%s'", e.Name, e.Line, e.Message, e.Near)
}

// Incomplete reports whether the source ended too soon.
func (e *Error) Incomplete() bool { return e.Near == endToken }

// Catch, when deferred, turns a panic with an *Error into an error result.
func Catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

// Parse parses source. The name appears in errors.
func Parse(source, name string) (tree *Tree, err error) {
	defer Catch(&err)
	p := &parser{name: name, source: source, line: 1, scope: &Local{}, vararg: true}
	p.sites = make([]Site, 1, 16+len(source)/8)
	p.advance()
	body := p.statements()
	p.require(endToken)
	return &Tree{Body: p.endWithReturn(body), Sites: p.sites, Declarations: p.declarations}, nil
}
