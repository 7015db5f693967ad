package data

import (
	"bufio"
	"io"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/store/files"
)

const registryKey = "tfengine.data"

type binding struct {
	host      Host
	metatable *lua.LTable
}

// Install gives a state the Data type. The methods in more are the host's own.
func Install(L *lua.LState, host Host, more map[string]lua.LGFunction) {
	methods := map[string]lua.LValue{}
	common := map[string]lua.LGFunction{"read": read, "lines": lines, "size": size, "files": listFiles, "file": file}
	for _, set := range []map[string]lua.LGFunction{common, more} {
		for name, method := range set {
			methods[name] = L.NewFunction(method)
		}
	}
	metatable := L.CreateTable(0, 3)
	metatable.RawSetString("__metatable", lua.LString("Data"))
	metatable.RawSetString("__index", L.NewFunction(func(L *lua.LState) int {
		if key := L.ToString(2); key == "name" {
			L.Push(lua.LString(Check(L, 1).Name))
		} else if method, ok := methods[key]; ok {
			L.Push(method)
		} else {
			L.Push(lua.LNil)
		}
		return 1
	}))
	metatable.RawSetString("__tostring", L.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LString("Data(" + Check(L, 1).Name + ")"))
		return 1
	}))
	L.G.Registry.RawSetString(registryKey, &lua.LUserData{Value: &binding{host, metatable}, Metatable: lua.LNil})
}

func bindingOf(L *lua.LState) *binding {
	return L.G.Registry.RawGetString(registryKey).(*lua.LUserData).Value.(*binding)
}

func hostOf(L *lua.LState) Host { return bindingOf(L).host }

// Value returns d as a Lua value.
func Value(L *lua.LState, d *Data) lua.LValue {
	return &lua.LUserData{Value: d, Env: L.Env, Metatable: bindingOf(L).metatable}
}

// List returns a Lua list of Data.
func List(L *lua.LState, list []*Data) *lua.LTable {
	table := L.CreateTable(len(list), 0)
	for _, d := range list {
		table.Append(Value(L, d))
	}
	return table
}

// From returns the Data that value is, if it is one.
func From(value lua.LValue) (*Data, bool) {
	userdata, ok := value.(*lua.LUserData)
	if !ok {
		return nil, false
	}
	d, ok := userdata.Value.(*Data)
	return d, ok
}

// Check returns argument n, which must be a Data.
func Check(L *lua.LState, n int) *Data {
	d, ok := From(L.Get(n))
	if !ok {
		L.ArgError(n, "Data expected, got "+L.Get(n).Type().String())
	}
	return d
}

// NewText is the Lua function Text.
func NewText(L *lua.LState) int {
	L.Push(Value(L, Text(L.OptString(2, "text"), lua51.CheckString(L, 1))))
	return 1
}

// ReadLimit is the most that is read into one Lua string.
const ReadLimit = 2 << 30

// Read returns the content of d.
func Read(L *lua.LState, d *Data) string {
	sections := Sections(L, d)
	size := files.Size(sections)
	if size > ReadLimit {
		L.RaiseError("%s is over 2 GiB, too large for one string; use :lines()", d.Name)
	}
	var content strings.Builder
	content.Grow(int(size))
	if err := files.Copy(&content, sections...); err != nil {
		L.RaiseError("%s", err)
	}
	return content.String()
}

func read(L *lua.LState) int {
	L.Push(lua.LString(Read(L, Check(L, 1))))
	return 1
}

func size(L *lua.LState) int {
	L.Push(lua.LNumber(Size(L, Check(L, 1))))
	return 1
}

func file(L *lua.LState) int {
	L.Push(Value(L, Member(L, Check(L, 1), lua51.CheckString(L, 2))))
	return 1
}

func listFiles(L *lua.LState) int {
	names, members := Entries(L, Check(L, 1))
	pattern := L.OptString(2, "**")
	var matches []*Data
	for i, name := range names {
		if must[bool](L)(doublestar.Match(pattern, name)) {
			matches = append(matches, members[i])
		}
	}
	L.Push(List(L, matches))
	return 1
}

func lines(L *lua.LState) int {
	sections := Sections(L, Check(L, 1))
	var open *files.Reader
	var buffered *bufio.Reader
	L.Push(L.NewFunction(func(L *lua.LState) int {
		for open != nil || len(sections) > 0 {
			first := open == nil
			if first {
				open = must[*files.Reader](L)(sections[0].Open())
				buffered, sections = bufio.NewReaderSize(open, int(min(open.Size(), 64<<10))), sections[1:]
			}
			line, err := buffered.ReadString('\n')
			if err != nil {
				open.Close()
				if open = nil; err != io.EOF {
					L.RaiseError("%s", err)
				}
			}
			if first {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			if line != "" {
				L.Push(lua.LString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
				return 1
			}
		}
		L.Push(lua.LNil)
		return 1
	}))
	return 1
}
