package rows

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfengine/tfengine/engine/records"
)

// Display lays the first rows out as a table for people to read.
type Display struct {
	Text  records.Text
	Limit int

	summary Summary
	lines   [][]string
	more    bool
}

// Push implements Push.
func (d *Display) Push(row *Row) error {
	if d.more = len(d.lines) == d.Limit; d.more {
		return ErrEnough
	}
	d.summary.Note(row)
	line := make([]string, len(d.summary.Columns))
	for i, cell := range row.Cells {
		text, err := d.Text.Append(nil, cell)
		if err != nil {
			return err
		}
		line[d.summary.places[i]] = visible(string(text))
	}
	d.lines = append(d.lines, line)
	return nil
}

// visible escapes what a terminal would act on.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// String returns the table, with no newline at its end.
func (d *Display) String() string {
	if len(d.lines) == 0 && !d.more {
		return "(no items)"
	}
	var header []string
	for _, name := range d.summary.Columns {
		header = append(header, visible(name))
	}
	lines, widths := append([][]string{header}, d.lines...), make([]int, len(header))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var table []string
	for _, line := range lines {
		var text strings.Builder
		for i, cell := range line {
			text.WriteString(cell + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)+2))
		}
		table = append(table, strings.TrimRight(text.String(), " "))
	}
	if d.more {
		table = append(table, "...")
	}
	return strings.Join(table, "\n")
}
