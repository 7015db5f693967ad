// Package recordlib is the Lua module "records": the operations that
// programming models are built from, with their loops in Go.
//
// The iterators and emit functions that it hands to Lua carry the Go source or
// sink behind them, so records that pass from one to another never become Lua
// values. Errors are raised in Lua.
package recordlib

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/task"
)

// module is the state of the library in one Lua state.
type module struct {
	// L is the thread that called the library last. Combiners and other
	// callbacks that Go code reaches run on it.
	L *lua.LState
	// unknownColumn is the __index of rows. As a function of the module it can travel with them.
	unknownColumn lua.LValue
}

// Open returns the module's table.
func Open(L *lua.LState) *lua.LTable {
	m := &module{}
	exports := []struct {
		name string
		call lua.LGFunction
	}{
		{"inputs", listInputs}, {"splits", m.splits}, {"heads", m.heads}, {"read", m.read}, {"each", m.each},
		{"pairs", m.pairs}, {"sorted", m.sorted}, {"groups", m.groups}, {"join", m.join},
		{"write", m.write}, {"copy", m.copy}, {"pipe", m.pipe},
		{"partition_of", partitionOf}, {"sample", m.sample}, {"bounds", m.bounds},
		{"bundle", bundle}, {"part", part}, {"directory", directory}, {"check_output", checkOutput},
		{"_unknown_column", unknownColumn},
	}
	table := L.CreateTable(0, len(exports))
	for _, export := range exports {
		table.RawSetString(export.name, L.NewFunction(m.entry(export.call)))
	}
	m.unknownColumn = table.RawGetString("_unknown_column")
	return table
}

func (m *module) entry(call lua.LGFunction) lua.LGFunction {
	return func(L *lua.LState) int {
		m.L = L
		return call(L)
	}
}

// call runs a Lua function on the current thread and returns its first result.
func (m *module) call(fn lua.LValue, args ...lua.LValue) lua.LValue {
	L := m.L
	result := interp.Of(L).Apply(fn, args...)
	m.L = L
	return result
}

// carrying returns a Lua function from which carried gets the payload back.
func carrying(L *lua.LState, fn lua.LGFunction, payload any) lua.LValue {
	return L.NewClosure(fn, &lua.LUserData{Value: payload, Metatable: lua.LNil})
}

func carried[T any](v lua.LValue) (payload T, ok bool) {
	if fn, _ := v.(*lua.LFunction); fn != nil && fn.IsG && len(fn.Upvalues) == 1 {
		if holder, _ := fn.Upvalues[0].Value().(*lua.LUserData); holder != nil {
			payload, ok = holder.Value.(T)
		}
	}
	return payload, ok
}

// fail raises an error at the user's line, even if a model stands between.
func fail(L *lua.LState, format string, args ...any) {
	lua51.Raise(L, lua.LString(modules.Where(L)+fmt.Sprintf(format, args...)))
}

func check(L *lua.LState, err error) {
	if err != nil {
		fail(L, "%s", err)
	}
}

func push(L *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		L.Push(v)
	}
	return len(values)
}

// storeOptions gives one store its share of the task's memory. The rest is for
// a second store, the readers, the Lua heap and the collector's slack.
func storeOptions(L *lua.LState) records.Options {
	t, ok := task.Lookup(L)
	if !ok {
		return records.Options{Memory: records.DefaultMemory}
	}
	return records.Options{
		Memory:  int(min(max(t.Memory()/5, 1<<20), records.DefaultMemory)),
		TempDir: func() (string, error) { return t.TempDir(), nil },
	}
}

// atTaskEnd frees what an abandoned iterator holds. In a controller the collector does.
func atTaskEnd(L *lua.LState, cleanup func()) {
	if t, ok := task.Lookup(L); ok {
		t.Defer(cleanup)
	}
}

// A meter reports a task's progress through its input, a percent at a time.
type meter struct {
	task        task.Task
	total, next int64
}

func newMeter(L *lua.LState, total int64, wanted bool) meter {
	if t, ok := task.Lookup(L); ok && wanted && total > 0 {
		return meter{task: t, total: total}
	}
	return meter{next: math.MaxInt64}
}

func (m *meter) reach(done int64) {
	if done >= m.next {
		m.report(done)
	}
}

func (m *meter) report(done int64) {
	m.task.Progress(min(float64(done)/float64(m.total), 1), "")
	m.next = done + m.total/100 + 1
}
