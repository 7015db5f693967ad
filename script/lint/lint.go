// Package lint finds mistakes in a controller and in its modules by reading them.
// It runs nothing, and stays silent where it cannot be sure.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/controller"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/syntax"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/reference"
	"github.com/tfengine/tfengine/script/spelling"
	"github.com/tfengine/tfengine/stdlib"
)

// Mistake is one finding.
type Mistake struct {
	File    string
	Line    int
	Message string
}

func (m Mistake) String() string { return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Message) }

// program is a controller and the user's files that it loads.
type program struct {
	builtins *modules.Set
	files    []*file
	mistakes []Mistake

	defined    map[string]bool    // globals
	added      map[string]bool    // the names of fields that are assigned anywhere
	variables  map[any][]ast.Expr // all that each *syntax.Local or global's name is given; nil if unknown
	fileOf     map[ast.Expr]*file // of those expressions
	ownGlobals bool               // it makes globals in a way that cannot be followed
	ownModules bool               // it changes how modules are found
}

// Script returns the mistakes in a controller whose modules are in dirs, by file and line.
func Script(name, source string, dirs []string) []Mistake {
	p := &program{
		builtins: controller.Environment(dirs), defined: map[string]bool{"task": true},
		added: map[string]bool{}, variables: map[any][]ast.Expr{}, fileOf: map[ast.Expr]*file{},
	}
	for _, global := range modules.Fields(p.builtins.L.G.Global) {
		p.defined[global.Key.String()] = true
	}
	p.load(lua51.Compile(source, name))
	for _, f := range p.files {
		f.checkGlobals()
		f.checkFields()
	}
	slices.SortStableFunc(p.mistakes, func(a, b Mistake) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return slices.Compact(p.mistakes)
}

// load adds a file and those that it loads.
func (p *program) load(chunk *lua51.Chunk, err error) {
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		text := mistake.Error()[len(Mistake{mistake.Name, mistake.Line, ""}.String()):]
		p.mistakes, p.ownGlobals = append(p.mistakes, Mistake{mistake.Name, mistake.Line, text}), true
	}
	if chunk == nil || slices.ContainsFunc(p.files, func(f *file) bool { return f.name == chunk.Name }) {
		return
	}
	f := &file{program: p, name: chunk.Name, Tree: treeOf(chunk.Source, chunk.Name)}
	p.files = append(p.files, f)
	f.noteAssignments()
	for call := range nodes[*ast.FuncCallExpr](f) {
		switch name, isLiteral := literalArgument(call); f.global(call.Func) {
		case "require":
			if p.ownGlobals = p.ownGlobals || !isLiteral; isLiteral {
				f.require(call, name)
			}
		case "dofile":
			source, err := os.ReadFile(name)
			if p.ownGlobals = p.ownGlobals || err != nil; err == nil {
				p.load(lua51.Compile(string(source), name))
			}
		case "setfenv", "loadfile", "loadstring", "load":
			p.ownGlobals = true
		case "module":
			p.defined[name], p.defined["_M"], p.defined["_NAME"], p.defined["_PACKAGE"] = true, true, true, true
		case "rawset", "setmetatable":
			p.ownGlobals = p.ownGlobals || len(call.Args) > 0 && f.global(call.Args[0]) == "_G"
		}
	}
}

func (f *file) require(call *ast.FuncCallExpr, name string) {
	chunk, err := f.builtins.FindUser(name)
	_, isSyntax := errors.AsType[*syntax.Error](err)
	switch {
	case chunk != nil || isSyntax:
		f.load(chunk, err)
	case err != nil:
		f.report(call, "module %q: %v", name, err)
	case f.isBuiltInModule(name):
	case f.ownModules:
		f.ownGlobals = true
	default:
		f.report(call, "there is no module %q%s", name, suggest(name, reference.Modules()))
	}
}

func (p *program) isBuiltInModule(name string) bool {
	_, isLibrary := p.builtins.Resolve(name).(*lua.LTable)
	_, err := fs.Stat(stdlib.Files, strings.ReplaceAll(name, ".", "/")+".lua")
	return isLibrary || p.builtins.Resolve("@"+name) != nil || err == nil
}

func (f *file) checkGlobals() {
	for name := range nodes[*ast.IdentExpr](f) {
		if f.ownGlobals || f.global(name) == "" || f.defined[name.Value] {
			continue
		}
		known := slices.Sorted(maps.Keys(f.defined))
		for local := f.Sites[name.Line()].Scope; local != nil; local = local.Outer {
			known = append(known, local.Name)
		}
		hint := suggest(name.Value, known)
		if slices.Contains(reference.Modules(), name.Value) {
			hint = fmt.Sprintf("; add: local %s = require %q", name.Value, name.Value)
		}
		f.report(name, "unknown global %q%s", name.Value, hint)
	}
}

func suggest(name string, known []string) string {
	if spelling.Nearest(name, known) == "" {
		return ""
	}
	return spelling.Hint(name, known)
}
