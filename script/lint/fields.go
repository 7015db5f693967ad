package lint

import (
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/spelling"
)

const setterPrefix = "set_"

func (f *file) checkFields() {
	for call := range nodes[*ast.FuncCallExpr](f) {
		if kind := f.constructor(call.Func); kind != "" && len(call.Args) > 0 {
			f.checkConstructor(kind, call.Args[0])
		} else if kind := f.commandKind(call.Receiver, map[any]bool{}); kind != "" {
			f.checkSetter(kind, call)
		}
	}
	for index := range nodes[*ast.AttrGetExpr](f) {
		key, isLiteral := literal(index.Key)
		if kind := f.commandKind(index.Object, map[any]bool{}); isLiteral && kind != "" && key != "type" {
			f.checkField(index.Key, kind, strings.TrimPrefix(key, setterPrefix))
		} else if name, known := f.library(index.Object); isLiteral && !slices.Contains(known, key) && !f.added[key] {
			// One that is like no other may be a test for another version of Lua.
			if hint := suggest(key, known); hint != "" {
				f.report(index.Key, "%s has no %q%s", name, key, hint)
			}
		}
	}
}

// only returns the one value that expr can have, or nil.
func (f *file) only(expr ast.Expr) ast.Expr {
	if values := f.values(expr, map[any]bool{}); len(values) == 1 {
		return values[0]
	}
	return nil
}

// constructor returns the kind of command that expr makes when it is called, or "".
func (f *file) constructor(expr ast.Expr) string {
	name := f.global(f.only(expr))
	if _, isCommand := command.FieldNames()[name]; !isCommand {
		return ""
	}
	return name
}

// commandKind returns the kind of command that expr surely is, or "".
func (f *file) commandKind(expr ast.Expr, seen map[any]bool) string {
	kinds := map[string]bool{}
	f.gatherKinds(expr, seen, kinds)
	if len(kinds) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(kinds))[0]
}

func (f *file) gatherKinds(expr ast.Expr, seen map[any]bool, kinds map[string]bool) {
	for _, value := range f.values(expr, seen) {
		switch call, ok := value.(*ast.FuncCallExpr); {
		case !ok:
			kinds[""] = true
		case call.Receiver != nil:
			f.gatherKinds(call.Receiver, seen, kinds) // all methods of a command return it
		default:
			kinds[f.constructor(call.Func)] = true
		}
	}
}

func (f *file) checkConstructor(kind string, argument ast.Expr) {
	table, ok := f.only(argument).(*ast.TableExpr)
	if !ok {
		return
	}
	for _, field := range table.Fields {
		if key, isLiteral := literal(field.Key); isLiteral {
			f.checkField(field.Key, kind, key)
		} else if field.Key == nil && table == argument {
			f.report(field.Value, "%s takes named fields, not a list", kind)
		}
	}
}

func (f *file) checkField(at ast.Expr, kind, name string) {
	if known := command.FieldNames()[kind]; !slices.Contains(known, name) {
		f.report(at, "%s has no field %q%s", kind, name, spelling.Hint(name, known))
	}
}

func (f *file) checkSetter(kind string, call *ast.FuncCallExpr) {
	var setters []string
	for _, name := range command.FieldNames()[kind] {
		setters = append(setters, setterPrefix+name)
	}
	if slices.Contains(setters, call.Method) {
		return
	}
	hint := suggest(setterPrefix+strings.TrimPrefix(call.Method, setterPrefix), setters)
	if slices.Contains([]string{"wait", "result", "done", "kill", "backup", "output"}, call.Method) {
		hint = "; send the command, and call that on its handle"
	}
	f.report(call, "%s has no method %q%s", kind, call.Method, hint)
}

// library returns the name and fields of the table written in Go that expr is, if it is one.
func (f *file) library(expr ast.Expr) (name string, fields []string) {
	expr = f.only(expr)
	name = f.global(expr)
	value := f.builtins.Resolve(name)
	if call, ok := expr.(*ast.FuncCallExpr); ok && f.global(call.Func) == "require" && !f.ownModules {
		name, _ = literalArgument(call)
		if own, err := f.builtins.FindUser(name); own == nil && err == nil {
			value = f.builtins.Resolve("@" + name)
		}
	}
	if table, ok := value.(*lua.LTable); ok && name != "_G" && name != "package" {
		for _, field := range modules.Fields(table) {
			fields = append(fields, field.Key.String())
		}
	}
	return name, fields
}

// Parameters returns the names that a controller passes to params in a literal table.
func Parameters(source string) (names []string) {
	f := &file{Tree: treeOf(source, "")}
	for call := range nodes[*ast.FuncCallExpr](f) {
		if f.global(call.Func) != "params" || len(call.Args) == 0 {
			continue
		}
		if table, ok := call.Args[0].(*ast.TableExpr); ok {
			for _, field := range table.Fields {
				if name, isLiteral := literal(field.Key); isLiteral {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
