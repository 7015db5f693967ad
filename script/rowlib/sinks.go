package rowlib

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/columnar"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/task"
)

const (
	maxPartitions   = 100_000
	writeBufferSize = 256 << 10
)

// A sink returns what takes the rows at the end.
type sink = func(r *run, given spec) rows.Push

var sinks = map[string]operation[sink]{
	"store": {keyFields + "output sample", (*run).store},
	"tally": {keyFields + "output measures", (*run).tally},
	"write": {"output format columns types header compression", (*run).write},
	"each":  {"fn", (*run).each},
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
		key = r.keyer(given)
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
		return rows.CountInto(key, out.Sink.(*records.Store))
	}
	return r.Tally(key, measures, out.Sink)
}

func (r *run) each(given spec) rows.Push {
	fn := function(given)
	return func(row *rows.Row) error {
		r.Count++
		item := r.item(row)
		if t, ok := item.(*lua.LTable); ok && row.Form != rows.Plain {
			t.Metatable = lua.LNil
		}
		r.call(fn, item)
		return nil
	}
}

func (r *run) write(given spec) rows.Push {
	file, _ := r.create(given)
	names, format := given.Texts("columns"), given.Choice("format", "text", "csv", "tsv", "jsonl", "parquet")
	var push rows.Push
	if format == "parquet" {
		types := given.Texts("types")
		if len(types) != len(names) || slices.ContainsFunc(types, func(t string) bool { return !slices.Contains(columnar.TypeNames, t) }) {
			given.Refuse("types", fmt.Sprintf("one of %q for each of the columns", columnar.TypeNames))
		}
		push = columnar.Write(r.Run, file, names, types, r.text)
	} else {
		push = r.writeLines(r.compressing(file, given), r.formatOf(format))
	}
	if given.Flag("header") && len(names) > 0 {
		r.check(push(rows.Header(names)))
	}
	if names != nil {
		push = rows.Arrange(names, push)
	}
	return func(row *rows.Row) error {
		r.Count++
		return push(row)
	}
}

func (r *run) compressing(file io.Writer, given spec) io.Writer {
	var packer io.WriteCloser
	switch given.Choice("compression", "none", "gz", "zst") {
	case "none":
		return file
	case "gz":
		packer = gzip.NewWriter(file)
	default:
		var err error
		packer, err = zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		r.check(err)
	}
	r.AtEnd(packer.Close)
	return packer
}

func (r *run) writeLines(file io.Writer, format rows.Format) rows.Push {
	buffered := bufio.NewWriterSize(file, writeBufferSize)
	r.AtEnd(buffered.Flush)
	return func(row *rows.Row) error {
		line, err := format(buffered.AvailableBuffer(), row)
		if err == nil {
			_, err = buffered.Write(append(line, '\n'))
		}
		return err
	}
}

func (r *run) formatOf(name string) rows.Format {
	switch name {
	case "csv":
		return rows.Separated(',', r.text)
	case "tsv":
		return rows.Separated('\t', r.text)
	case "jsonl":
		return r.appendJSON
	default:
		return rows.Tabbed(r.text)
	}
}

// appendJSON keeps the order of a row's columns.
func (r *run) appendJSON(dst []byte, row *rows.Row) (_ []byte, err error) {
	brackets := "{}"
	switch row.Form {
	case rows.Plain:
		return r.appendJSONCell(dst, row.Cells[0])
	case rows.List:
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, cell := range row.Cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		if row.Form != rows.List {
			dst, err = jsonlib.Append(r.L, dst, lua.LString(row.Names[i]))
			dst = append(dst, ':')
		}
		if err == nil {
			dst, err = r.appendJSONCell(dst, cell)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", row.Names[i], err)
		}
	}
	return append(dst, brackets[1]), nil
}

func (r *run) appendJSONCell(dst, cell []byte) ([]byte, error) {
	if len(cell) == 0 {
		return append(dst, "null"...), nil
	}
	return jsonlib.Append(r.L, dst, recordlib.Decode(r.L, cell))
}
