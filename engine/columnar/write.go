package columnar

import (
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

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

// Write returns what writes rows that have exactly the named columns, whose types are among TypeNames.
func Write(run *rows.Run, w io.Writer, names, types []string, text records.Text) rows.Push {
	file := parquet.NewWriter(w, schemaOf(names, types), parquet.Compression(&parquet.Snappy))
	run.AtEnd(file.Close)
	values, texts := make([]parquet.Row, 1), make([][]byte, len(names))
	held := 0
	return func(row *rows.Row) (err error) {
		values[0] = values[0][:0]
		for i, cell := range row.Cells {
			value, defined := parquet.NullValue(), min(len(cell), 1)
			if defined == 1 {
				if value, err = valueOf(cell, types[i], &texts[i], &text); err != nil {
					return fmt.Errorf("column %q: %w", names[i], err)
				}
			}
			values[0], held = append(values[0], value.Level(0, defined, i)), held+len(cell)+4
		}
		if _, err = file.WriteRows(values); err == nil && held > run.Storage.Memory/4 {
			held, err = 0, file.Flush()
		}
		return err
	}
}

func valueOf(cell []byte, typeName string, scratch *[]byte, text *records.Text) (_ parquet.Value, err error) {
	switch kind := records.KindOf(cell); {
	case typeName == "string":
		if *scratch, err = text.Append((*scratch)[:0], cell); err == nil && !utf8.Valid(*scratch) {
			err = fmt.Errorf("%s is not UTF-8, which Parquet needs; read it with the option encoding", records.Describe(cell))
		}
		return parquet.ByteArrayValue(*scratch), err
	case typeName == "boolean" && kind == records.Boolean:
		return parquet.BooleanValue(records.BooleanOf(cell)), nil
	case typeName == "number" && kind == records.Number:
		return parquet.DoubleValue(records.NumberOf(cell)), nil
	case typeName == "integer" && kind == records.Number && records.NumberOf(cell) == float64(int64(records.NumberOf(cell))):
		return parquet.Int64Value(int64(records.NumberOf(cell))), nil
	default:
		return parquet.Value{}, fmt.Errorf("%s is not of the type %s", records.Describe(cell), typeName)
	}
}
