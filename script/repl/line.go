package repl

import (
	"errors"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// line is a whole piece of Lua, which may span several lines of input.
type line struct {
	source string // after a blank line for each that came before, so that messages count them
	tree   *syntax.Tree
}

// parse reads text as an expression to print or, failing that, as statements.
func parse(text string, number int) (*line, error) {
	before := strings.Repeat("\n", number-1)
	expression := &line{source: before + "return " + strings.TrimPrefix(text, "=") + "\n"}
	statements := &line{source: before + text + "\n"}
	var asExpression, asStatements error
	if expression.tree, asExpression = syntax.Parse(expression.source, Name); asExpression == nil {
		return expression, nil
	}
	if statements.tree, asStatements = syntax.Parse(statements.source, Name); asStatements == nil {
		return statements, nil
	}
	if lua51.Incomplete(asExpression) || !lua51.Incomplete(asStatements) && startsNoStatement(asStatements, text) {
		return nil, asExpression
	}
	return nil, asStatements
}

// startsNoStatement reports whether err only says that text begins as an expression does.
func startsNoStatement(err error, text string) bool {
	mistake, _ := errors.AsType[*syntax.Error](err)
	return mistake.Message == "unexpected symbol" && strings.HasPrefix(strings.TrimSpace(text), mistake.Near) ||
		mistake.Message == "'=' expected" && strings.ContainsAny(mistake.Near, "+-*/%^<>~.")
}

// locals are the variables that lines have declared. Later lines have them as
// upvalues, so functions share and ship them as those of a script do.
type locals map[string]*lua.Upvalue

const keepName = "_keep_locals_"

// compile returns a line as a function, which takes the Lua function of keep.
func (known locals) compile(L *lua.LState, line *line) (*lua.LFunction, error) {
	used := map[string]bool{keepName: true}
	for _, site := range line.tree.Sites {
		if name, ok := site.Node.(*ast.IdentExpr); ok && known[name.Value] != nil {
			used[name.Value] = true
		}
	}
	var source strings.Builder
	source.WriteString("local " + strings.Join(slices.Sorted(maps.Keys(used)), ", ") + " return function(" + keepName + ", ...) ")
	from := 0
	// Each is kept as soon as it is declared, so it outlives an error later in the line.
	for _, d := range line.tree.Declarations {
		if d.TopLevel {
			source.WriteString(line.source[from:d.Next] + " " + keepName + "(function() return nil")
			for _, local := range d.Locals {
				source.WriteString(", " + local.Name)
			}
			source.WriteString(" end); ")
			from = d.Next
		}
	}
	source.WriteString(line.source[from:] + "end")
	chunk, err := lua51.Compile(source.String(), Name)
	if err != nil {
		return nil, err
	}
	fn := L.NewFunctionFromProto(chunk.Protos[1])
	for i, name := range fn.Proto.DbgUpvalues {
		fn.Upvalues[i] = known[name]
	}
	return fn, nil
}

// keep takes the variables that its argument, a function, has captured.
func (known locals) keep(L *lua.LState) int {
	fn := L.CheckFunction(1)
	for i, name := range fn.Proto.DbgUpvalues {
		known[name] = fn.Upvalues[i]
	}
	return 0
}

func (known locals) declare(name string, value lua.LValue) {
	known[name] = &lua.Upvalue{}
	known[name].SetValue(value)
	known[name].Close()
}
