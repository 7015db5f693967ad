package formats

import (
	"bytes"
	"errors"
)

var (
	errUnclosed   = errors.New("a quoted field is never closed; if quotation marks are ordinary text here, set quote = false")
	errAfterQuote = errors.New("text follows a closing quotation mark; double the marks inside a field, or set quote = false")
)

// nextRow splits the next row that is not blank.
func (c *CSV) nextRow() bool {
	for c.pos < c.whole || c.more() {
		if c.freeform && bytes.TrimLeft(c.buffer[c.pos:c.whole], " ")[0] == '#' {
			c.Lines.Next()
			for len(c.ahead) > 0 && int(c.ahead[0]) < c.pos {
				c.ahead = c.ahead[1:]
			}
			continue
		}
		if c.markedAt != c.dropped || len(c.ahead) == 0 {
			c.mark(min(c.pos+markedBytes, c.whole) - 1)
		}
		c.current = c.line + 1
		for !c.split() {
			if !c.markFurther() {
				return false
			}
		}
		if first := c.spans[0]; first.end > first.start && len(c.spans) > 1 || !c.blank() {
			return true
		}
	}
	return false
}

func (c *CSV) blank() bool {
	n := len(c.spans)
	if c.quoted {
		return false
	} else if n == 1 {
		return len(bytes.Trim(c.Field(0), " \t")) == 0
	}
	return int(c.spans[n-1].end-c.spans[0].start) == n-1
}

func (c *CSV) mark(until int) {
	c.marks = findMarks(c.marks, c.buffer, c.pos, until, c.separator, c.quote)
	c.ahead, c.markedAt = c.marks, c.dropped
}

// markFurther is for a quoted field that goes on beyond the marks. It reads on until the field may end.
func (c *CSV) markFurther() bool {
	marked := int(c.ahead[len(c.ahead)-1]) - c.pos
	for {
		if i := bytes.IndexByte(c.buffer[c.pos+marked:c.whole], '"'); i >= 0 {
			c.mark(min(c.pos+2*marked+i+markedBytes, c.whole) - 1)
			return true
		}
		if marked = c.whole - c.pos; !c.more() {
			if c.err == nil || errors.Is(c.err, errTooLong) {
				_ = c.Fail(c.At(c.Label(len(c.spans)), errUnclosed)) // never skipped: it would hide the rest of the file
			}
			return false
		}
	}
}

// split divides a row at its marks, unless they end inside a quoted field.
func (c *CSV) split() bool {
	b, marks, start, spans := c.buffer, c.ahead, int32(c.pos), c.spans[:0]
	c.quoted, c.fault = false, nil
	for i := 0; ; i++ {
		at := marks[i]
		switch b[at] {
		case c.separator:
			spans, start = append(spans, span{start, at}), at+1
		case '\n':
			c.spans, c.pos, c.ahead = append(spans, c.lastSpan(start, at)), int(at)+1, marks[i+1:]
			c.line++
			return true
		case c.quote:
			if at == start {
				c.spans = spans
				return c.splitQuoted(i, start)
			}
		}
	}
}

func (c *CSV) lastSpan(start, newline int32) span {
	if newline > start && c.buffer[newline-1] == '\r' {
		newline--
	}
	return span{start, newline}
}

// splitQuoted is split for the rest of a row, from its first quoted field.
func (c *CSV) splitQuoted(i int, start int32) bool {
	b, marks := c.buffer, c.ahead
	c.quoted, c.escaped, c.innerLines = true, c.escaped[:0], 0
	for ; ; i++ {
		field, rest := span{}, start
		if b[start] == '"' {
			if i = c.closingQuote(i + 1); i < 0 {
				return false
			}
			field, rest = span{start + 1, marks[i]}, marks[i]+1
			i++
		}
		for b[marks[i]] != c.separator && b[marks[i]] != '\n' {
			i++
		}
		bare, isLast := span{rest, marks[i]}, b[marks[i]] == '\n'
		if isLast {
			bare = c.lastSpan(rest, marks[i])
		}
		if rest == start {
			field = bare
		} else if bare.end > bare.start && c.fault == nil {
			c.fault, c.faultAt = errAfterQuote, len(c.spans)
		}
		if c.spans, start = append(c.spans, field), marks[i]+1; isLast {
			break
		}
	}
	c.pos, c.ahead, c.line = int(start), marks[i+1:], c.line+c.innerLines+1
	for _, i := range c.escaped {
		c.spans[i].end = c.spans[i].start + int32(undouble(c.Field(i)))
	}
	return true
}

// closingQuote returns the mark that closes a field, from mark i on, or -1.
func (c *CSV) closingQuote(i int) int {
	b, marks := c.buffer, c.ahead
	for doubled := false; i < len(marks); i++ {
		switch at := marks[i]; {
		case b[at] == '\n':
			c.innerLines++
		case b[at] != '"':
		case b[at+1] == '"':
			i, doubled = i+1, true
		case doubled:
			c.escaped = append(c.escaped, len(c.spans))
			return i
		default:
			return i
		}
	}
	return -1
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
