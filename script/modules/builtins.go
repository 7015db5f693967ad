// Package modules knows what a Lua state has without being sent it: the standard
// globals and the modules written in Go, each under a name that means the same in
// every process. It also provides require.
package modules

import (
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/textlib"
)

// goModules are the modules written in Go, for controllers and tasks alike.
var goModules = map[string]func(*lua.LState) *lua.LTable{
	"blame": openBlame,
	"json":  jsonlib.Open,
	"text":  textlib.Open,
}

// A builtin is named as a global ("print", "string"), as a Go module
// ("@json"), or as a field of either ("string.rep", "@json.null").
const modulePrefix = "@"

// Field is one entry of a table.
type Field struct{ Key, Value lua.LValue }

// Set is the builtins and modules of one state.
type Set struct {
	L *lua.LState
	// Dirs are searched for the user's modules.
	Dirs []string
	// OnUse, if set, is told of each builtin that Resolve hands out.
	OnUse func(name string)

	globals  []string
	values   map[string]lua.LValue
	names    map[lua.LValue]string
	pristine map[*lua.LTable][]Field
	compiled map[string]*lua51.Chunk // by path
	isolated bool

	scope
}

// scope is what each task has afresh, and a controller once.
type scope struct {
	copies   map[string]*lua.LTable
	standard map[string]lua.LValue
	shipped  map[string]*lua51.Chunk
	loading  map[*lua51.Chunk]bool
	pkg      *lua.LTable
}

// New adds require to L and takes its globals, as they now are, for the builtins.
func New(L *lua.LState) *Set {
	s := &Set{
		L: L, values: map[string]lua.LValue{}, names: map[lua.LValue]string{},
		pristine: map[*lua.LTable][]Field{}, compiled: map[string]*lua51.Chunk{},
	}
	L.SetGlobal("require", L.NewFunction(s.require))
	L.SetGlobal("module", L.NewFunction(s.module))
	for _, global := range Fields(L.G.Global) {
		name := global.Key.String()
		s.globals = append(s.globals, name)
		s.register(name, global.Value)
	}
	s.globals = append(s.globals, "package")
	for _, name := range slices.Sorted(maps.Keys(goModules)) {
		s.AddModule(name, goModules[name](L))
	}
	return s
}

// Fields lists a table in the order of pairs.
func Fields(table *lua.LTable) (fields []Field) {
	for key, value := lua51.Next(table, lua.LNil); key != lua.LNil; key, value = lua51.Next(table, key) {
		fields = append(fields, Field{key, value})
	}
	return fields
}

func (s *Set) register(name string, value lua.LValue) {
	s.values[name] = value
	switch value.(type) {
	case *lua.LFunction, *lua.LUserData, *lua.LTable:
		if _, named := s.names[value]; !named {
			s.names[value] = name
		}
	}
	if table, ok := value.(*lua.LTable); ok && name != "_G" && !strings.Contains(name, ".") {
		s.pristine[table] = Fields(table)
		for _, field := range s.pristine[table] {
			s.register(name+"."+field.Key.String(), field.Value)
		}
	}
}

// AddOwnGlobal sets a global that only this state has. It travels by name, so that
// the other side can say that it is not available there.
func (s *Set) AddOwnGlobal(name string, value lua.LValue) {
	s.L.G.Global.RawSetString(name, value)
	s.names[value] = name
}

// AddModule offers a module written in Go.
func (s *Set) AddModule(name string, module *lua.LTable) { s.register(modulePrefix+name, module) }

// Globals lists the names of the builtin globals.
func (s *Set) Globals() []string { return s.globals }

// IsUnchanged reports whether a global holds the builtin of its own name.
func (s *Set) IsUnchanged(global string, value lua.LValue) bool {
	if table, ok := value.(*lua.LTable); ok && len(s.Changes(table)) > 0 {
		return false
	}
	return s.values[global] == value || global == "package" && value == s.pkg
}

// NameOf returns the name of a builtin.
func (s *Set) NameOf(value lua.LValue) (string, bool) {
	switch value {
	case s.pkg:
		return "package", true
	case s.L.G.Global:
		return "_G", true
	}
	name, ok := s.names[value]
	return name, ok
}

// Changes lists the fields that a script has added to a builtin table or replaced.
func (s *Set) Changes(table *lua.LTable) (changes []Field) {
	pristine, ok := s.pristine[table]
	if !ok {
		return nil
	}
	for key, value := lua51.Next(table, lua.LNil); key != lua.LNil; key, value = lua51.Next(table, key) {
		for len(pristine) > 0 && pristine[0].Key != key {
			pristine = pristine[1:] // removed; the order of the rest stays
		}
		if len(pristine) == 0 || pristine[0].Value != value {
			changes = append(changes, Field{key, value})
		}
	}
	return changes
}

// ChangedStringLibrary returns the string library if the script has its own method of that name in it.
func (s *Set) ChangedStringLibrary(method string) *lua.LTable {
	library := s.values["string"].(*lua.LTable)
	if value := library.RawGetString(method); value != lua.LNil && !strings.HasPrefix(s.names[value], "string.") {
		return library
	}
	return nil
}

// Resolve returns a builtin by name, or nil if this state has none such.
func (s *Set) Resolve(name string) lua.LValue {
	if s.OnUse != nil {
		s.OnUse(name)
	}
	switch name {
	case "_G":
		return s.L.G.Global
	case "package":
		return s.packageTable()
	}
	value := s.values[name]
	if table, ok := value.(*lua.LTable); ok && s.isolated && s.pristine[table] != nil {
		return s.copyOf(name, table)
	}
	return value
}

// Isolate starts a task: it gets its own copy of each library table, and no module is loaded.
func (s *Set) Isolate() { s.isolated, s.scope = true, scope{} }

func (s *Set) copyOf(name string, table *lua.LTable) *lua.LTable {
	if copied := s.copies[name]; copied != nil {
		return copied
	}
	copied := NewTable(s.L, s.pristine[table])
	copied.Metatable = table.Metatable
	put(&s.copies, name, copied)
	return copied
}

// NewTable returns a table of fields, at its exact size.
func NewTable(L *lua.LState, fields []Field) *lua.LTable {
	table := L.CreateTable(0, len(fields))
	for _, field := range fields {
		lua51.Set(table, field.Key, field.Value)
	}
	return table
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
