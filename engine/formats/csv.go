package formats

import (
	"errors"
	"fmt"
	"strconv"
)

type span struct{ start, end int32 }

// CSV reads rows of separated fields. It finds where each field lies and
// leaves the rest to the caller, so unused columns cost almost nothing.
// Blank rows are passed over, and every other row must have the same width.
type CSV struct {
	*Lines
	// Names has the name of each column, "" if it has none. It is nil with
	// NoHeader and no Names given, and for a file with no rows.
	Names []string

	separator byte
	quote     byte // the newline when nothing is quoted
	width     int
	freeform  bool
	unnamed   []int // columns that must stay empty

	// These describe the current row.
	spans      []span
	quoted     bool
	escaped    []int // fields with doubled quotes
	innerLines int64
	fault      error // in the column faultAt
	faultAt    int

	marks, ahead []int32 // from findMarks, and those of them that are left
	markedAt     int64   // Lines.dropped when they were found
}

// OpenCSV starts reading a piece, and reads its header.
func OpenCSV(piece Piece, o Options) (*CSV, error) {
	lines, err := OpenLines(piece, o)
	if err != nil {
		return nil, err
	}
	return newCSV(lines, o)
}

// Width returns the number of fields in the current row.
func (c *CSV) Width() int { return len(c.spans) }

// Field returns field i of the current row, counting from 0, without its quoting.
func (c *CSV) Field(i int) []byte {
	s := c.spans[i]
	return c.buffer[s.start:s.end]
}

// Label returns how messages name column i.
func (c *CSV) Label(i int) string {
	if i < len(c.Names) && c.Names[i] != "" {
		return strconv.Quote(c.Names[i])
	}
	return strconv.Itoa(i + 1)
}

// Next moves to the next row.
func (c *CSV) Next() bool {
	for c.nextRow() {
		c.records++
		if len(c.spans) == c.width && c.fault == nil && c.unnamed == nil {
			return true
		}
		column, err := c.check()
		if err == nil {
			return true
		}
		_ = c.Bad(column, err) // unless it is skipped, the reader stops
	}
	c.refuseIfAllBad()
	return false
}

func (c *CSV) check() (column string, err error) {
	const titleAdvice = "if a title comes before the header, set skip to the number of its lines"
	if c.width == 0 || c.freeform {
		c.width = len(c.spans)
	}
	switch n := len(c.spans); {
	case c.fault != nil:
		return c.Label(c.faultAt), c.fault
	case n != c.width:
		advice := titleAdvice + "; for another separator set separator"
		if c.width > 1 && !c.skipBad { // a header of one field is more likely a title
			advice += `; to drop such rows set bad_records = "skip"`
		}
		return c.Label(min(n, c.width)), fmt.Errorf("the row has %d fields separated by %q, but %d are expected; %s",
			n, c.separator, c.width, advice)
	}
	for _, i := range c.unnamed {
		if len(c.Field(i)) > 0 {
			return c.Label(i), errors.New("the header has no name for this column; " + titleAdvice)
		}
	}
	return "", nil
}
