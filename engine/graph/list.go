package graph

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
)

// List says how to read a text file of edges, or of vertices.
type List struct {
	formats.Options // with a Separator the file is CSV with no header; else blanks separate fields
	Vertices        bool
	Undirected      bool
	SkipOption      string // what messages call Options.Skip
}

// rows reads either kind of file.
type rows struct {
	*formats.Lines
	csv    *formats.CSV
	fields [][]byte
	line   []byte // that blanks divided into the fields
}

func (l *List) open(piece formats.Piece) (*rows, error) {
	if l.Separator == 0 {
		lines, err := formats.OpenLines(piece, l.Options)
		return &rows{Lines: lines}, err
	}
	o := l.Options
	o.NoHeader, o.Freeform = true, true
	csv, err := formats.OpenCSV(piece, o)
	if err != nil {
		return nil, err
	}
	return &rows{Lines: csv.Lines, csv: csv}, nil
}

func (r *rows) next() (ok bool) {
	if r.csv == nil {
		for r.line, ok = r.Next(); ok; r.line, ok = r.Next() {
			if r.fields = formats.Fields(r.fields, r.line); len(r.fields) > 0 {
				break
			}
		}
		return ok
	}
	if !r.csv.Next() {
		return false
	}
	r.fields = r.fields[:0]
	for i := range r.csv.Width() {
		r.fields = append(r.fields, bytes.Trim(r.csv.Field(i), " "))
	}
	return true
}

// tabsDisagree reports whether the line has other fields when only its tabs separate them.
func (r *rows) tabsDisagree() bool {
	if r.csv != nil || len(r.fields) == 2 && len(r.line) == len(r.fields[0])+1+len(r.fields[1]) {
		return false
	}
	tabbed, uneven, at := false, false, 0
	for i, field := range r.fields {
		tabs := 0
		for ; r.line[at] != field[0]; at++ {
			if r.line[at] == '\t' {
				tabs++
			}
		}
		tabbed, uneven, at = tabbed || i > 0 && tabs > 0, uneven || tabs != min(i, 1), at+len(field)
	}
	return tabbed && uneven
}

var errTabs = errors.New(`the line has both tabs and spaces between its fields, or an empty field between tabs; ` +
	`if only tabs separate the fields, set separator = "\t"`)

// Read adds a piece's edges or vertices to sink, as the records that a Builder takes.
func (l *List) Read(piece formats.Piece, sink records.Sink) error {
	r, err := l.open(piece)
	if err != nil {
		return err
	}
	defer r.Close()
	e := edgeWriter{sink: sink}
	for err == nil && r.next() {
		fields := r.fields
		if r.tabsDisagree() {
			return r.At("", errTabs)
		}
		if fault := l.check(fields); fault != nil {
			return r.At("", fault)
		}
		if l.Vertices {
			err = sink.Add(records.EncodeString(&e.source, fields[0]), nil)
			continue
		}
		if e.weight = e.weight[:0]; len(fields) == 3 {
			weight, fault := records.ParseFinite(fields[2])
			if fault != nil {
				return r.At("3", fmt.Errorf("the weight %w; if this line is a header, set %s", fault, l.SkipOption))
			}
			e.weight = records.AppendNumber(e.weight, weight)
		}
		if err = e.add(fields[0], fields[1]); err == nil && l.Undirected && !bytes.Equal(fields[0], fields[1]) {
			err = e.add(fields[1], fields[0])
		}
	}
	return errors.Join(err, r.Err())
}

func (l *List) check(fields [][]byte) error {
	first := fields[0]
	switch n := len(fields); {
	case len(first) == 0 || n > 1 && len(fields[1]) == 0:
		return errors.New("a vertex's id is empty")
	case l.Vertices && n != 1:
		return fmt.Errorf("a line must be one id, but this has %d fields; if it is a title or a header, set %s", n, l.SkipOption)
	case l.Vertices:
		return nil
	case n != 2 && n != 3:
		return fmt.Errorf("an edge is a source, a target and perhaps a weight, but this line has %s; "+
			"if blanks do not separate them, set separator; if it is a title, set %s", english.Plural(n, "field", ""), l.SkipOption)
	case l.Separator == 0 && (endsInSeparator(first) || len(fields[1]) == 1 && endsInSeparator(fields[1])):
		return errors.New("blanks alone do not separate these fields; set separator")
	}
	return nil
}

