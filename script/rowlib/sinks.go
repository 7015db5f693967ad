package rowlib

import (
	"bytes"
	"io"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/task"
)

const maxPartitions = 100_000

// A sink returns what takes the rows at the end.
type sink = func(r *run, given spec) rows.Push

var sinks = map[string]operation[sink]{
	"store":  {keyFields + "output sample", (*run).store},
	"tally":  {keyFields + "output measures", (*run).tally},
	"write":  {"output format columns types header compression even", (*run).write},
	"append": {"list", (*run).appendTo},
	"print":  {"count", (*run).print},
	"count": {keyFields + "output sample", func(r *run, given spec) rows.Push {
		return r.sampling(given, func(*rows.Row) error { r.Count++; return nil })
	}},
	"locate": {"output message", func(r *run, given spec) rows.Push { return r.Locate(given.Text("message")) }},
}

// create starts the task's output that the field `output` describes.
func (r *run) create(given spec) (io.Writer, records.Options) {
	output := recordlib.OptionsOf(r.L, given.Get("output"), "name", "partitions", "partition", "sort")
	if output.Text("name") == "" {
		output.Refuse("name", "the name of an output")
	}
	o := r.Storage
	o.Partitions, o.Sort = output.Whole("partitions", 1, maxPartitions), output.Flag("sort")
	if output.Has("partition") {
		var bounds [][]byte
		for _, bound := range output.Texts("partition") {
			bounds = append(bounds, []byte(bound))
		}
		if len(bounds) != o.Partitions-1 || !slices.IsSortedFunc(bounds, bytes.Compare) {
			output.Refuse("partition", "bounds in ascending order, one for each partition after the first")
		}
		o.Partition = records.ByRange(bounds)
	}
	file, err := task.Current(r.L).CreateOutput(output.Text("name"))
	r.check(err)
	r.AtEnd(file.Close)
	return file, o
}

func (r *run) finishing(out *records.Output) {
	r.AtEnd(out.Finish)
	r.cleanups = append(r.cleanups, out.Close)
}

// sampling reports a sample of the keys, if the field `sample` asks for one.
func (r *run) sampling(given spec, next rows.Push) rows.Push {
	if !given.Has("sample") {
		return next
	}
	key, sampler := r.requiredKeyer(given), records.NewSampler(given.Whole("sample", 1, 1<<24))
	r.AtEnd(func() error { r.Sample = sampler.Keys; return nil })
	return func(row *rows.Row) error {
		const enoughForABound = 256
		k, err := key(row)
		if err != nil {
			return err
		}
		_ = sampler.Add(k[:min(len(k), enoughForABound)], nil) // it cannot fail
		return next(row)
	}
}

func (r *run) store(given spec) rows.Push {
	file, o := r.create(given)
	var key rows.Keyer
	if !given.Has("sample") {
		if key = r.keyer(given); given.Get("key") == lua.LString("identity") {
			key = rows.Fingerprint(key)
		}
	}
	w, out := rows.NewFileWriter(file, o, key)
	if r.finishing(out); o.Sort {
		return w.Push
	}
	return r.sampling(given, func(row *rows.Row) error {
		r.Note(row)
		return w.Push(row)
	})
}

func (r *run) tally(given spec) rows.Push {
	file, o := r.create(given)
	key, measures := r.requiredKeyer(given), r.measures(given)
	if o.Sort = true; rows.CountsRows(measures) {
		o.Fold = records.Sum
	}
	out := records.NewOutput(file, o, nil, false)
	if r.finishing(out); o.Fold != 0 {
		if keysByItem(given) {
			r.counts = out.Sink.(*records.Store)
		}
		return rows.CountInto(key, out.Sink.(*records.Store))
	}
	return r.Tally(key, measures, out.Sink)
}

// appendTo adds the items to a list, as plain tables.
func (r *run) appendTo(given spec) rows.Push {
	list, ok := given.Get("list").(*lua.LTable)
	if !ok {
		given.Refuse("list", "a list")
	}
	return func(row *rows.Row) error {
		item := r.item(row)
		if t, ok := item.(*lua.LTable); ok && row.Form != rows.Plain {
			t.Metatable = lua.LNil
		}
		table.SetInt(list, table.Len(list)+1, item)
		return nil
	}
}

func (r *run) print(given spec) rows.Push {
	display := &rows.Display{Text: r.text, Limit: given.Whole("count", 0, maxCount)}
	r.AtEnd(func() error {
		r.call(r.L.GetGlobal("print"), lua.LString(display.String()))
		return nil
	})
	return display.Push
}
