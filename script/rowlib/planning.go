package rowlib

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/script/recordlib"
)

// This file has what a controller asks while it plans steps.

const (
	parquetSplitSize = 16 << 20
	parquetExpansion = 4 // about how much larger the rows are as text
	maxShares        = 256
)

// needs checks a step's columns, and returns those that its input must have if
// the given ones are wanted of its output. Nil stands for all.
func needs(L *lua.LState) int {
	op := L.CheckTable(1).RawGetString("op").String()
	fields := sources[op].fields + " " + steps[op].fields + " " + sinks[op].fields
	given := recordlib.OptionsOf(L, L.Get(1), strings.Fields("op label "+fields)...)
	r := &run{Run: rows.NewRun(recordlib.Storage(L)), L: L}
	used, passesOn := r.uses(op, given)
	if used == nil || passesOn && L.Get(2) == lua.LNil {
		return 0
	}
	var names []string
	if passesOn {
		for _, wanted := range table.List(L.CheckTable(2)) {
			if names = append(names, wanted.String()); given.Has("match") {
				names = append(names, rows.BeforeJoin(wanted.String())...)
			}
		}
	}
	for _, column := range used {
		if column.Compute != nil {
			return 0
		}
		names = append(names, column.Name)
	}
	L.Push(recordlib.TextList(L, slices.Compact(slices.Sorted(slices.Values(names)))))
	return 1
}

// uses returns the columns that a step reads, or nil for all, and whether it passes its rows on.
func (r *run) uses(op string, given spec) (used []*rows.Column, passesOn bool) {
	columnNames(given)
	used = []*rows.Column{}
	switch op {
	case "words", "match":
		return append(used, r.textColumn(given)), false
	case "select":
		return append(used, r.columns(given, "columns", false)...), false
	case "tally":
		used = append(used, r.columns(given, "key", true)...)
		if slices.ContainsFunc(used, func(c *rows.Column) bool { return c.Descending }) {
			r.check(errors.New("only the keys of a sort can be descending"))
		}
		for _, measure := range r.measures(given) {
			if measure.Column != nil {
				used = append(used, measure.Column)
			}
		}
		return used, false
	case "store", "limit", "unseen", "leading":
		if given.Get("key").Type() != lua.LTString {
			return append(append(used, r.columns(given, "key", true)...), r.columns(given, "order", true)...), true
		}
	}
	return nil, false
}

// describe names a list of steps, with the columns that are read if those are not all.
func describe(L *lua.LState) int {
	var names []string
	for _, step := range table.List(L.CheckTable(1)) {
		name := L.GetField(step, "op").String()
		if wanted, ok := L.GetField(step, "wanted").(*lua.LTable); ok {
			var columns []string
			for _, column := range table.List(wanted) {
				columns = append(columns, column.String())
			}
			name += "(" + strings.Join(columns, ", ") + ")"
		}
		names = append(names, name)
	}
	L.Push(lua.LString(strings.Join(names, " > ")))
	return 1
}

// parquetSplits gives each task some small files, or a share of the row groups of a large one.
func parquetSplits(L *lua.LState) int {
	size := max(L.OptInt64(2, parquetSplitSize), 1)
	splits := L.CreateTable(0, 0)
	var pack []*data.Data
	var total, packed int64
	add := func(shares int64) {
		for share := range shares {
			split := L.CreateTable(0, 3)
			split.RawSetString("data", data.List(L, pack))
			split.RawSetString("share", lua.LNumber(share+1))
			split.RawSetString("shares", lua.LNumber(shares))
			splits.Append(split)
		}
		pack, packed = nil, 0
	}
	for _, file := range recordlib.Inputs(L, L.Get(1)) {
		bytes := data.Size(L, file)
		if total += bytes; pack != nil && packed+bytes > size {
			add(1)
		}
		if pack, packed = append(pack, file), packed+bytes; bytes > size {
			add(min(bytes/size+1, maxShares))
		}
	}
	if pack != nil {
		add(1)
	}
	L.Push(splits)
	L.Push(lua.LNumber(parquetExpansion * total))
	return 2
}

var formatsByExtension = map[string]string{
	".txt": "text", ".log": "text", ".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet",
}

// formatOfFile returns the format and the compression that a file's name asks for.
func formatOfFile(L *lua.LState) int {
	name, compression := strings.ToLower(lua51.CheckString(L, 1)), "none"
	if ext := path.Ext(name); ext == ".gz" || ext == ".zst" {
		name, compression = strings.TrimSuffix(name, ext), ext[1:]
	}
	format := formatsByExtension[cmp.Or(path.Ext(name), ".txt")]
	if format == "" || format == "parquet" && compression != "none" {
		recordlib.Check(L, fmt.Errorf("the name %q says no format that can be written; end it in one of %s, and for text perhaps .gz or .zst",
			L.Get(1).String(), strings.Join(slices.Sorted(maps.Keys(formatsByExtension)), " ")))
	}
	L.Push(lua.LString(format))
	L.Push(lua.LString(compression))
	return 2
}
