package graphlib

import (
	"io"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/graph"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/task"
)

// progressEvery is how many vertices pass between two reports.
const progressEvery = 1 << 10

var stepOptions = []string{"partition", "state", "messages", "init", "compute", "combine", "aggregators", "step", "totals", "vertex_count"}

// step is one call of graph.step.
type step struct {
	*interp.Thread // the one that called in last, on which combiners run
	options        recordlib.Options
	partition      *graph.Partition
	outbox         *graph.Outbox
	listsMessages  bool
	aggregators    map[string]*graph.Box

	vertex           *lua.LTable // stands for each in turn
	current          int         // -1 between vertices
	halted, hasValue bool
	walked           int // the edge that v:edges gave last, or -1
	scratch, wrapped []byte
}

func runStep(L *lua.LState) int {
	o := recordlib.OptionsOf(L, L.CheckTable(1), stepOptions...)
	s := &step{Thread: interp.Of(L), options: o, partition: load(L, o.Data("partition")), current: -1, walked: -1}
	combiner := graph.Combiner{Merge: graph.Concat}
	if s.listsMessages = !o.Has("combine"); !s.listsMessages {
		combiner = s.combinerOf("combine", o.Get("combine"))
	}
	s.outbox, s.aggregators = s.partition.NewOutbox(combiner), map[string]*graph.Box{}
	o.Fields("aggregators", func(name string, combine lua.LValue) {
		s.aggregators[name] = graph.NewBox(1, s.combinerOf("the aggregator "+name, combine))
	})
	inbox := s.partition.NewInbox(combiner)
	if o.Has("messages") {
		for sender, section := range data.Sections(L, o.Data("messages")) {
			recordlib.Check(L, inbox.Receive(sender, content(L, section)))
		}
	}
	next, active := s.visitAll(inbox)
	write(L, "state", next.Write)
	var sent int
	write(L, "messages", func(w io.Writer) (err error) {
		sent, err = s.outbox.Write(w)
		return err
	})
	L.Push(modules.NewTable(L, []modules.Field{
		{Key: lua.LString("active"), Value: lua.LNumber(active)},
		{Key: lua.LString("sent"), Value: lua.LNumber(sent)},
		{Key: lua.LString("totals"), Value: s.totals(L)},
	}))
	return 1
}

func (s *step) combinerOf(what string, given lua.LValue) graph.Combiner {
	if given.Type() != lua.LTFunction {
		fold := records.Fold(1 + slices.Index(records.FoldNames, given.String()))
		if fold == 0 || fold == records.Count {
			s.L.RaiseError(`%s must be "sum", "min", "max" or a function, not %s`, what, recordlib.Describe(given))
		}
		return graph.Combiner{Fold: fold}
	}
	return graph.Combiner{Merge: func(total, value []byte) ([]byte, error) {
		combined := s.Apply(given, recordlib.Decode(s.L, total), recordlib.Decode(s.L, value))
		if combined == lua.LNil {
			s.L.RaiseError("%s returned nil; it must return the combined value", what)
		}
		return recordlib.AppendValue(s.L, total[:0], combined), nil
	}}
}

func (s *step) totals(L *lua.LState) *lua.LTable {
	totals := L.CreateTable(0, len(s.aggregators))
	s.options.Fields("aggregators", func(name string, _ lua.LValue) {
		totals.RawSetString(name, recordlib.Decode(L, s.aggregators[name].Get(0)))
	})
	return totals
}

// visitAll calls compute for each vertex that is awake or has a message, and counts those that stay awake.
func (s *step) visitAll(inbox *graph.Inbox) (next *graph.State, active int) {
	t, o, p := s.Thread, s.options, s.partition
	compute, number, totals := o.Get("compute"), lua.LNumber(o.Whole("step", 0, math.MaxInt32)), o.Get("totals")
	if compute.Type() != lua.LTFunction {
		o.Refuse("compute", "a function")
	}
	var state *graph.State
	if o.Has("state") {
		state = loadState(t.L, p, o.Data("state"))
	}
	arguments, running := []lua.LValue{compute, s.newVertex(), lua.LNil, number, totals}, task.Current(t.L)
	defer s.nameVertexInError()
	next = p.NewState()
	for vertex := range p.Len() {
		if s.current = vertex; vertex%progressEvery == 0 {
			running.Progress(float64(vertex)/float64(p.Len()), "")
		}
		message := inbox.Get(vertex)
		var value lua.LValue
		if state == nil {
			value = s.initialValue()
		} else if stored, halted := state.Pop(); halted && message == nil {
			next.Push(stored, true)
			continue
		} else {
			value = recordlib.Decode(t.L, stored)
		}
		s.enter(value)
		arguments[2] = recordlib.Decode(t.L, message)
		t.PushAll(arguments...)
		t.Call(len(arguments)-1, 0)
		s.Thread = t
		s.scratch = recordlib.AppendValue(t.L, s.scratch[:0], lua51.Get(s.vertex, valueField))
		s.hasValue = len(s.scratch) > 0
		if next.Push(s.scratch, s.halted); !s.halted {
			active++
		}
	}
	s.current = -1
	s.refuseOtherFields()
	return next, active
}

func (s *step) initialValue() lua.LValue {
	if !s.options.Has("init") {
		return lua.LNil
	}
	return s.Apply(s.options.Get("init"), s.id(s.partition.ID(s.current)), s.options.Get("vertex_count"))
}

func (s *step) nameVertexInError() {
	if s.current >= 0 {
		recordlib.Reraise(recover(), "at the vertex "+recordlib.Describe(s.id(s.partition.ID(s.current))))
	}
}
