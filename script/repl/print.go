package repl

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/controller"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/syntax"
	"github.com/tfengine/tfengine/script/modules"
)

// How much of a value is printed.
const (
	lineWidth     = 80
	mostEntries   = 50  // of one table
	mostInAll     = 500 // of all tables in a value
	mostPairs     = 20  // of a model's result
	deepest       = 8
	longestNested = 1000 // bytes of a string inside a table
)

// printResults prints the values on L's stack, and calls the first of them _.
func (r *REPL) printResults(L *lua.LState) {
	values := slices.Clone(lua51.Args(L))
	if len(values) == 0 {
		return
	}
	r.locals.declare("_", values[0])
	if len(values) == 1 && r.printModelValue(L, values[0]) {
		return
	}
	var texts []string
	for _, value := range values {
		if text, ok := value.(lua.LString); ok && text != "" && !strings.ContainsFunc(string(text), needsEscape) {
			texts = append(texts, string(text))
		} else {
			texts = append(texts, r.format(L, value))
		}
	}
	r.print(strings.TrimSuffix(strings.Join(texts, "\t"), "\n") + "\n")
}

func (r *REPL) print(text string) { fmt.Fprint(r.config.Streams.Stdout, text) }

func (r *REPL) format(L *lua.LState, value lua.LValue) string {
	return (&formatter{L: L, session: r.session, left: mostInAll}).value(value, "")
}

// printModelValue prints the first rows of a dataset or of a model's result.
func (r *REPL) printModelValue(L *lua.LState, value lua.LValue) bool {
	call := func(fn lua.LValue, results int, args ...lua.LValue) {
		for _, each := range append([]lua.LValue{fn}, args...) {
			L.Push(each)
		}
		L.Call(len(args), results)
	}
	if show := standardMethod(value, "show"); show != nil {
		call(show, 0, value)
		return true
	}
	pairs := standardMethod(value, "pairs")
	if pairs == nil || value.(*lua.LTable).RawGetString("data") == lua.LNil {
		return false
	}
	call(pairs, 3, value)
	next, state, key := L.Get(-3), L.Get(-2), L.Get(-1)
	for n := 0; ; n++ {
		call(next, 2, state, key)
		switch key = L.Get(-2); {
		case key == lua.LNil:
			return n > 0
		case n == mostPairs:
			r.print("... and more; see :pairs()\n")
			return true
		}
		r.print(r.format(L, key) + "\t" + r.format(L, L.Get(-1)) + "\n")
	}
}

// standardMethod returns an object's method if stdlib defines it. Printing must not call a user's.
func standardMethod(value lua.LValue, name string) *lua.LFunction {
	if chain := lookupChain(value); len(chain) > 1 {
		for _, class := range chain[1:] {
			if fn, ok := class.RawGetString(name).(*lua.LFunction); ok && !fn.IsG && modules.IsStandard(fn.Proto.SourceName) {
				return fn
			}
		}
	}
	return nil
}

type formatter struct {
	L       *lua.LState
	session *controller.Session
	open    []lua.LValue // the tables being printed
	left    int
}

func (f *formatter) value(value lua.LValue, indent string) string {
	if text, ok := value.(lua.LString); ok {
		if len(f.open) > 0 && len(text) > longestNested {
			return fmt.Sprintf("%s... (%d bytes)", quote(string(text[:longestNested])), len(text))
		}
		return quote(string(text))
	}
	if fn, ok := value.(*lua.LFunction); ok && !fn.IsG {
		return fmt.Sprintf("function (%s:%d)", fn.Proto.SourceName, fn.Proto.LineDefined)
	} else if ok {
		return "function (built in)"
	}
	if slices.Contains(f.open, value) {
		return "<cycle>"
	}
	if kind, fields := f.session.Inspect(f.L, value); kind != "" {
		return kind + " " + f.table(value, fields, indent)
	}
	if table, ok := value.(*lua.LTable); ok && f.L.GetMetaField(value, "__tostring") == lua.LNil {
		return f.table(value, modules.Fields(table), indent)
	}
	return lua51.ToString(f.L, value)
}

func (f *formatter) table(table lua.LValue, fields []modules.Field, indent string) string {
	if len(fields) == 0 {
		return "{}"
	}
	if len(f.open) == deepest {
		return "{ ... }"
	}
	f.open = append(f.open, table)
	defer func() { f.open = f.open[:len(f.open)-1] }()
	inner, isFlatList := indent+"  ", true
	var entries []string
	for i, field := range fields {
		if f.left--; i == mostEntries || f.left < 0 {
			entries = append(entries, fmt.Sprintf("... %d more", len(fields)-i))
			break
		}
		key := ""
		if name, ok := field.Key.(lua.LString); ok && isName(string(name)) {
			key = string(name) + " = "
		} else if !isListSoFar(fields, i) {
			key = "[" + f.value(field.Key, inner) + "] = "
		}
		isFlatList = isFlatList && key == "" && field.Value.Type() != lua.LTTable
		entries = append(entries, key+f.value(field.Value, inner))
	}
	return layOut(entries, indent, isFlatList)
}

func isListSoFar(fields []modules.Field, i int) bool {
	return fields[i].Key == lua.LNumber(i+1) && (i == 0 || isListSoFar(fields, i-1))
}

// layOut puts entries on one line if they fit, and otherwise one or, with fill, several on each.
func layOut(entries []string, indent string, fill bool) string {
	if text := "{ " + strings.Join(entries, ", ") + " }"; len(indent)+utf8.RuneCountInString(text) <= lineWidth && !strings.Contains(text, "\n") {
		return text
	}
	lines := []string{"{"}
	for i, entry := range entries {
		if last := &lines[len(lines)-1]; fill && i > 0 && len(*last)+len(entry)+2 <= lineWidth {
			*last += " " + entry + ","
		} else {
			lines = append(lines, indent+"  "+entry+",")
		}
	}
	return strings.Join(lines, "\n") + "\n" + indent + "}"
}

func isNamePart(r rune) bool {
	return r == '_' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// isName leaves it to the parser to know the keywords.
func isName(s string) bool {
	if strings.TrimFunc(s, isNamePart) != "" {
		return false
	}
	_, err := syntax.Parse("local "+s, Name)
	return err == nil
}

func needsEscape(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// quote returns s as Lua 5.1 reads it back.
func quote(s string) string {
	const special, letters = "\"\\\n\r\t", `"\nrt`
	text := []byte{'"'}
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if i := strings.IndexRune(special, r); i >= 0 {
			text = append(text, '\\', letters[i])
		} else if needsEscape(r) {
			for _, b := range []byte(s[:size]) {
				text = fmt.Appendf(text, `\%03d`, b)
			}
		} else {
			text = append(text, s[:size]...)
		}
		s = s[size:]
	}
	return string(text) + `"`
}
