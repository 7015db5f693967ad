package recordlib

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/task"
)

const (
	maxInputDepth = 32
	maxPartitions = 100_000
)

func listInputs(L *lua.LState) int { return push(L, data.List(L, Inputs(L, L.Get(1)))) }

// Inputs resolves a path, glob, directory, Data, result or list of them to its files.
func Inputs(L *lua.LState, input lua.LValue) []*data.Data { return appendInputs(L, nil, input, 0) }

func appendInputs(L *lua.LState, list []*data.Data, input lua.LValue, depth int) []*data.Data {
	if d, ok := data.From(input); ok {
		return appendFiles(L, list, d)
	}
	if path, ok := input.(lua.LString); ok {
		return appendInputs(L, list, findFiles(L, path), depth)
	}
	table, ok := input.(*lua.LTable)
	if ok && depth < maxInputDepth {
		if d, isResult := data.From(table.RawGetString("data")); isResult {
			return appendFiles(L, list, d)
		}
		if isList(table) {
			for _, item := range items(table) {
				list = appendInputs(L, list, item, depth+1)
			}
			return list
		}
	}
	fail(L, "an input must be a path, a glob, a Data, a result or a list of them, not %s", describe(input))
	return nil
}

func findFiles(L *lua.LState, pattern lua.LString) lua.LValue {
	if _, inTask := task.Lookup(L); inTask {
		fail(L, "a task reads Data, not paths: make File(%q) in the controller and pass that", string(pattern))
	}
	push(L, L.GetGlobal("Files"), pattern)
	L.Call(1, 1)
	defer L.Pop(1)
	return L.Get(-1)
}

func appendFiles(L *lua.LState, list []*data.Data, d *data.Data) []*data.Data {
	switch {
	case d.View != wire.View{Member: d.View.Member}: // a range or a partition
		return append(list, d)
	case d.Origin.Kind == wire.Bundle && d.Origin.Place == nil:
		for _, member := range d.Origin.Members {
			list = appendFiles(L, list, member)
		}
		return list
	case !data.IsDir(L, d):
		return append(list, d)
	}
	names, members := data.Entries(L, d)
	if len(names) == 0 {
		fail(L, "the directory %s has no files", d.Name)
	}
	for i, name := range names {
		if !slices.ContainsFunc(strings.Split(name, "/"), isHidden) {
			list = append(list, members[i])
		}
	}
	return list
}

func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// checkDataList returns argument n, a list of Data.
func checkDataList(L *lua.LState, n int) []*data.Data {
	table := L.CheckTable(n)
	list := make([]*data.Data, lua51.Len(table))
	for i := range list {
		var ok bool
		if list[i], ok = data.From(table.RawGetInt(i + 1)); !ok {
			L.ArgError(n, fmt.Sprintf("a list of Data expected, but item %d is %s", i+1, describe(table.RawGetInt(i+1))))
		}
	}
	return list
}

func checkCount(L *lua.LState, n int, most int64) int {
	count, ok := wholeNumber(L.Get(n), 1, most)
	if !ok {
		L.ArgError(n, fmt.Sprintf("a whole number from 1 to %d expected, got %s", most, describe(L.Get(n))))
	}
	return int(count)
}

func bundle(L *lua.LState) int { return push(L, data.Value(L, data.Bundle(L, checkDataList(L, 1)))) }

func part(L *lua.LState) int {
	return push(L, data.Value(L, data.Check(L, 1).Part(checkCount(L, 2, maxPartitions))))
}

func directory(L *lua.LState) int {
	members, suffix := checkDataList(L, 1), L.OptString(2, "")
	digits := max(len(fmt.Sprint(len(members)-1)), 5) // so that the names sort in order
	var names []string
	for i := range members {
		names = append(names, fmt.Sprintf("part-%0*d%s", digits, i, suffix))
	}
	names, members = append(names, "_SUCCESS"), append(members, data.Text("_SUCCESS", ""))
	return push(L, data.Value(L, data.Directory(L, names, members)))
}

func checkOutput(L *lua.LState) int {
	kind := L.OptString(2, "directory")
	if kind != "directory" && kind != "file" {
		L.ArgError(2, `"directory" or "file" expected`)
	}
	data.CheckTarget(L, L.CheckString(1), kind == "directory")
	return 0
}
