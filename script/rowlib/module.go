// Package rowlib is the Lua module "rows": it runs a list of steps over items
// with named columns. Lua values are made only for the steps that have a Lua
// function. Errors are raised in Lua.
package rowlib

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/columnar"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/spelling"
)

// Open returns the module's table.
func Open(L *lua.LState) *lua.LTable {
	module := L.CreateTable(0, 7)
	module.RawSetString("run", L.NewFunction(runSteps))
	module.RawSetString("total", L.NewFunction(total))
	module.RawSetString("needs", L.NewFunction(needs))
	module.RawSetString("describe", L.NewFunction(describe))
	module.RawSetString("parquet_splits", L.NewFunction(parquetSplits))
	module.RawSetString("concat_parquet", L.NewFunction(concatParquet))
	module.RawSetString("format_of", L.NewFunction(formatOfFile))
	return module
}

// A run is a rows.Run in a Lua state.
type run struct {
	*rows.Run
	// L is the thread on which functions are called: the one that called run or emit last.
	L        *lua.LState
	text     records.Text
	makers   map[*rows.Shape]*maker
	cleanups []func()

	// These tell the step that is being built of its neighbours.
	counts        *records.Store // set if all that follows is to count each item there
	followsSource bool
}

type spec = recordlib.Options

// An operation is one kind of step: its fields, and what to make of them.
type operation[F any] struct {
	fields string
	make   F
}

func lookUp[F any](L *lua.LState, step lua.LValue, place string, known map[string]operation[F]) (F, spec) {
	var name string
	if t, ok := step.(*lua.LTable); ok {
		name = t.RawGetString("op").String()
	}
	op, ok := known[name]
	if !ok {
		recordlib.Check(L, fmt.Errorf("%s cannot have op = %q%s", place, name, spelling.Hint(name, slices.Sorted(maps.Keys(known)))))
	}
	return op.make, recordlib.OptionsOf(L, step, strings.Fields("op label "+op.fields)...)
}

func runSteps(L *lua.LState) int {
	list := table.List(L.CheckTable(1))
	if len(list) < 2 {
		L.ArgError(1, "a list of a source, any steps and a sink expected")
	}
	r := &run{Run: rows.NewRun(recordlib.Storage(L)), L: L, text: recordlib.Text(L)}
	defer r.close()
	sink, given := lookUp(L, list[len(list)-1], "the last step", sinks)
	next := sink(r, given)
	for i, step := range slices.Backward(list[1 : len(list)-1]) {
		build, given := lookUp(L, step, "a middle step", steps)
		r.followsSource = i == 0
		next, r.counts = build(r, given, next), nil
	}
	source, given := lookUp(L, list[0], "the first step", sources)
	if err := r.Finish(source(r, given, next)); err != nil {
		r.Reading(nil)
		recordlib.Check(L, err)
	}
	recordlib.ReportSkipped(L, r.Skipped)
	L.Push(lua.LString(r.Encode()))
	return 1
}

// close frees what the steps hold, and tells in a Lua error on its way up which row caused it.
func (r *run) close() {
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	if failure := recover(); failure != nil {
		if place := r.Place(); place != "" && !strings.Contains(fmt.Sprint(failure), place) {
			recordlib.Reraise(failure, "while reading "+place)
		}
		panic(failure)
	}
}

func (r *run) check(err error) { recordlib.Check(r.L, err) }

// call runs a Lua function and returns its first result.
func (r *run) call(fn lua.LValue, args ...lua.LValue) lua.LValue {
	L := r.L
	result := interp.Of(L).Apply(fn, args...)
	r.L = L
	return result
}

func function(given spec) lua.LValue {
	if given.Get("fn").Type() != lua.LTFunction {
		given.Refuse("fn", "a function")
	}
	return given.Get("fn")
}

// total puts the reports of a stream's runs together.
func total(L *lua.LState) int {
	all := rows.NewReport()
	for _, report := range table.List(L.CheckTable(1)) {
		recordlib.Check(L, all.Add([]byte(report.String())))
	}
	recordlib.Check(L, all.Check())
	result := L.CreateTable(0, 5)
	result.RawSetString("count", lua51.Number(L, float64(all.Count)))
	result.RawSetString("bytes", lua51.Number(L, float64(all.Bytes)))
	if !all.TooWide && !all.Uneven {
		types := make([]string, len(all.Types))
		for i, held := range all.Types {
			types[i] = columnar.TypeName(held)
		}
		result.RawSetString("columns", recordlib.TextList(L, all.Columns))
		result.RawSetString("types", recordlib.TextList(L, types))
	}
	sample := make([]string, len(all.Sample))
	for i, key := range all.Sample {
		sample[i] = string(key)
	}
	result.RawSetString("sample", recordlib.TextList(L, sample))
	L.Push(result)
	return 1
}
