package columnar

import (
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/tfengine/tfengine/engine/keymap"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
)

// TypeNames lists the types that a column is written as.
var TypeNames = []string{"string", "integer", "number", "boolean"}

// TypeName returns the narrowest of TypeNames that holds cells of these types.
func TypeName(types rows.Types) string {
	switch types {
	case rows.Integers:
		return "integer"
	case rows.Fractions, rows.Integers | rows.Fractions:
		return "number"
	case rows.Booleans:
		return "boolean"
	default:
		return "string"
	}
}

// ordered is a group whose fields keep their order; a parquet.Group sorts them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func schemaOf(names, types []string) *parquet.Schema {
	nodes := []parquet.Node{parquet.String(), parquet.Int(64), parquet.Leaf(parquet.DoubleType), parquet.Leaf(parquet.BooleanType)}
	root := ordered{Group: parquet.Group{}}
	for i, name := range names {
		root.Group[name] = parquet.Optional(nodes[slices.Index(TypeNames, types[i])])
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	return parquet.NewSchema("rows", root)
}

// quickSnappy takes half the time of the library's Snappy, which searches harder for matches.
type quickSnappy struct{ *snappy.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

func newFile(to io.Writer, names, types []string) *parquet.GenericWriter[any] {
	return parquet.NewGenericWriter[any](to, schemaOf(names, types), parquet.Compression(quickSnappy{&parquet.Snappy}))
}

// A writer hands values to the library a column at a time.
type writer struct {
	file         *parquet.GenericWriter[any]
	names, types []string
	text         records.Text
	room, held   int // bytes of the row group

	waiting [][]parquet.Value // by column
	copies  keymap.Copies
	scratch []byte
}

// Write returns what writes rows that have exactly the named columns, whose types are among TypeNames.
func Write(run *rows.Run, to io.Writer, names, types []string, text records.Text) rows.Push {
	w := &writer{names: names, types: types, text: text, room: run.Storage.Memory / 4, waiting: make([][]parquet.Value, len(names))}
	w.file = newFile(to, names, types)
	run.AtEnd(w.file.Close)
	run.AtEnd(w.flush)
	return w.push
}

func (w *writer) push(row *rows.Row) error {
	const rowsPerWrite = 128
	for i, cell := range row.Cells {
		w.waiting[i], w.held = append(w.waiting[i], parquet.NullValue()), w.held+len(cell)+4
		if len(cell) == 0 {
			continue
		}
		if err := w.set(&w.waiting[i][len(w.waiting[i])-1], cell, w.types[i]); err != nil {
			return fmt.Errorf("column %q: %w", w.names[i], err)
		}
	}
	if len(w.waiting[0]) < rowsPerWrite && !w.copies.Many() {
		return nil
	}
	return w.flush()
}

func (w *writer) flush() error {
	for i, column := range w.file.ColumnWriters() {
		values := w.waiting[i]
		for k := range values {
			if !values[k].IsNull() {
				values[k] = values[k].Level(0, 1, i)
			}
		}
		if _, err := column.WriteRowValues(values); err != nil {
			return err
		}
		w.waiting[i] = values[:0]
	}
	if w.copies.Reset(); w.held <= w.room {
		return nil
	}
	w.held = 0
	return w.file.Flush()
}

func (w *writer) set(value *parquet.Value, cell []byte, typeName string) (err error) {
	switch kind := records.KindOf(cell); {
	case typeName == "string":
		text := cell
		if !records.IsPlain(cell) {
			w.scratch, err = w.text.Append(w.scratch[:0], cell)
			text = w.scratch
		}
		if *value = parquet.ByteArrayValue(w.copies.Of(text)); err == nil && !utf8.Valid(text) {
			err = fmt.Errorf("%s is not UTF-8, which Parquet needs; read it with the option encoding", records.Describe(cell))
		}
	case typeName == "boolean" && kind == records.Boolean:
		*value = parquet.BooleanValue(records.BooleanOf(cell))
	case typeName == "number" && kind == records.Number:
		*value = parquet.DoubleValue(records.NumberOf(cell))
	case typeName == "integer" && kind == records.Number && records.NumberOf(cell) == float64(int64(records.NumberOf(cell))):
		*value = parquet.Int64Value(int64(records.NumberOf(cell)))
	default:
		err = fmt.Errorf("%s is not of the type %s", records.Describe(cell), typeName)
	}
	return err
}
