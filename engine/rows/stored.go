package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tfengine/tfengine/engine/records"
)

// A stored item is the value of a record. A plain item is itself, or nothing if
// it equals the key. Anything else starts with rowMark, which starts no value,
// and a tag. A shape is defined once in every partition, under the empty key,
// so that the definition comes before its rows however they are sorted and merged.
// Tags may be added, and never change.
const (
	rowMark = byte(records.Ranked)

	tagDefinition = 0 // an id, a shape
	tagRow        = 1 // an id, cells
	tagRowInline  = 2 // a shape, cells

	idEnd          = 2 + 4
	maxDefinitions = 64 // rows of further shapes carry their own
)

// sameAsKey is stored in place of a cell that equals the record's key.
var sameAsKey = []byte{rowMark}

// Writer stores rows as records.
type Writer struct {
	key        Keyer
	sink       records.Sink
	partitions int
	forced     int // the partition of the next record, or -1

	shape   *Shape
	head    []byte
	defined map[string]bool
	value   []byte
}

// NewWriter stores rows in sink under their keys, or under none if key is nil.
func NewWriter(sink records.Sink, key Keyer) *Writer {
	return &Writer{key: key, sink: sink, partitions: 1, forced: -1, defined: map[string]bool{}}
}

// NewFileWriter stores rows in a file arranged as o says. Finish the Output after the last row.
func NewFileWriter(file io.Writer, o records.Options, key Keyer) (*Writer, *records.Output) {
	w, partition := NewWriter(nil, key), o.Partition
	if w.partitions = max(o.Partitions, 1); partition == nil {
		partition = records.ByHash(w.partitions)
	}
	o.Partition = func(key []byte) (int, error) {
		if w.forced >= 0 {
			return w.forced, nil
		}
		return partition(key)
	}
	out := records.NewOutput(file, o, nil, false)
	w.sink = out.Sink
	return w, out
}

// Push implements Push.
func (w *Writer) Push(row *Row) (err error) {
	var key []byte
	if w.key != nil {
		if key, err = w.key(row); err != nil {
			return err
		}
	}
	if row.Form == Plain {
		if bytes.Equal(key, row.Cells[0]) {
			return w.sink.Add(key, nil)
		}
		return w.sink.Add(key, row.Cells[0])
	}
	if row.Shape != w.shape {
		if err := w.define(row.Shape); err != nil {
			return err
		}
	}
	w.value = append(w.value[:0], w.head...)
	for _, cell := range row.Cells {
		if len(key) > len(sameAsKey) && bytes.Equal(cell, key) {
			cell = sameAsKey
		}
		w.value = appendCell(w.value, cell)
	}
	return w.sink.Add(key, w.value)
}

func (w *Writer) define(shape *Shape) error {
	definition := appendShape(w.value[:0], shape)
	w.shape, w.value = shape, definition
	known := w.defined[string(definition)]
	if !known && len(w.defined) == maxDefinitions {
		w.head = appendCell(append(w.head[:0], rowMark, tagRowInline), definition)
		return nil
	}
	w.head = binary.LittleEndian.AppendUint32(append(w.head[:0], rowMark, tagRow), uint32(xxh3.Hash(definition)))
	if known {
		return nil
	}
	w.defined[string(definition)] = true
	record := append(bytes.Clone(w.head), definition...)
	record[1] = tagDefinition
	for w.forced = 0; w.forced < w.partitions; w.forced++ {
		if err := w.sink.Add(nil, record); err != nil {
			return err
		}
	}
	w.forced = -1
	return nil
}

// Reader is a records.Source of stored rows, without the definitions.
type Reader struct {
	src         records.Source
	definitions map[uint32]string
	shapes      Shapes
	first       *Shape // of the first row stored, even if that went to another partition
	id          uint32
	shape       *Shape // the one with that id
	row         Row
	err         error
}

// NewReader reads what Writers stored.
func NewReader(src records.Source) *Reader {
	return &Reader{src: src, definitions: map[uint32]string{}}
}

// Next implements records.Source.
func (r *Reader) Next() (key, value []byte, ok bool) {
	for r.err == nil {
		key, value, ok = r.src.Next()
		if !ok || len(value) < idEnd || value[0] != rowMark || value[1] != tagDefinition {
			return key, value, ok
		}
		id, definition := binary.LittleEndian.Uint32(value[2:]), value[idEnd:]
		if known, ok := r.definitions[id]; ok && known != string(definition) {
			r.err = errors.New("two sets of columns have the same hash; rename any one column")
		}
		if r.definitions[id] = string(definition); r.first == nil {
			r.first = r.shapes.defined(definition)
		}
	}
	return nil, nil, false
}

// Err implements records.Source.
func (r *Reader) Err() error {
	if r.err != nil {
		return r.err
	}
	return r.src.Err()
}

// Row decodes a record that Next gave. The row is valid until the next call.
func (r *Reader) Row(key, value []byte) *Row {
	row := &r.row
	if len(value) == 0 {
		value = records.Unranked(key)
	}
	if value[0] != rowMark {
		row.Shape, row.Cells = Value, append(row.Cells[:0], value)
		return row
	}
	if value[1] == tagRowInline {
		var definition []byte
		definition, value = cutCell(value[2:])
		row.Shape = r.shapes.defined(definition)
	} else {
		if id := binary.LittleEndian.Uint32(value[2:]); id != r.id || r.shape == nil {
			r.id, r.shape = id, r.shapes.defined([]byte(r.definitions[id]))
		}
		row.Shape, value = r.shape, value[idEnd:]
	}
	cells := row.Cells[:0]
	for len(value) > 0 {
		var cell []byte
		if cell, value = cutCell(value); len(cell) == 1 && cell[0] == rowMark {
			cell = key
		}
		cells = append(cells, cell)
	}
	row.Cells = cells
	return row
}

// Each pushes every row.
func (r *Reader) Each(next Push) error {
	for key, value, ok := r.Next(); ok; key, value, ok = r.Next() {
		if err := next(r.Row(key, value)); err != nil {
			return err
		}
	}
	return r.Err()
}

// EachGroup calls visit for each key of sorted rows, with a function that gives its rows and then nil.
func (r *Reader) EachGroup(visit func(key []byte, next func() *Row) error) error {
	groups := records.NewGroups(unranked{r})
	next := func() *Row {
		if value, ok := groups.NextValue(); ok {
			return r.Row(groups.Key(), value)
		}
		return nil
	}
	for key, ok := groups.NextKey(); ok; key, ok = groups.NextKey() {
		if err := visit(key, next); err != nil {
			return err
		}
	}
	return r.Err()
}

// Distinct pushes the first of the sorted rows of each key, or of each identity if the key is a Fingerprint.
func (r *Reader) Distinct(identity Keyer, next Push) error {
	var first []byte
	return r.EachGroup(func(key []byte, nextRow func() *Row) error {
		if records.KindOf(key) != records.Opaque {
			return next(nextRow())
		}
		var others []string
		first = first[:0]
		for row := nextRow(); row != nil; row = nextRow() {
			switch whole, err := identity(row); {
			case err != nil:
				return err
			case len(first) == 0:
				first = append(first, whole...)
			case bytes.Equal(whole, first) || slices.Contains(others, string(whole)):
				continue
			default:
				others = append(others, string(whole))
			}
			if err := next(row); err != nil {
				return err
			}
		}
		return nil
	})
}

type unranked struct{ *Reader }

func (u unranked) Next() (key, value []byte, ok bool) {
	key, value, ok = u.Reader.Next()
	return records.Unranked(key), value, ok
}
