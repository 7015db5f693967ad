// Package graphlib is the Lua module "graph": it reads edge lists, builds the
// partitions of a graph and calls a function for each vertex of one.
//
// Nothing depends on an earlier call: partitions, values and messages are Data.
package graphlib

import (
	"io"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/graph"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/task"
	"github.com/tfengine/tfengine/store/files"
)

// Open returns the module's table.
func Open(L *lua.LState) *lua.LTable {
	return modules.NewTable(L, []modules.Field{
		function(L, "check_header", checkHeader), function(L, "read", read),
		function(L, "build", build), function(L, "link", link),
		function(L, "step", runStep), function(L, "values", emitValues),
	})
}

func function(L *lua.LState, name string, fn lua.LGFunction) modules.Field {
	return modules.Field{Key: lua.LString(name), Value: L.NewFunction(fn)}
}

func listOf(L *lua.LState, in *recordlib.Input, options lua.LValue) *graph.List {
	o := recordlib.OptionsOf(L, options, "vertices", "undirected", "separator")
	list := &graph.List{Options: in.Options, Vertices: o.Flag("vertices"), Undirected: o.Flag("undirected"), SkipOption: "skip"}
	if o.Has("separator") {
		list.Separator = recordlib.Separator(L, o.Get("separator"))
	}
	if list.Vertices {
		list.SkipOption = "skip_vertices"
	}
	return list
}

func checkHeader(L *lua.LState) int {
	for _, file := range recordlib.Inputs(L, L.Get(1)) {
		in := recordlib.OpenInput(L, data.Value(L, file), L.Get(2))
		list := listOf(L, in, L.Get(3))
		for _, piece := range in.Pieces {
			recordlib.Check(L, list.CheckStart(formats.Piece{Section: piece.Section}))
		}
	}
	return 0
}

func read(L *lua.LState) int {
	in, sink := recordlib.OpenInput(L, L.Get(1), lua.LNil), recordlib.CheckSink(L, 2)
	list := listOf(L, in, L.Get(3))
	for _, piece := range in.Pieces {
		recordlib.Check(L, list.Read(piece, sink))
	}
	return 0
}

func build(L *lua.LState) int {
	edges, index, partitions := data.Check(L, 1), L.CheckInt(2), L.CheckInt(3)
	if index < 1 || index > partitions {
		L.ArgError(2, "a number from 1 to the number of partitions expected")
	}
	builder := graph.NewBuilder(index-1, partitions)
	for _, section := range data.Sections(L, edges) {
		source, err := records.Open(section)
		recordlib.Check(L, err)
		recordlib.Check(L, records.Copy(builder, source))
	}
	p, err := builder.Build()
	recordlib.Check(L, err)
	write(L, "partition", p.Write)
	write(L, "wanted", p.WriteWanted)
	return 0
}

func link(L *lua.LState) int {
	p, err := graph.Load(content(L, data.Sections(L, data.Check(L, 1))...)) // its own, since linking changes it
	recordlib.Check(L, err)
	var wanted [][]byte
	for _, section := range data.Sections(L, data.Check(L, 2)) {
		wanted = append(wanted, content(L, section))
	}
	recordlib.Check(L, p.Link(wanted))
	write(L, "partition", p.Write)
	L.Push(lua.LNumber(p.Len()))
	return 1
}

func emitValues(L *lua.LState) int {
	p := load(L, data.Check(L, 1))
	state, sink := loadState(L, p, data.Check(L, 2)), recordlib.CheckSink(L, 3)
	var scratch []byte
	for vertex := range p.Len() {
		value, _ := state.Pop()
		recordlib.Check(L, sink.Add(records.EncodeString(&scratch, p.ID(vertex)), value))
	}
	return 0
}

func content(L *lua.LState, sections ...files.Section) []byte {
	stored, err := files.ReadAll(sections...)
	recordlib.Check(L, err)
	return stored
}

// loaded spares each step that runs in one executor from reading the same partitions.
var loaded files.Recall[*graph.Partition]

func load(L *lua.LState, d *data.Data) *graph.Partition {
	sections := data.Sections(L, d)
	p, err := loaded.Get(sections, int64(recordlib.Storage(L).Memory/2), func() (*graph.Partition, error) {
		return graph.Load(content(L, sections...))
	})
	recordlib.Check(L, err)
	return p
}

func loadState(L *lua.LState, p *graph.Partition, d *data.Data) *graph.State {
	state, err := p.LoadState(content(L, data.Sections(L, d)...))
	recordlib.Check(L, err)
	return state
}

func write(L *lua.LState, name string, fill func(io.Writer) error) {
	output, err := task.Current(L).CreateOutput(name)
	recordlib.Check(L, err)
	recordlib.Check(L, fill(output))
	recordlib.Check(L, output.Close())
}
