package repl

import (
	"maps"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/reference"
)

// complete is called by the line editor, on its goroutine. It runs no Lua code.
func (r *REPL) complete(text string, cursor int) (head string, words []string, tail string) {
	before, tail := string([]rune(text)[:cursor]), string([]rune(text)[cursor:])
	if tab := tabInString(r.unfinished + before); tab != "" {
		return before, []string{tab}, tail
	}
	head = strings.TrimRightFunc(before, isNamePart)
	start := before[len(head):]
	if start == "" && !strings.HasSuffix(head, ".") && !strings.HasSuffix(head, ":") {
		return before, []string{"  "}, tail // a tab in pasted code
	}
	found := make(chan []string, 1)
	r.session.Do(func() { found <- r.candidates(head) })
	select {
	case words = <-found:
	case <-time.After(5 * time.Second): // an actor is computing
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, start) || start == "" && strings.HasPrefix(word, "_") || !isName(word)
	})
	slices.Sort(words)
	return head, slices.Compact(words), tail
}

// candidates lists the names that may follow head.
func (r *REPL) candidates(head string) []string {
	globals := r.session.Modules().L.G.Global
	if !strings.HasSuffix(head, ":") && (!strings.HasSuffix(head, ".") || strings.HasSuffix(head, "..")) {
		if fields := commandFieldsAfter(head); fields != nil {
			return fields
		}
		return append(slices.Collect(maps.Keys(r.locals)), keysOf(globals, false)...)
	}
	object, isMethod := head[:len(head)-1], strings.HasSuffix(head, ":")
	path := strings.Split(object[len(strings.TrimRightFunc(object, func(c rune) bool { return c == '.' || isNamePart(c) })):], ".")
	value := globals.RawGetString(path[0])
	if local := r.locals[path[0]]; local != nil {
		value = local.Value()
	}
	for _, name := range path[1:] {
		value = rawField(value, name)
	}
	if value.Type() == lua.LTString && isMethod {
		value = globals.RawGetString("string")
	}
	var names []string
	for _, table := range lookupChain(value) {
		names = append(names, keysOf(table, isMethod)...)
	}
	for _, member := range reference.Standard().Members(r.classOf(value)) {
		if last := reference.Last(member); last[0] == head[len(head)-1] {
			names = append(names, last[1:])
		}
	}
	return names
}

// commandFieldsAfter returns a command's fields if head ends where one of them goes.
func commandFieldsAfter(head string) []string {
	head = strings.TrimSpace(head)
	if !strings.HasSuffix(head, "{") && !strings.HasSuffix(head, ",") {
		return nil
	}
	for depth, i := 0, len(head)-1; i >= 0; i-- {
		if strings.IndexByte("})", head[i]) >= 0 {
			depth++
		} else if strings.IndexByte("{(", head[i]) >= 0 {
			if depth--; depth < 0 {
				callee := strings.TrimRight(head[:i], " (")
				return command.FieldNames()[callee[len(strings.TrimRightFunc(callee, isNamePart)):]]
			}
		}
	}
	return nil
}

// classOf names the documented class of one of the engine's objects, or is "".
func (r *REPL) classOf(value lua.LValue) string {
	if userdata, ok := value.(*lua.LUserData); ok {
		if name, ok := rawField(userdata.Metatable, "__metatable").(lua.LString); ok && name != "" {
			return strings.ToUpper(string(name[:1])) + string(name[1:])
		}
	}
	return r.session.ReplyType(value)
}

// lookupChain lists the tables in which a field of value is looked for.
func lookupChain(value lua.LValue) (chain []*lua.LTable) {
	for {
		table, ok := value.(*lua.LTable)
		if !ok || slices.Contains(chain, table) {
			return chain
		}
		chain, value = append(chain, table), nil
		if metatable, ok := table.Metatable.(*lua.LTable); ok {
			value = metatable.RawGetString("__index")
		}
	}
}

func rawField(value lua.LValue, name string) lua.LValue {
	for _, table := range lookupChain(value) {
		if field := table.RawGetString(name); field != lua.LNil {
			return field
		}
	}
	return lua.LNil
}

func keysOf(table *lua.LTable, onlyFunctions bool) (names []string) {
	for _, field := range modules.Fields(table) {
		if name, ok := field.Key.(lua.LString); ok && (!onlyFunctions || field.Value.Type() == lua.LTFunction) {
			names = append(names, string(name))
		}
	}
	return names
}
