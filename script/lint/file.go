package lint

import (
	"fmt"
	"iter"
	"strings"

	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// file is one parsed source. Its sites list all of its nodes, so nothing here walks a tree.
type file struct {
	*program
	*syntax.Tree
	name string
}

// treeOf parses a script, or returns an empty tree if it has a syntax error.
func treeOf(source, name string) *syntax.Tree {
	source = strings.TrimPrefix(source, "\ufeff")
	if strings.HasPrefix(source, "#!") {
		source = "-- " + source
	}
	tree, err := syntax.Parse(source, name)
	if err != nil {
		return &syntax.Tree{}
	}
	return tree
}

func nodes[N ast.PositionHolder](f *file) iter.Seq[N] {
	return func(yield func(N) bool) {
		for _, site := range f.Sites {
			if node, ok := site.Node.(N); ok && !yield(node) {
				return
			}
		}
	}
}

func (f *file) report(at ast.PositionHolder, format string, args ...any) {
	f.mistakes = append(f.mistakes, Mistake{f.name, f.Sites[at.Line()].Line, fmt.Sprintf(format, args...)})
}

// variable returns the *syntax.Local that a name stands for, or else the name.
func (f *file) variable(name *ast.IdentExpr) any {
	if local, _ := f.Sites[name.Line()].Scope.Lookup(name.Value); local != nil {
		return local
	}
	return name.Value
}

// global returns the name of the global that expr is, or "".
func (f *file) global(expr ast.Expr) (global string) {
	if name, ok := expr.(*ast.IdentExpr); ok {
		global, _ = f.variable(name).(string)
	}
	return global
}

func literal(expr ast.Expr) (string, bool) {
	text, ok := expr.(*ast.StringExpr)
	if !ok {
		return "", false
	}
	return text.Value, true
}

func literalArgument(call *ast.FuncCallExpr) (string, bool) {
	if len(call.Args) == 0 {
		return "", false
	}
	return literal(call.Args[0])
}

func (f *file) noteAssignments() {
	give := func(variable any, values []ast.Expr, i int) {
		var value ast.Expr
		if i < len(values) {
			value, f.fileOf[values[i]] = values[i], f
		}
		f.variables[variable] = append(f.variables[variable], value)
	}
	declared := map[any]bool{}
	for _, d := range f.Declarations {
		statement, _ := f.Sites[d.Site].Node.(*ast.LocalAssignStmt)
		for i, local := range d.Locals {
			if declared[local] = true; statement != nil && len(statement.Exprs) > 0 {
				give(local, statement.Exprs, i)
			}
		}
	}
	for statement := range nodes[*ast.AssignStmt](f) {
		for i, target := range statement.Lhs {
			name, ok := target.(*ast.IdentExpr)
			if !ok {
				f.noteFieldAssignment(target.(*ast.AttrGetExpr))
				continue
			}
			if give(f.variable(name), statement.Rhs, i); f.global(name) != "" {
				f.defined[name.Value] = true
			} else if !declared[f.variable(name)] { // a parameter
				give(f.variable(name), nil, 0)
			}
		}
	}
}

func (f *file) noteFieldAssignment(target *ast.AttrGetExpr) {
	key, isLiteral := literal(target.Key)
	f.added[key] = true
	object := target.Object
	if f.global(object) == "_G" {
		f.defined[key], f.ownGlobals = true, f.ownGlobals || !isLiteral
	}
	if outer, ok := object.(*ast.AttrGetExpr); ok {
		object = outer.Object
	}
	f.ownModules = f.ownModules || f.global(object) == "package"
}

// values returns what expr may be, with variables replaced by all that they are given.
// An unknown value is nil.
func (f *file) values(expr ast.Expr, seen map[any]bool) (found []ast.Expr) {
	name, ok := expr.(*ast.IdentExpr)
	if !ok || f.variables[f.variable(name)] == nil {
		return []ast.Expr{expr}
	}
	variable := f.variable(name)
	if seen[variable] {
		return nil
	}
	seen[variable] = true
	for _, value := range f.variables[variable] {
		if f.fileOf[value] != f {
			return []ast.Expr{nil}
		}
		found = append(found, f.values(value, seen)...)
	}
	return found
}
