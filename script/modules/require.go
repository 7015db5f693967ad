package modules

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/usage"
	"github.com/tfengine/tfengine/stdlib"
)

// StandardPrefix starts the chunk name of every module in stdlib.
const StandardPrefix = "stdlib/"

// IsStandard reports whether a chunk name is that of a module in stdlib.
func IsStandard(chunkName string) bool { return strings.HasPrefix(chunkName, StandardPrefix) }

func (s *Set) packageTable() *lua.LTable {
	if s.pkg == nil {
		L := s.L
		s.pkg = NewTable(L, []Field{
			{lua.LString("loaded"), L.CreateTable(0, 4)},
			{lua.LString("preload"), L.CreateTable(0, 0)},
			{lua.LString("path"), lua.LString("")},
			{lua.LString("cpath"), lua.LString("")},
			{lua.LString("seeall"), L.NewFunction(seeAll)},
		})
	}
	return s.pkg
}

func (s *Set) packageField(L *lua.LState, name string) *lua.LTable {
	table, ok := s.packageTable().RawGetString(name).(*lua.LTable)
	if !ok {
		L.RaiseError("'package.%s' must be a table", name)
	}
	return table
}

func (s *Set) require(L *lua.LState) int {
	name := lua51.CheckString(L, 1)
	// A user's module of the same name must not take the place of one that a model needs.
	if caller := CallerChunk(L, 1); IsStandard(caller) {
		L.Push(s.requireStandard(L, name))
		return 1
	}
	loaded := s.packageField(L, "loaded")
	if lua.LVIsFalse(loaded.RawGetString(name)) {
		if value := s.load(L, name); value != lua.LNil {
			lua51.SetField(L, loaded, name, value)
		} else if loaded.RawGetString(name) == lua.LNil {
			lua51.SetField(L, loaded, name, lua.LTrue)
		}
	}
	L.Push(loaded.RawGetString(name))
	return 1
}

// CallerChunk names the chunk of the function at a level of the stack, or "".
func CallerChunk(L *lua.LState, level int) string {
	frame, ok := L.GetStack(level)
	if !ok {
		return ""
	}
	if fn, err := L.GetInfo("f", frame, lua.LNil); err == nil && !fn.(*lua.LFunction).IsG {
		return fn.(*lua.LFunction).Proto.SourceName
	}
	return ""
}

func (s *Set) load(L *lua.LState, name string) lua.LValue {
	if preload := s.packageField(L, "preload").RawGetString(name); preload != lua.LNil {
		return call(L, preload, name)
	}
	chunk, err := s.FindUser(name)
	if err != nil {
		L.RaiseError("error loading module '%s': %s", name, err)
	}
	if chunk != nil {
		return s.run(L, chunk, name)
	}
	if library, ok := s.values[name].(*lua.LTable); ok && (s.pristine[library] != nil || name == "_G") || name == "package" {
		return s.Resolve(name)
	}
	return s.requireStandard(L, name)
}

func call(L *lua.LState, loader lua.LValue, name string) lua.LValue {
	L.Push(loader)
	L.Push(lua.LString(name))
	L.Call(1, 1)
	defer L.Pop(1)
	return L.Get(-1)
}

func (s *Set) run(L *lua.LState, chunk *lua51.Chunk, name string) lua.LValue {
	if s.loading[chunk] {
		L.RaiseError("loop while loading module '%s'", name)
	}
	put(&s.loading, chunk, true)
	defer delete(s.loading, chunk)
	loader := L.NewFunctionFromProto(chunk.Protos[0])
	loader.Env = L.G.Global
	return call(L, loader, name)
}

func (s *Set) requireStandard(L *lua.LState, name string) lua.LValue {
	if value := s.standard[name]; value != nil {
		return value
	}
	value := s.Resolve(modulePrefix + name)
	if value == nil {
		chunk, err := s.compile(StandardPrefix+name+".lua", func() ([]byte, error) { return stdlib.Files.ReadFile(name + ".lua") })
		switch {
		case err == nil:
			value = s.run(L, chunk, name)
		case s.isolated:
			L.RaiseError("module '%s' not found; a task takes along the modules that it names as require \"name\", or that the controller has in a variable", name)
		default:
			L.RaiseError("module '%s' not found in %s or among the built-in ones", name, strings.Join(s.Dirs, ", "))
		}
	}
	put(&s.standard, name, value)
	return value
}

func (s *Set) compile(name string, read func() ([]byte, error)) (*lua51.Chunk, error) {
	if chunk := s.compiled[name]; chunk != nil {
		return chunk, nil
	}
	source, err := read()
	if err != nil {
		return nil, err
	}
	chunk, err := lua51.Compile(string(source), name)
	s.compiled[name] = chunk
	return chunk, err
}

// Exports reports whether value is a module that has been loaded, or a field of one.
func (s *Set) Exports(value lua.LValue) bool {
	loaded, ok := s.packageTable().RawGetString("loaded").(*lua.LTable)
	return ok && slices.ContainsFunc(Fields(loaded), func(module Field) bool {
		table, ok := module.Value.(*lua.LTable)
		return module.Value == value || ok && table != s.L.G.Global && slices.ContainsFunc(Fields(table), func(f Field) bool { return f.Value == value })
	})
}

// Ship gives the running task one of the user's modules.
func (s *Set) Ship(name string, chunk *lua51.Chunk) { put(&s.shipped, name, chunk) }

// FindUser returns the user's module of that name, or nil.
func (s *Set) FindUser(name string) (*lua51.Chunk, error) {
	if chunk, known := s.shipped[name]; known || s.isolated {
		return chunk, nil
	}
	for _, path := range s.candidates(name) {
		chunkName := path
		if IsStandard(path) {
			chunkName = "./" + path
		}
		chunk, err := s.compile(chunkName, func() ([]byte, error) { return os.ReadFile(path) })
		if err != nil || !s.isNamesake(chunk, name) {
			return chunk, err
		}
	}
	return nil, nil
}

// isNamesake reports whether a file is a controller that merely shares a built-in
// module's name: it returns nothing, or requires that module.
func (s *Set) isNamesake(chunk *lua51.Chunk, name string) bool {
	if _, err := fs.Stat(stdlib.Files, name+".lua"); err != nil && s.values[modulePrefix+name] == nil {
		return false
	}
	uses := usage.Of(chunk.Protos[0])
	return !uses.Returns && !slices.Contains(uses.Globals, "module") || slices.Contains(uses.Required, name)
}

func (s *Set) candidates(name string) (paths []string) {
	relative := strings.ReplaceAll(name, ".", "/")
	for _, dir := range s.Dirs {
		paths = append(paths, filepath.Join(dir, relative+".lua"), filepath.Join(dir, relative, "init.lua"))
	}
	for template := range strings.SplitSeq(lua.LVAsString(s.packageTable().RawGetString("path")), ";") {
		paths = append(paths, strings.ReplaceAll(template, "?", relative))
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir()
	})
}
