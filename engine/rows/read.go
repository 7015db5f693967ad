package rows

import (
	"errors"
	"slices"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/streaming"
)

const rowsPerReport = 1 << 12

// Choice says which columns of a file become cells, and how.
type Choice struct {
	Columns []string // the only ones that exist, and they must; nil for all
	Wanted  []string // the only ones that are used, whether they exist or not; nil for all
	Numbers []string // converted to numbers
}

// Has reports whether a column becomes a cell.
func (c *Choice) Has(name string) bool {
	return name != "" && (c.Columns == nil || slices.Contains(c.Columns, name)) &&
		(c.Wanted == nil || slices.Contains(c.Wanted, name))
}

// Shape returns the shape of a file with these columns, and where each of its own is among them.
func (c *Choice) Shape(names []string) (shape *Shape, places []int) {
	shape = &Shape{Form: Strict}
	for i, name := range names {
		if c.Has(name) {
			shape.Names, places = append(shape.Names, name), append(places, i)
		} else if name != "" && c.Columns == nil {
			shape.Unread = append(shape.Unread, name)
		}
	}
	return shape, places
}

// through reads a piece to its end, calling step until that returns false or an error.
func (r *Run) through(lines *formats.Lines, step func() (bool, error)) error {
	defer lines.Close()
	defer func() { r.Skipped += lines.Skipped }()
	r.at = lines.At
	for n := 1; ; n++ {
		more, err := step()
		if err != nil {
			return err
		} else if !more {
			return lines.Err()
		}
		if n%rowsPerReport == 0 {
			r.Progress(lines.Progress())
		}
	}
}

// ReadLines pushes each line of a piece.
func (r *Run) ReadLines(piece formats.Piece, o formats.Options, next Push) error {
	lines, err := formats.OpenLines(piece, o)
	if err != nil {
		return err
	}
	if r.TakesBlocks {
		return r.eachBlock(lines, next)
	}
	return r.EachLine(lines, next)
}

func (r *Run) eachBlock(lines *formats.Lines, next Push) error {
	row := NewRow(Value)
	var scratch []byte
	return r.through(lines, func() (bool, error) {
		block, ok := lines.Block()
		if !ok {
			return false, nil
		}
		r.Progress(lines.Progress())
		row.Cells[0] = records.EncodeString(&scratch, block)
		return true, next(row)
	})
}

// EachLine pushes the lines that are left in a reader.
func (r *Run) EachLine(lines *formats.Lines, next Push) error {
	row := NewRow(Value)
	var scratch []byte
	return r.through(lines, func() (bool, error) {
		line, ok := lines.Next()
		if !ok {
			return false, nil
		}
		row.Cells[0] = records.EncodeString(&scratch, line)
		return true, next(row)
	})
}

var pairShape = &Shape{Form: Strict, Names: []string{"key", "value"}}

// ReadPairs pushes rows of a key and a value, from a record file or from lines cut at their first tab.
func (r *Run) ReadPairs(piece formats.Piece, o formats.Options, next Push) error {
	var pairs records.Source
	err := records.ErrNotRecords
	if r.at = nil; piece.Start == 0 {
		pairs, err = records.Open(piece.Section)
	}
	if errors.Is(err, records.ErrNotRecords) {
		var lines *formats.Lines
		if lines, err = formats.OpenLines(piece, o); err == nil {
			defer lines.Close()
			pairs, r.at = streaming.NewPairs(lines, "", 1), lines.At
		}
	}
	if err != nil {
		return err
	}
	row := NewRow(pairShape)
	for key, value, ok := pairs.Next(); ok; key, value, ok = pairs.Next() {
		row.Cells[0], row.Cells[1] = records.Unranked(key), value
		if err := next(row); err != nil {
			return err
		}
	}
	return pairs.Err()
}

// csvRows makes rows of the chosen fields of a CSV file.
type csvRows struct {
	*formats.CSV
	row     *Row
	places  []int // of the cells among the fields
	numbers []numberField
	scratch [][]byte
}

// A numberField is converted even if it is not wanted, so that a bad row is bad for every use of the file.
type numberField struct{ place, cell int }

// ReadCSV pushes each row of a piece. With no header the rows are lists.
func (r *Run) ReadCSV(piece formats.Piece, o formats.Options, choice Choice, next Push) error {
	csv, err := formats.OpenCSV(piece, o)
	if err != nil {
		return err
	}
	c := &csvRows{CSV: csv}
	return r.through(csv.Lines, func() (bool, error) {
		if !csv.Next() {
			return false, nil
		}
		if c.row == nil {
			if err := c.choose(&r.Shapes, choice); err != nil {
				return false, err
			}
		}
		if !c.fill() {
			return true, nil
		}
		return true, next(c.row)
	})
}

func (c *csvRows) choose(shapes *Shapes, choice Choice) error {
	all := &Shape{Names: c.Names}
	if c.Names == nil {
		all, choice.Wanted = shapes.List(c.Width()), nil
	}
	for _, name := range slices.Concat(choice.Columns, choice.Numbers) {
		if !slices.Contains(all.Names, name) {
			return c.At("", UnknownColumn(name, all))
		}
	}
	shape, places := choice.Shape(all.Names)
	if c.Names == nil && choice.Columns == nil {
		shape = all
	}
	c.row, c.places, c.scratch = NewRow(shape), places, make([][]byte, len(places))
	for _, name := range choice.Numbers {
		c.numbers = append(c.numbers, numberField{slices.Index(all.Names, name), slices.Index(shape.Names, name)})
	}
	return nil
}

// fill returns false for a bad row. Unless such rows are skipped, the reader has then stopped.
func (c *csvRows) fill() bool {
	cells := c.row.Cells
	for i, place := range c.places {
		cells[i] = records.EncodeString(&c.scratch[i], c.Field(place))
	}
	for _, field := range c.numbers {
		n, ok, err := ParseCell(c.Field(field.place))
		switch i := field.cell; {
		case err != nil:
			_ = c.Bad(c.Label(field.place), err)
			return false
		case i >= 0 && ok:
			c.scratch[i] = records.AppendNumber(c.scratch[i][:0], n)
			cells[i] = c.scratch[i]
		case i >= 0:
			cells[i] = nil
		}
	}
	return true
}
