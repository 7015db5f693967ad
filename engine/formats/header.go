package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// separators are those recognised without being named, the likeliest first.
const separators = ",;\t|"

// linesSniffed is how far to look for a separator when the first line has none.
const linesSniffed = 20

func newCSV(lines *Lines, o Options) (*CSV, error) {
	c := &CSV{Lines: lines, Names: o.Names, separator: o.Separator, quote: '"', width: cmp.Or(len(o.Names), o.Width)}
	if c.freeform = o.Freeform; o.NoQuotes {
		c.quote = '\n'
	}
	if lines.piece.Start == 0 && (c.pos < c.whole || c.more()) {
		if err := c.readLayout(o); err != nil {
			return nil, c.Fail(err)
		}
	}
	for i, name := range c.Names {
		if name == "" && i > 0 { // many programs write row numbers in a nameless first column
			c.unnamed = append(c.unnamed, i)
		}
	}
	return c, c.err
}

func (c *CSV) readLayout(o Options) error {
	first, _, _ := bytes.Cut(c.buffer[c.pos:c.whole], []byte{'\n'})
	first = bytes.TrimRight(first, "\r")
	c.current = c.line + 1
	switch {
	case bytes.IndexByte(first[:min(len(first), 4)], 0) >= 0:
		return c.At("", errors.New(`the file has zero bytes, as UTF-16 text does; if it is, set encoding = "utf-16le" or "utf-16be"`))
	case bytes.IndexByte(outsideQuotes(first), '\r') >= 0:
		return c.At("", errOnlyCR)
	case len(first) == len("sep=;") && bytes.HasPrefix(first, []byte("sep=")): // Excel's way to name it
		c.separator = cmp.Or(c.separator, first[len("sep=")])
		c.Lines.Next()
	}
	if c.separator == 0 {
		start := outsideQuotes(c.buffer[c.pos:min(c.whole, c.pos+blockSize)])
		if fit := fittingSeparators(start, c.width); len(fit) > 1 {
			return c.At("", fmt.Errorf("both %q and %q could separate the fields; set separator", fit[0], fit[1]))
		}
		c.separator = sniffSeparator(start)
	}
	if o.NoHeader || o.Names != nil || !c.nextRow() {
		return c.err
	}
	return c.readNames()
}

func (c *CSV) readNames() error {
	if c.fault != nil {
		return c.At(c.Label(c.faultAt), c.fault)
	}
	names, seen := make([]string, len(c.spans)), map[string]bool{}
	for i := range names {
		names[i] = strings.TrimSpace(string(c.Field(i)))
		if seen[names[i]] {
			return c.At(c.Label(i), fmt.Errorf(
				"the header names %q twice; if the file has no header set header = false, or name the columns with header = {...} and skip = 1",
				names[i]))
		}
		seen[names[i]] = names[i] != ""
	}
	c.Names, c.width = names, len(names)
	return nil
}

// fittingSeparators returns those that give every row the same number of fields: width, if that is known.
func fittingSeparators(text []byte, width int) (fit []byte) {
	for _, separator := range []byte(separators) {
		fields, even := width, true
		for line := range bytes.Lines(text) {
			if len(bytes.Trim(line, " \r\n"+separators)) > 0 {
				n := bytes.Count(line, []byte{separator}) + 1
				fields = cmp.Or(fields, n)
				even = even && n == fields
			}
		}
		if even && fields > 1 && bytes.IndexByte(text, separator) >= 0 {
			fit = append(fit, separator)
		}
	}
	return fit
}

// sniffSeparator returns the commonest separator of the first row. If that has
// none but most rows after it have one, it is a title, and with their
// separator the rows are refused instead of being read as one column.
func sniffSeparator(text []byte) byte {
	var rowsWith [len(separators)]int
	rows := 0
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var counts [len(separators)]int
		for i := range counts {
			counts[i] = bytes.Count(line, []byte{separators[i]})
			rowsWith[i] += min(counts[i], 1)
		}
		if most := slices.Max(counts[:]); rows == 0 && most > 0 {
			return separators[slices.Index(counts[:], most)]
		}
		if rows++; rows == linesSniffed {
			break
		}
	}
	if most := slices.Max(rowsWith[:]); 2*most >= rows {
		return separators[slices.Index(rowsWith[:], most)]
	}
	return ','
}

// outsideQuotes returns the first lines of text with each quoted stretch reduced to one mark.
func outsideQuotes(text []byte) (outside []byte) {
	inside, lines := false, 0
	for _, b := range text {
		if b == '"' {
			inside = !inside
		}
		if inside {
			continue
		}
		if b == '\n' && len(bytes.TrimSpace(outside[max(len(outside)-2, 0):])) > 0 {
			if lines++; lines > linesSniffed {
				break
			}
		}
		outside = append(outside, b)
	}
	return outside
}

// Column returns the index of the named column. In a file with no rows any name gives 0.
func (c *CSV) Column(name string) (int, error) {
	if i := slices.Index(c.Names, name); i >= 0 || c.Names == nil && c.pos == c.end && c.release == nil {
		return max(i, 0), nil
	}
	return 0, &Error{File: c.piece.Name, Err: UnknownColumn(name, c.Names)}
}

// UnknownColumn returns the error for a column that is not among names.
func UnknownColumn(name string, names []string) error {
	if names == nil {
		return fmt.Errorf("there is no column %q, because there is no header; name the columns with header = {...}", name)
	}
	return fmt.Errorf("there is no column %q; the header has %.40q (if that is not the header, set skip, separator or header)",
		name, names[:min(len(names), 30)])
}