func endsInSeparator(field []byte) bool {
	last := field[len(field)-1]
	return last == ',' || last == ';' || last == '|'
}

type edgeWriter struct {
	sink                          records.Sink
	source, target, weight, tuple []byte
}

func (e *edgeWriter) add(source, target []byte) error {
	value := records.EncodeString(&e.target, target)
	if len(e.weight) > 0 {
		e.tuple = records.AppendField(records.AppendField(append(e.tuple[:0], byte(records.Tuple)), value), e.weight)
		value = e.tuple
	}
	return e.sink.Add(records.EncodeString(&e.source, source), value)
}

// columnWords make up the usual names of columns, such as FromNodeId and source_id.
var columnWords = []string{"source", "src", "from", "target", "destination", "dest", "dst", "to", "node", "vertex", "id", "name"}

// CheckStart returns an error if a whole file starts with what seems to be a header,
// which Read would take for ids. It leaves other faults to Read.
func (l *List) CheckStart(file formats.Piece) error {
	const enough = 20
	if err := l.refuseMatrixMarket(file); err != nil {
		return err
	}
	r, err := l.open(file)
	if err != nil {
		return err
	}
	defer r.Close()
	if !r.next() {
		return nil
	}
	ids := r.ids()
	if bytes.IndexByte(ids[0], 0) >= 0 {
		return r.At("", errors.New(`this holds NUL bytes; if it is UTF-16, set encoding = "utf-16le"`))
	}
	line, worded, named := r.At("", nil), !slices.ContainsFunc(ids, isNumber), all(ids, isColumnName)
	line.Err = fmt.Errorf("%.60q looks like a header; set %s = %d to pass over it, or %[2]s = 0 if it is not one",
		bytes.Join(r.fields, []byte(" ")), l.SkipOption, line.Line)
	numbered, others := 0, 0
	for ; others < enough && r.next(); others++ {
		if all(r.ids(), isNumber) {
			numbered++
		}
		named = named && !slices.ContainsFunc(r.ids(), isColumnName) // as in a graph of node1, node2, ...
	}
	if named || worded && others > 0 && numbered == others {
		return line
	}
	return nil
}

// refuseMatrixMarket keeps the line that gives such a file's size from becoming an edge.
func (l *List) refuseMatrixMarket(file formats.Piece) error {
	lines, err := formats.OpenLines(file, l.Options)
	if err != nil {
		return err
	}
	defer lines.Close()
	if banner, _ := lines.Next(); !bytes.HasPrefix(banner, []byte("%%MatrixMarket")) {
		return nil
	}
	lines.NextFields(nil)
	size := lines.At("", nil)
	size.Err = fmt.Errorf("this is the size of a MatrixMarket matrix; set %s = %d to read the entries as edges, and undirected if it is symmetric",
		l.SkipOption, size.Line)
	return size
}

func (r *rows) ids() [][]byte { return r.fields[:min(len(r.fields), 2)] }

func all(ids [][]byte, holds func([]byte) bool) bool {
	return !slices.ContainsFunc(ids, func(id []byte) bool { return !holds(id) })
}

func isNumber(id []byte) bool { return len(bytes.Trim(id, "0123456789-")) == 0 }

func isColumnName(id []byte) bool {
	rest := bytes.ToLower(id)
	for _, word := range columnWords {
		rest = bytes.Replace(rest, []byte(word), nil, 1)
	}
	return len(rest) < len(id) && len(bytes.Trim(rest, "_-.12")) == 0
}
