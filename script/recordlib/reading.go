package recordlib

import (
	"cmp"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/store/files"
)

var (
	formatNames    = []string{"lines", "csv", "tsv", "jsonl", "fields", "files", "pairs"}
	readingOptions = []string{"format", "separator", "header", "skip", "encoding", "quote", "types", "columns", "bad_records"}
)

// Reading is how an input is read: the reading options, checked.
type Reading struct {
	formats.Options
	Format  string   // "tsv" is given as "csv" with its Separator
	Columns []string // the only ones wanted, or nil for all
	Numbers []string // the columns that types converts
}

func readingOf(o options) Reading {
	r := Reading{Format: o.choice("format", formatNames...), Columns: o.texts("columns")}
	r.Skip = int(o.whole("skip", 0, math.MaxInt32))
	r.SkipBad = o.choice("bad_records", "error", "skip") == "skip"
	r.Encoding = o.text("encoding")
	check(o.L, formats.CheckEncoding(r.Encoding))
	if r.Format == "csv" || r.Format == "tsv" {
		r.readTableOptions(o)
		return r
	}
	for _, name := range []string{"separator", "header", "quote", "types", "columns"} {
		if o.has(name) && (name != "columns" || r.Format != "jsonl") {
			fail(o.L, `%s does not apply to the format %q; did you mean to set format = "csv"?`, name, r.Format)
		}
	}
	return r
}

// Separator checks the option of that name. A backslash and a t, as a shell passes them on, are a tab.
func Separator(L *lua.LState, given lua.LValue) byte {
	text, _ := given.(lua.LString)
	if text == `\t` {
		return '\t'
	}
	if len(text) != 1 || text == `"` || text == "\n" || text == "\r" || text == "\x00" {
		fail(L, `separator must be one ASCII character, such as ";" or "\t", not %s`, describe(given))
	}
	return text[0]
}

func (r *Reading) readTableOptions(o options) {
	if o.has("separator") {
		r.Separator = Separator(o.L, o.get("separator"))
	}
	if r.Format == "tsv" {
		r.Format, r.Separator = "csv", cmp.Or(r.Separator, '\t')
	}
	r.NoQuotes = o.has("quote") && !o.flag("quote")
	if o.get("header").Type() == lua.LTTable {
		r.Names = o.texts("header")
		named := slices.DeleteFunc(slices.Sorted(slices.Values(r.Names)), func(name string) bool { return name == "" })
		if len(r.Names) == 0 || len(slices.Compact(named)) != len(named) {
			o.refuse("header", "a list of different names")
		}
	} else {
		r.NoHeader = o.has("header") && !o.flag("header")
	}
	o.fields("types", func(column string, kind lua.LValue) {
		if kind == lua.LString("number") {
			r.Numbers = append(r.Numbers, column)
		} else if kind != lua.LString("string") {
			fail(o.L, `the type of column %q must be "number" or "string", not %s`, column, describe(kind))
		}
	})
}

// Input is files made readable on this machine, and how to read them.
type Input struct {
	Reading
	Pieces  []formats.Piece
	isSplit bool
}

func isSplit(v lua.LValue) bool {
	table, ok := v.(*lua.LTable)
	return ok && table.RawGetString("reading").Type() == lua.LTTable && table.RawGetString("data") != lua.LNil
}

// OpenInput opens a split, which carries its reading options, or any input with the options given.
func OpenInput(L *lua.LState, source, readingOpts lua.LValue) *Input {
	if isSplit(source) {
		if readingOpts != lua.LNil {
			fail(L, "a split carries its reading options; give them to records.splits")
		}
		return openSplit(options{L, source.(*lua.LTable)})
	}
	in := &Input{Reading: readingOf(optionsOf(L, readingOpts, readingOptions...))}
	for _, d := range Inputs(L, source) {
		for _, section := range data.Sections(L, d) {
			in.Pieces = append(in.Pieces, formats.Piece{Section: section})
		}
	}
	return in
}

func openSplit(split options) *Input {
	L := split.L
	in := &Input{Reading: readingOf(optionsOf(L, split.get("reading"), readingOptions...)), isSplit: true}
	d, ok := data.From(split.get("data"))
	if !ok {
		split.refuse("data", "a Data")
	}
	start := split.whole("start", 0, 1<<53)
	in.Width = int(split.whole("width", 0, math.MaxInt32))
	before := func() []files.Section { return data.Sections(L, d.Whole().Range(0, start)) }
	for _, section := range data.Sections(L, d) {
		in.Pieces = append(in.Pieces, formats.Piece{Section: section, Start: start, Before: before})
	}
	return in
}

func (in *Input) sections() []files.Section {
	sections := make([]files.Section, len(in.Pieces))
	for i, piece := range in.Pieces {
		sections[i] = piece.Section
	}
	return sections
}
