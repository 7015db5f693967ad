// Package params parses a controller's command-line parameters, as it declares
// them with the Lua function params.
package params

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/spelling"
)

// UsageError is a mistake on the command line.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Help is the answer to --help. The script goes no further.
type Help string

func (h Help) Error() string { return string(h) }

// Script is what a controller was started with.
type Script struct {
	Name, Source string
	Args         []string
	EngineFlags  []string // to point out one that stands after the script
}

type parameter struct {
	name, kind, help string
	required, given  bool
	value            lua.LValue
}

func (p *parameter) flag() string { return "--" + strings.ReplaceAll(p.name, "_", "-") }

var (
	kinds      = []string{"string", "number", "boolean", "list"}
	specFields = []string{"type", "default", "required", "help"}
)

// Parse returns the values of the parameters in spec. A mistake in spec is raised in
// Lua; the error is a UsageError or Help.
func (s *Script) Parse(L *lua.LState, spec *lua.LTable) (*lua.LTable, error) {
	var declared []*parameter
	for _, field := range modules.Fields(spec) {
		declared = append(declared, declare(L, field))
	}
	if err := s.assign(L, declared); err != nil {
		return nil, err
	}
	result := L.CreateTable(0, len(declared))
	for _, p := range declared {
		if p.required && !p.given {
			return nil, s.mistake("%s is required", p.flag())
		}
		result.RawSetString(p.name, p.value)
	}
	return result, nil
}

func declare(L *lua.LState, field modules.Field) *parameter {
	name, ok := field.Key.(lua.LString)
	if !ok {
		L.RaiseError("params takes a table of name = default, or name = { type = ..., ... }")
	}
	p := &parameter{name: string(name), value: field.Value}
	if spec, ok := field.Value.(*lua.LTable); ok && lua51.Len(spec) == 0 && len(modules.Fields(spec)) > 0 {
		for _, option := range modules.Fields(spec) {
			if key := option.Key.String(); !slices.Contains(specFields, key) {
				L.RaiseError("parameter %q has no field %q%s", p.name, key, spelling.Hint(key, specFields))
			}
		}
		p.kind, p.help = lua.LVAsString(spec.RawGetString("type")), lua.LVAsString(spec.RawGetString("help"))
		p.value, p.required = spec.RawGetString("default"), lua.LVAsBool(spec.RawGetString("required"))
	}
	implied := strings.NewReplacer("table", "list", "nil", "string").Replace(p.value.Type().String())
	if p.kind == "" {
		p.kind = implied
	}
	switch {
	case !slices.Contains(kinds, p.kind):
		L.RaiseError("parameter %q cannot have the type %q; there are: %s", p.name, p.kind, strings.Join(kinds, ", "))
	case p.value != lua.LNil && implied != p.kind:
		L.RaiseError("parameter %q is a %s, but its default is a %s", p.name, p.kind, implied)
	case p.value == lua.LNil && p.kind == "boolean":
		p.value = lua.LFalse
	}
	return p
}

func (s *Script) mistake(format string, args ...any) error {
	return UsageError(fmt.Sprintf("%s: %s\nSee: tfengine run %s --help", s.Name, fmt.Sprintf(format, args...), s.Name))
}

func find(declared []*parameter, flag string) *parameter {
	for _, p := range declared {
		if p.flag() == strings.ReplaceAll(flag, "_", "-") {
			return p
		}
	}
	return nil
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "--") }

func (s *Script) assign(L *lua.LState, declared []*parameter) error {
	for args := s.Args; len(args) > 0; {
		flag, attached, hasValue := strings.Cut(args[0], "=")
		p := find(declared, flag)
		if negated := find(declared, "--"+strings.TrimPrefix(flag, "--no-")); p == nil && negated != nil && negated.kind == "boolean" && !hasValue && isFlag(flag) {
			p, attached, hasValue = negated, "false", true
		}
		if p == nil {
			return s.unknown(args[0], declared)
		}
		args = args[1:]
		count := slices.IndexFunc(args, isFlag)
		if count < 0 {
			count = len(args)
		}
		if p.kind == "boolean" && count > 0 && args[0] == "-h" {
			count = 0
		}
		words := args[:count]
		if args = args[count:]; hasValue {
			words = append([]string{attached}, words...)
		}
		if err := s.set(L, p, words); err != nil {
			return err
		}
	}
	return nil
}

