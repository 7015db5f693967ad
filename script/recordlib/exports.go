package recordlib

import (
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
)

// This file is for other modules of operations, so that they take arguments as this one does.

// Check raises err in Lua, unless it is nil.
func Check(L *lua.LState, err error) { check(L, err) }

// CheckSink returns the sink behind argument n, which must be an emit function.
func CheckSink(L *lua.LState, n int) records.Sink {
	sink, ok := SinkOf(L.Get(n))
	if !ok {
		L.ArgError(n, "an emit function from the module records expected")
	}
	return sink
}

// Describe shows a value in an error message.
func Describe(v lua.LValue) string { return describe(v) }

// Options is a table of named options. Its methods raise an error that names a wrong one.
type Options struct{ options }

// OptionsOf accepts nil, or a table with only the known fields.
func OptionsOf(L *lua.LState, v lua.LValue, known ...string) Options {
	return Options{optionsOf(L, v, known...)}
}

// Get returns an option as it is.
func (o Options) Get(name string) lua.LValue { return o.get(name) }

// Has reports whether an option is given.
func (o Options) Has(name string) bool { return o.has(name) }

// Refuse says what an option should have been.
func (o Options) Refuse(name, wanted string) { o.refuse(name, wanted) }

// Text returns a string, or "".
func (o Options) Text(name string) string { return o.text(name) }

// Texts returns a list of strings, or nil if the option is not given.
func (o Options) Texts(name string) []string { return o.texts(name) }

// Flag returns a boolean, false by default.
func (o Options) Flag(name string) bool { return o.flag(name) }

// Choice returns one of the choices, by default the first.
func (o Options) Choice(name string, choices ...string) string { return o.choice(name, choices...) }

// Whole returns a whole number within limits, or 0 if the option is not given.
func (o Options) Whole(name string, least, most int64) int { return int(o.whole(name, least, most)) }

// List returns the items of a list, or nil if the option is not given.
func (o Options) List(name string) []lua.LValue { return o.list(name) }

// Fields calls visit for each entry of a table, in order.
func (o Options) Fields(name string, visit func(key string, value lua.LValue)) { o.fields(name, visit) }

// Data returns an option that must be a Data.
func (o Options) Data(name string) *data.Data {
	d, ok := data.From(o.get(name))
	if !ok {
		o.refuse(name, "a Data")
	}
	return d
}

// Program is a program that a task runs many times, with other last arguments.
type Program struct {
	filter *filter
	staged map[*data.Data]string
}

// ProgramFields are the fields of the table that NewProgram takes.
var ProgramFields = []string{"cmd", "sh", "args", "env", "inputs"}

// NewProgram stages a program in the running task.
func NewProgram(L *lua.LState, spec lua.LValue) *Program {
	o := optionsOf(L, spec, ProgramFields...)
	return &Program{(&module{L: L}).newFilter(o), map[*data.Data]string{}}
}

// Word returns a string, a number or a Data as an argument. A Data is staged once.
func (p *Program) Word(v lua.LValue) (string, error) {
	d, isData := data.From(v)
	switch {
	case isData && p.staged[d] == "":
		p.staged[d] = p.filter.stage(path.Join(".items", strconv.Itoa(len(p.staged)), path.Base(d.Name)), d)
		fallthrough
	case isData:
		return p.staged[d], nil
	case v.Type() == lua.LTString || v.Type() == lua.LTNumber:
		return lua51.ToString(p.filter.L, v), nil
	}
	return "", errors.New("a program takes a string, a number or a Data, not " + describe(v))
}

// Output runs the program with no input, and returns its stdout.
func (p *Program) Output(last ...string) ([]byte, error) {
	program := p.filter.program
	program.Args = slices.Concat(program.Args, last)
	if err := errors.Join(program.Stdout.Truncate(0), program.Start(), program.Wait()); err != nil {
		return nil, err
	}
	return os.ReadFile(program.Stdout.Name())
}

// Start starts the program. Once all is written to stdin, wait gives the lines that it printed.
func (p *Program) Start() (stdin io.Writer, wait func() *formats.Lines) {
	f := p.filter
	f.task.Defer(f.program.Kill)
	check(f.L, f.program.Start())
	return &f.program, func() *formats.Lines {
		check(f.L, f.program.Wait())
		check(f.L, endLastLine(f.program.Stdout.Name()))
		return f.printed()
	}
}

// Reraise goes on with a recovered panic, and adds a note to it if it is a Lua error message.
func Reraise(failure any, note string) {
	if raised, ok := failure.(*lua.ApiError); ok {
		if message, ok := raised.Object.(lua.LString); ok {
			raised.Object = message + lua.LString(" ("+note+")")
		}
	}
	panic(failure)
}

// Output starts an output of the running task, with the fields of records.write.
// Finish completes it.
func Output(L *lua.LState, name string, fields map[string]lua.LValue) (sink records.Sink, finish func()) {
	spec := L.CreateTable(0, len(fields)+1)
	spec.RawSetString("name", lua.LString(name))
	for field, value := range fields {
		spec.RawSetString(field, value)
	}
	out := (&module{L: L}).newOutput(optionsOf(L, spec, outputOptions...), 1, false)
	atTaskEnd(L, out.Close)
	return out.sink, func() {
		check(L, out.Finish())
		check(L, out.file.Close())
	}
}

// Storage returns one store's share of the task's memory, and its spill folder.
func Storage(L *lua.LState) records.Options { return storeOptions(L) }

// Text returns how records are written as text, with tables as JSON.
func Text(L *lua.LState) records.Text { return (&module{L: L}).text() }

// TextList returns a Lua list of strings.
func TextList(L *lua.LState, texts []string) *lua.LTable { return textList(L, texts) }

// Progress returns what reports how many of total bytes the task has read.
func Progress(L *lua.LState, total int64) func(done int64) {
	m := newMeter(L, total, true)
	return m.reach
}

// RowMetatable returns the metatable of rows in which a name beside these is an error.
func RowMetatable(L *lua.LState, names []string) *lua.LTable {
	push(L, L.GetGlobal("require"), lua.LString("records"))
	L.Call(1, 1)
	defer L.Pop(1)
	metatable := L.CreateTable(0, 2)
	metatable.RawSetString("__index", L.GetField(L.Get(-1), "_unknown_column"))
	metatable.RawSetString(columnsField, textList(L, names))
	return metatable
}

// Metered reports the task's progress through a source of about total bytes.
func Metered(L *lua.LState, src records.Source, total int64) records.Source {
	return &metered{Source: src, meter: newMeter(L, total, true)}
}
