package rowlib

import (
	"bufio"
	"encoding/json/jsontext"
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

const writeBufferSize = 256 << 10

func (r *run) write(given spec) rows.Push {
	file, _ := r.create(given)
	task.ExpectPublishing(file)
	names, format := given.Texts("columns"), given.Choice("format", "text", "csv", "tsv", "jsonl", "parquet")
	var push rows.Push
	if format == "parquet" {
		var types []string
		names, types = parquetColumns(given)
		push = columnar.Write(r.Run, file, names, types, r.text)
	} else {
		push = r.writeLines(r.compressing(file, given), r.formatOf(format))
	}
	writeHeader := func(names []string) error {
		if !given.Flag("header") || len(names) == 0 {
			return nil
		}
		return push(rows.Header(names))
	}
	counted := func(row *rows.Row) error {
		r.Count++
		return push(row)
	}
	r.check(writeHeader(names))
	switch {
	case names != nil:
		return rows.Arrange(names, counted)
	case given.Flag("even"):
		return r.Even(writeHeader, counted)
	default:
		return counted
	}
}

func parquetColumns(given spec) (names, types []string) {
	if names, types = given.Texts("columns"), given.Texts("types"); len(names) == 0 { // a Parquet file needs a column
		return rows.Value.Names, columnar.TypeNames[:1]
	}
	if len(types) != len(names) || slices.ContainsFunc(types, func(t string) bool { return !slices.Contains(columnar.TypeNames, t) }) {
		given.Refuse("types", fmt.Sprintf("one of %q for each of the columns", columnar.TypeNames))
	}
	return names, types
}

func concatParquet(L *lua.LState) int {
	r, given := &run{Run: rows.NewRun(recordlib.Storage(L)), L: L}, recordlib.OptionsOf(L, L.CheckTable(1), "input", "output", "columns", "types")
	file, _ := r.create(given)
	task.ExpectPublishing(file)
	names, types := parquetColumns(given)
	r.check(r.Finish(columnar.Concat(file, r.sections(given.Get("input")), names, types)))
	return 0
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
		return r.jsonLines()
	default:
		return rows.Tabbed(r.text)
	}
}

// jsonLines keeps the order of a row's columns.
func (r *run) jsonLines() rows.Format {
	var shape *rows.Shape
	var labels [][]byte // what comes before each cell of that shape
	return func(dst []byte, row *rows.Row) (_ []byte, err error) {
		if row.Form == rows.Plain {
			return r.appendJSON(dst, row.Cells[0])
		}
		brackets := "{}"
		if row.Form == rows.List {
			brackets = "[]"
		}
		if row.Shape != shape {
			shape, labels = row.Shape, make([][]byte, len(row.Names))
		}
		dst = append(dst, brackets[0])
		for i, cell := range row.Cells {
			if labels[i] == nil && row.Form != rows.List {
				labels[i], err = jsonlib.Append(r.L, nil, lua.LString(row.Names[i]))
				labels[i] = append(labels[i], ':')
			}
			if i > 0 {
				dst = append(dst, ',')
			}
			if err == nil {
				dst, err = r.appendJSON(append(dst, labels[i]...), cell)
			}
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", row.Names[i], err)
			}
		}
		return append(dst, brackets[1]), nil
	}
}

func (r *run) appendJSON(dst, cell []byte) ([]byte, error) {
	switch records.KindOf(cell) {
	case records.Nil:
		return append(dst, "null"...), nil
	case records.String:
		if quoted, err := jsontext.AppendQuote(dst, records.StringOf(cell)); err == nil {
			return quoted, nil
		}
	}
	return jsonlib.Append(r.L, dst, recordlib.Decode(r.L, cell))
}
