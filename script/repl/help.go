package repl

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/reference"
	"github.com/tfengine/tfengine/script/spelling"
)

const overview = `Type Lua. An expression prints its value, which is then _. Locals stay from line to line.

  local h = send(RunTask { cmd = { "date" } })     start a task; it runs while you type
  h:wait().stdout                                  wait for its reply

  help(x)    describes a function, module, handle or reply, or a name: help "RunTask"
  status()   shows the tasks and actors
  Tab        completes a name; Up and Ctrl-R recall earlier lines
  Ctrl-C     cancels the running line, and what it started
  Ctrl-D     leaves

Functions: send receive spawn self workers remember sleep now File Files Text
Commands:  RunTask MoveData WatchWorkers
Modules:   %s
`

func (r *REPL) help(L *lua.LState) int {
	if L.GetTop() == 0 {
		r.print(fmt.Sprintf(overview, strings.Join(reference.Modules(), " ")))
	} else {
		r.print(r.describe(L, L.Get(1)))
	}
	return 0
}

func (r *REPL) describe(L *lua.LState, value lua.LValue) string {
	index, name := reference.Standard(), r.nameOf(value)
	fn, _ := value.(*lua.LFunction)
	switch {
	case index[name] != nil:
		return index.Describe(name)
	case name == "help" || name == "status":
		return fmt.Sprintf(overview, strings.Join(reference.Modules(), " "))
	case fn != nil && !fn.IsG:
		entry := entryOf("function", fn.Proto)
		entry.Signature += fmt.Sprintf(", defined at %s:%d", fn.Proto.SourceName, fn.Proto.LineDefined)
		return entry.String()
	case value.Type() == lua.LTString:
		if nearest := spelling.Nearest(name, index.Names()); nearest != "" {
			return fmt.Sprintf("There is no help for %q; did you mean %q?\n", name, nearest)
		}
		return fmt.Sprintf("There is no help for %q; help() lists the topics.\n", name)
	case name != "":
		return name + " is part of Lua 5.1: see https://www.lua.org/manual/5.1/\n"
	}
	return r.describeByMethods(L, value)
}

// nameOf returns the name under which value may be documented.
func (r *REPL) nameOf(value lua.LValue) string {
	if text, ok := value.(lua.LString); ok {
		return string(text)
	}
	set := r.session.Modules()
	if name, ok := set.NameOf(value); ok {
		return strings.TrimPrefix(name, "@")
	}
	if loaded, ok := rawField(set.Resolve("package"), "loaded").(*lua.LTable); ok {
		for _, module := range modules.Fields(loaded) {
			if name := module.Key.String(); module.Value == value && reference.Standard()[name] != nil {
				return name
			}
		}
	}
	return r.classOf(value)
}

// entryOf describes a function by its parameters and the comment above it.
func entryOf(name string, proto *lua.FunctionProto) reference.Entry {
	chunk, _ := lua51.Origin(proto)
	var parameters []string
	for _, local := range proto.DbgLocals[:min(int(proto.NumParameters), len(proto.DbgLocals))] {
		parameters = append(parameters, local.Name)
	}
	if proto.IsVarArg != 0 {
		parameters = append(parameters, "...")
	}
	lines := strings.Split(chunk.Source, "\n")
	comment := reference.CommentAbove(lines, proto.LineDefined)
	if modules.IsStandard(chunk.Name) && len(comment) == 0 && proto.LineDefined > 0 {
		if defined := reference.Standard().Definition(lines[proto.LineDefined-1]); defined != nil {
			comment = defined.Comment
		}
	}
	return reference.Entry{Signature: fmt.Sprintf("%s(%s)", name, strings.Join(parameters, ", ")), Comment: comment}
}

func (r *REPL) describeByMethods(L *lua.LState, value lua.LValue) string {
	index := reference.Index{"table": {}}
	for _, table := range lookupChain(value) {
		for _, name := range keysOf(table, true) {
			if fn := table.RawGetString(name).(*lua.LFunction); isName(name) && name[0] != '_' {
				index["."+name] = &reference.Entry{Signature: name}
				if !fn.IsG {
					*index["."+name] = entryOf(name, fn.Proto)
				}
				index["table"].Members = append(index["table"].Members, "."+name)
			}
		}
	}
	if len(index) > 1 {
		return index.Describe("table")
	}
	return value.Type().String() + ": " + r.format(L, value) + "\n"
}
