package rowlib

import (
	"errors"
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/columnar"
	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/store/files"
)

// A source pushes all of its rows.
type source = func(r *run, given spec, next rows.Push) error

var sources = map[string]operation[source]{
	"read":    {"input wanted", (*run).read},
	"parquet": {"input wanted columns types", (*run).parquet},
	"values":  {"input", (*run).values},
	"stored":  {"input sorted distinct", (*run).stored},
	"totals":  {"input names measures", (*run).totals},
	"groups":  {"input fn", (*run).groups},
	"merge":   {"input right how shared", (*run).merge},
}

// eachSection calls read for each of the sections, and reports the progress through them.
func (r *run) eachSection(sections []files.Section, read func(i int) error) error {
	reach := recordlib.Progress(r.L, files.Size(sections))
	var done int64
	r.Progress = func(bytes int64) { reach(done + bytes) }
	for i, section := range sections {
		if err := read(i); err != nil {
			return err
		}
		done += section.Length
		reach(done)
	}
	return nil
}

func (r *run) read(given spec, next rows.Push) error {
	in := recordlib.OpenInput(r.L, given.Get("input"), lua.LNil)
	in.Text = r.text
	choice := rows.Choice{Columns: in.Columns, Wanted: given.Texts("wanted"), Numbers: in.Numbers}
	var sections []files.Section
	for _, piece := range in.Pieces {
		sections = append(sections, piece.Section)
	}
	return r.eachSection(sections, func(i int) error { return r.readPiece(in.Reading, in.Pieces[i], choice, next) })
}

func (r *run) readPiece(reading recordlib.Reading, piece formats.Piece, choice rows.Choice, next rows.Push) error {
	switch reading.Format {
	case "lines":
		return r.ReadLines(piece, reading.Options, next)
	case "csv":
		return r.ReadCSV(piece, reading.Options, choice, next)
	case "jsonl":
		return r.ReadJSON(piece, reading.Options, choice, r.decodeJSON, next)
	case "pairs":
		return r.ReadPairs(piece, reading.Options, next)
	default:
		return fmt.Errorf("rows cannot be read in the format %q", reading.Format)
	}
}

func (r *run) decodeJSON(dst, text []byte) ([]byte, error) {
	value, err := jsonlib.Decode(r.L, text)
	if err != nil {
		return dst, err
	}
	return recordlib.AppendValue(r.L, dst, value), nil
}

func (r *run) sections(input lua.LValue) (sections []files.Section) {
	for _, d := range recordlib.Inputs(r.L, input) {
		sections = append(sections, data.Sections(r.L, d)...)
	}
	return sections
}

func (r *run) parquet(given spec, next rows.Push) error {
	input := recordlib.OptionsOf(r.L, given.Get("input"), "data", "share", "shares")
	reading := columnar.Reading{Columns: given.Texts("columns"), Wanted: given.Texts("wanted")}
	reading.Shares = max(input.Whole("shares", 1, math.MaxInt32), 1)
	reading.Share = max(input.Whole("share", 1, int64(reading.Shares)), 1) - 1
	given.Fields("types", func(column string, kind lua.LValue) {
		switch kind {
		case lua.LString("number"):
			reading.Numbers = append(reading.Numbers, column)
		case lua.LString("string"):
			reading.Texts = append(reading.Texts, column)
		default:
			r.check(fmt.Errorf(`the type of column %q must be "number" or "string"`, column))
		}
	})
	sections := r.sections(input.Get("data"))
	return r.eachSection(sections, func(i int) error { return columnar.Read(r.Run, sections[i], reading, next) })
}

func (r *run) values(given spec, next rows.Push) error {
	e := r.newEncoder(next)
	for _, value := range given.List("input") {
		if err := e.push(value); err != nil {
			return err
		}
	}
	return nil
}

func inTurn(sections []files.Section) records.Source {
	return records.Concat(len(sections), func(i int) (records.Source, error) { return records.Open(sections[i]) })
}

// open returns the records of outputs, merged if sorted is set, and about how many bytes they have.
func (r *run) open(input lua.LValue, sorted bool) (records.Source, int64) {
	sections := r.sections(input)
	size := files.Size(sections)
	if !sorted {
		return inTurn(sections), size
	}
	merged, err := records.OpenSorted(sections, r.Storage.Memory/4)
	if r.check(err); merged == nil {
		r.check(errors.New("this step needs an input that was stored with sort = true"))
	}
	return merged, size
}

// mainInput opens the field `input`, and reports the progress through it.
func (r *run) mainInput(given spec, sorted bool) records.Source {
	src, size := r.open(given.Get("input"), sorted)
	return recordlib.Metered(r.L, src, size)
}

func (r *run) stored(given spec, next rows.Push) error {
	reader := rows.NewReader(r.mainInput(given, given.Flag("sorted") || given.Flag("distinct")))
	if !given.Flag("distinct") {
		return reader.Each(next)
	}
	return reader.Distinct(rows.Identity(r.text), next)
}

func (r *run) totals(given spec, next rows.Push) error {
	names, measures := columnNames(given), r.measures(given)
	if len(names) < len(measures) {
		given.Refuse("names", "the names of the key's columns and of the measures")
	}
	return rows.Totals(r.mainInput(given, true), names, measures, next)
}

func (r *run) groups(given spec, next rows.Push) error {
	fn, e := function(given), r.newEmitter(next)
	return rows.NewReader(r.mainInput(given, true)).EachGroup(func(key []byte, next func() *rows.Row) error {
		iterator, stop := r.iterator(next)
		defer stop()
		return e.call(fn, recordlib.Decode(r.L, key), iterator)
	})
}

func (r *run) merge(given spec, next rows.Push) error {
	right, _ := r.open(given.Get("right"), true)
	return r.Merge(joinOf(given, next, "inner", "left", "outer"), rows.NewReader(r.mainInput(given, true)), rows.NewReader(right))
}