func (s *Script) unknown(arg string, declared []*parameter) error {
	flag, _, _ := strings.Cut(arg, "=")
	var flags []string
	for _, p := range declared {
		flags = append(flags, p.flag())
	}
	switch {
	case flag == "--help" || flag == "-h":
		return Help(s.help(declared))
	case slices.Contains(s.EngineFlags, flag):
		return s.mistake("%s is a flag of the engine, and goes before the script's name", flag)
	case len(declared) == 0:
		return s.mistake("it takes no parameters, but was given %q", arg)
	case !strings.HasPrefix(arg, "-"):
		return s.mistake("%q belongs to no parameter; write --name value, with one of: %s", arg, strings.Join(flags, ", "))
	}
	return s.mistake("unknown parameter %s%s", flag, spelling.Hint(flag, flags))
}

func (s *Script) set(L *lua.LState, p *parameter, words []string) error {
	again := p.given
	p.given = true
	switch {
	case len(words) == 0 && p.kind == "boolean":
		words = []string{"true"}
	case len(words) == 0:
		return s.mistake("%s needs a value", p.flag())
	case p.kind == "list":
		if !again {
			p.value = L.CreateTable(len(words), 0)
		}
		for _, word := range words {
			p.value.(*lua.LTable).Append(lua.LString(word))
		}
		return nil
	case len(words) > 1:
		return s.mistake("%s takes one value, but %q follows %q; put a glob in quotes", p.flag(), words[1], words[0])
	}
	if again {
		return s.mistake("%s is given twice", p.flag())
	}
	switch p.value = lua.LString(words[0]); p.kind {
	case "number":
		number, ok := lua51.ParseNumber(words[0])
		if p.value = lua.LNumber(number); !ok || math.IsNaN(number) {
			return s.mistake("%s needs a number, not %q", p.flag(), words[0])
		}
		if whole, ok := new(big.Int).SetString(words[0], 10); ok && new(big.Float).SetInt(whole).Cmp(big.NewFloat(number)) != 0 {
			return s.mistake("%s %s is too large to be held exactly; declare it as a string", p.flag(), words[0])
		}
	case "boolean":
		truth, err := strconv.ParseBool(words[0])
		if p.value = lua.LBool(truth); err != nil {
			return s.mistake("%s is true or false, not %q", p.flag(), words[0])
		}
	}
	return nil
}

// Summary returns the first comment line of a script.
func Summary(source string) string {
	for line := range strings.Lines(strings.TrimPrefix(source, "\uFEFF")) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "--") {
			return strings.TrimSpace(strings.TrimLeft(line, "-["))
		} else if line != "" && !strings.HasPrefix(line, "#!") {
			break
		}
	}
	return ""
}

func (s *Script) help(declared []*parameter) string {
	var text strings.Builder
	if summary := Summary(s.Source); summary != "" {
		text.WriteString(summary + "\n\n")
	}
	fmt.Fprintf(&text, "Usage: tfengine run [FLAGS] %s", s.Name)
	if len(declared) == 0 {
		return text.String() + "\n"
	}
	text.WriteString(" [PARAMETERS]\n\nParameters:\n")
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, p := range declared {
		note := ""
		if p.required {
			note = "(required)"
		} else if lua.LVCanConvToString(p.value) || p.value == lua.LTrue {
			note = "(default " + p.value.String() + ")"
		}
		fmt.Fprintf(table, "  %s %s\t%s\n", p.flag(), strings.ToUpper(strings.TrimSuffix(p.kind, "boolean")), strings.TrimSpace(p.help+" "+note))
	}
	_ = table.Flush() // a Builder never fails
	return text.String()
}
