// Package formats reads text files as people save them (lines, CSV, JSON
// Lines), and cuts them into pieces that can be read apart.
//
// The pieces of a file give the same records as the whole file. Readers hand
// out slices of a reused buffer, valid until the next record. What cannot be
// read right is an error that names the file, the line and the cause.
package formats

import (
	"fmt"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/files"
)

// MaxRecord is the length limit of a line or a row.
const MaxRecord = 512 << 20

// Options says how to read a file. The zero value suits lines, and CSV with a header.
type Options struct {
	Encoding string // a name such as "windows-1252"; by default bytes stay as they are
	Skip     int    // lines to pass over at the start
	SkipBad  bool   // count bad records and go on

	Separator byte     // by default, the one that the header uses
	NoQuotes  bool     // a quotation mark is an ordinary character
	NoHeader  bool     // the first row is data
	Names     []string // the columns, when there is no header
	Width     int      // fields in a row, when there are no Names; by default as in the first
	Freeform  bool     // rows may differ in width, and a line that starts with # is a comment

	Text records.Text // how a record file reads as lines
}

// Piece is a whole file, or a range of it that Cut chose.
type Piece struct {
	files.Section
	// Start is the offset of the piece in its file.
	Start int64
	// Before returns the file up to Start. It is asked only to number a line in an error.
	Before func() []files.Section
}

// Error is a fault at a place in a file.
type Error struct {
	File   string
	Line   int64
	Column string // a name or a number; may be empty
	Err    error
}

// Place names the file, the line and the column.
func (e *Error) Place() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprintf(":%d", e.Line)
	}
	if e.Column != "" {
		place += ": column " + e.Column
	}
	return place
}

func (e *Error) Error() string { return e.Place() + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
