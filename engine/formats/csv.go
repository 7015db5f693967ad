package formats

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

var (
	errUnclosed   = errors.New("a quoted field is never closed; if quotation marks are ordinary text here, set quote = false")
	errAfterQuote = errors.New("text follows a closing quotation mark; double the marks inside a field, or set quote = false")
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
	quoting   bool
	width     int
	freeform  bool
	unnamed   []int // columns that must stay empty
	spans     []span
	escaped   []int // fields with doubled quotes
	fault     error // of the current row, in its column faultAt
	faultAt   int

	marks, ahead []int32 // of separators and newlines; those that are left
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

// nextRow splits the next row that is not blank.
func (c *CSV) nextRow() bool {
	for c.pos < c.whole || c.more() {
		if c.freeform && bytes.TrimLeft(c.buffer[c.pos:c.whole], " ")[0] == '#' {
			c.Lines.Next()
			continue
		}
		c.current, c.fault = c.line+1, nil
		if !c.splitPlain() {
			return c.splitQuoted()
		}
		if !c.blank() {
			return true
		}
	}
	return false
}

func (c *CSV) blank() bool {
	n := len(c.spans)
	if n == 1 {
		return len(bytes.Trim(c.Field(0), " \t")) == 0
	}
	return int(c.spans[n-1].end-c.spans[0].start) == n-1
}

// splitPlain splits a row at its marks. It gives up at a quoted field.
func (c *CSV) splitPlain() bool {
	b, start := c.buffer, int32(c.pos)
	if b[start] == '"' && c.quoting {
		return false
	}
	if c.markedAt != c.dropped || len(c.ahead) == 0 || c.ahead[0] < start {
		c.catchUp()
	}
	spans := c.spans[:0]
	for i, at := range c.ahead {
		if b[start] == '"' && c.quoting {
			break
		}
		if b[at] == '\n' {
			c.spans, c.pos, c.ahead = append(spans, c.lastSpan(int(start), int(at))), int(at)+1, c.ahead[i+1:]
			c.line++
			return true
		}
		spans, start = append(spans, span{start, at}), at+1
	}
	return false
}

// catchUp passes the marks of rows that were read in other ways, and finds more if none are left.
func (c *CSV) catchUp() {
	for len(c.ahead) > 0 && int(c.ahead[0]) < c.pos {
		c.ahead = c.ahead[1:]
	}
	if len(c.ahead) == 0 || c.markedAt != c.dropped {
		c.marks = findMarks(c.marks, c.buffer, c.pos, c.whole, c.separator)
		c.ahead, c.markedAt = c.marks, c.dropped
	}
}

func (c *CSV) lastSpan(start, newline int) span {
	if newline > start && c.buffer[newline-1] == '\r' {
		newline--
	}
	return span{int32(start), int32(newline)}
}

// splitQuoted splits a row that has quoted fields, reading on until they are closed.
func (c *CSV) splitQuoted() bool {
	end := c.tryQuoted()
	for ; end < 0; end = c.tryQuoted() {
		if !c.more() {
			if c.err == nil || errors.Is(c.err, errTooLong) {
				_ = c.Fail(c.At(c.Label(len(c.spans)), errUnclosed)) // never skipped: it would hide the rest of the file
			}
			return false
		}
	}
	c.line += int64(bytes.Count(c.buffer[c.pos:end], []byte{'\n'}))
	c.pos = end
	for _, i := range c.escaped {
		c.spans[i].end = c.spans[i].start + int32(undouble(c.Field(i)))
	}
	return true
}

// tryQuoted returns the end of the row, or -1 if the lines at hand do not finish it.
func (c *CSV) tryQuoted() int {
	b := c.buffer[:c.whole]
	c.spans, c.escaped, c.fault = c.spans[:0], c.escaped[:0], nil
	for start := c.pos; ; {
		at, field := start, span{}
		if b[start] == '"' {
			if at = c.closingQuote(start + 1); at < 0 {
				return -1
			}
			field = span{int32(start + 1), int32(at)}
			at++
		}
		rest := at
		for b[at] != c.separator && b[at] != '\n' {
			at++
		}
		bare := span{int32(rest), int32(at)}
		if b[at] == '\n' {
			bare = c.lastSpan(rest, at)
		}
		if rest == start {
			field = bare
		} else if bare.end > bare.start && c.fault == nil {
			c.fault, c.faultAt = errAfterQuote, len(c.spans)
		}
		c.spans, start = append(c.spans, field), at+1
		if b[at] == '\n' {
			return start
		}
	}
}

func (c *CSV) closingQuote(from int) int {
	b := c.buffer[:c.whole]
	for at := from; ; at += 2 {
		i := bytes.IndexByte(b[at:], '"')
		if i < 0 {
			return -1
		}
		first := at == from
		if at += i; b[at+1] != '"' {
			return at
		}
		if first {
			c.escaped = append(c.escaped, len(c.spans))
		}
	}
}

// undouble turns each pair of quotes in field into one, in place, and returns the new length.
func undouble(field []byte) (n int) {
	for i := 0; i < len(field); i++ {
		field[n] = field[i]
		n++
		if field[i] == '"' {
			i++
		}
	}
	return n
}
