package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/transform"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/files"
)

const (
	blockSize = 256 << 10
	slack     = 96 // room after the data for a missing last newline and for loads of whole words
)

var (
	errTooLong = errors.New("a line or a row may have at most 512 MiB")
	errOnlyCR  = errors.New("lines end in a carriage return alone; save the file with LF or CRLF line ends")
)

// Lines reads a piece line by line. Lines end in LF or CRLF; the last needs neither.
type Lines struct {
	piece   Piece
	file    *io.SectionReader
	r       io.Reader
	release func()

	buffer []byte
	pos    int // buffer[pos:whole] is unread and ends in a newline
	whole  int // buffer[whole:end] is the start of a further line
	end    int

	dropped   int64 // bytes before buffer[0]
	line      int64 // lines passed
	current   int64 // the first line of the current record
	converted bool  // offsets in the text are not offsets in the file
	readErr   error // what ended the reading, to be reported when the lines before it are used up
	err       error

	skipBad  bool
	records  int64  // rows or JSON lines met, good or bad
	firstBad *Error // kept only at the start of a file
	// Skipped counts the bad records that were passed over.
	Skipped int64
}

// OpenLines starts reading a piece. The reader closes itself at the end or on an error.
func OpenLines(piece Piece, o Options) (*Lines, error) {
	file, err := piece.Open()
	if err != nil {
		return nil, err
	}
	l := &Lines{piece: piece, release: func() { file.Close() }}
	return l, l.begin(file.SectionReader, o)
}

func (l *Lines) begin(file *io.SectionReader, o Options) error {
	l.file, l.r, l.skipBad = file, file, o.SkipBad
	size := min(file.Size()+1, blockSize)
	if l.piece.Start > 0 {
		l.buffer = make([]byte, size+slack)
		return nil
	}
	r, free, err := decompress(l.piece.Name, file)
	if err == nil {
		closeFile := l.release
		l.r, l.release = r, func() { free(); closeFile() }
		if l.converted = Compressed(l.piece.Name); l.converted {
			size = min(8*size, blockSize)
		}
		l.buffer = make([]byte, size+slack)
		err = l.decode(file, o)
	}
	if err != nil {
		return l.Fail(&Error{File: l.piece.Name, Err: err})
	}
	for range o.Skip {
		if _, ok := l.Next(); !ok {
			break
		}
	}
	return l.err
}

// decode looks at the first bytes and arranges for the rest to be UTF-8 lines.
func (l *Lines) decode(file *io.SectionReader, o Options) error {
	l.read()
	head := l.buffer[:l.end]
	if records.IsFile(head) && !l.converted {
		src, err := records.OpenAt(l.piece.Name, file)
		l.restart(&recordLines{src: src, text: o.Text})
		return err
	}
	decoder, err := transcoder(head, o.Encoding)
	if decoder != nil {
		rest := l.r
		if l.readErr != nil {
			rest = failing{l.readErr}
		}
		l.restart(transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(head)), rest), decoder))
	} else if bytes.HasPrefix(head, []byte(utf8Mark)) {
		l.pos, l.whole = len(utf8Mark), len(utf8Mark)
	}
	return err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func (l *Lines) restart(r io.Reader) {
	l.r, l.end, l.readErr, l.converted = r, 0, nil, true
}

// read fills the buffer.
func (l *Lines) read() {
	for limit := len(l.buffer) - slack; l.end < limit && l.readErr == nil; {
		var n int
		n, l.readErr = l.r.Read(l.buffer[l.end:limit])
		l.end += n
	}
}

// more adds at least one line to the unread ones, which it may move.
func (l *Lines) more() bool {
	for l.err == nil {
		if l.readErr == io.EOF && l.end > l.whole && l.buffer[l.end-1] != '\n' {
			if l.piece.Start == 0 && l.line == 0 && hasOnlyCR(l.buffer[l.pos:l.end]) {
				l.failNext(errOnlyCR)
				return false
			}
			l.buffer[l.end] = '\n'
			l.end++
		}
		if tail := l.buffer[l.whole:l.end]; bytes.IndexByte(tail, '\n') >= 0 {
			l.whole += bytes.LastIndexByte(tail, '\n') + 1
			return true
		}
		switch {
		case l.readErr == io.EOF:
			l.Close()
			return false
		case l.readErr != nil:
			l.failNext(explain(l.readErr))
		case l.end-l.pos > MaxRecord:
			l.failNext(errTooLong)
		default:
			l.makeRoom()
			l.read()
		}
	}
	return false
}

// hasOnlyCR reports whether text has several lines if CR ends them, and one if LF does.
func hasOnlyCR(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(bytes.TrimSuffix(text, []byte{'\r'}), '\r') >= 0
}

func (l *Lines) makeRoom() {
	kept := l.buffer[l.pos:l.end]
	if size := len(l.buffer) - slack; len(kept) > size/2 {
		l.buffer = make([]byte, min(2*size, MaxRecord+2)+slack)
	}
	copy(l.buffer, kept)
	l.dropped += int64(l.pos)
	l.pos, l.whole, l.end = 0, l.whole-l.pos, len(kept)
}

// Next returns the next line without its end.
func (l *Lines) Next() ([]byte, bool) {
	if l.pos == l.whole && !l.more() {
		return nil, false
	}
	line := l.buffer[l.pos:l.whole]
	n := bytes.IndexByte(line, '\n')
	l.pos += n + 1
	l.line++
	l.current = l.line
	if n > 0 && line[n-1] == '\r' {
		n--
	}
	return line[:n], true
}

// Block returns one or more whole lines with their ends, the last of them LF.
func (l *Lines) Block() ([]byte, bool) {
	if l.pos == l.whole && !l.more() {
		return nil, false
	}
	block := l.buffer[l.pos:l.whole]
	l.pos, l.current = l.whole, l.line+1
	l.line += int64(bytes.Count(block, []byte{'\n'}))
	return block, true
}

// Err returns why reading stopped early, if it did.
func (l *Lines) Err() error { return l.err }

// Progress returns about how many bytes of the piece have been read.
func (l *Lines) Progress() int64 {
	if l.converted {
		position, _ := l.file.Seek(0, io.SeekCurrent)
		return position
	}
	return l.offset()
}

func (l *Lines) offset() int64 { return l.dropped + int64(l.pos) }

// Close releases the file.
func (l *Lines) Close() {
	if l.release != nil {
		l.release()
	}
	l.release, l.readErr = nil, io.EOF
}

// Fail stops the reader with err, and returns it.
func (l *Lines) Fail(err error) error {
	l.Close()
	l.err, l.pos, l.whole, l.end = err, 0, 0, 0
	return err
}

func (l *Lines) failNext(err error) {
	l.current = l.line + 1
	_ = l.Fail(l.At("", err))
}

// Bad rejects the current record. It returns nil if bad records are skipped;
// otherwise the reader stops with the error returned.
func (l *Lines) Bad(column string, err error) error {
	if l.skipBad {
		if l.Skipped++; l.Skipped == 1 && l.piece.Start == 0 {
			l.firstBad = l.At(column, err)
		}
		return nil
	}
	return l.Fail(l.At(column, err))
}

// refuseIfAllBad is for the end of the records. Skipping all of a file would hide that it is misread.
func (l *Lines) refuseIfAllBad() {
	if l.err == nil && l.firstBad != nil && l.Skipped == l.records {
		l.firstBad.Err = fmt.Errorf("every record of the file is bad, starting here: %w", l.firstBad.Err)
		_ = l.Fail(l.firstBad)
	}
}

// At places err at the current record. In a later piece of a file this reads all before it.
func (l *Lines) At(column string, err error) *Error {
	var before newlineCounter
	if l.piece.Start > 0 && (l.piece.Before == nil || files.Copy(&before, l.piece.Before()...) != nil) {
		return &Error{File: l.piece.Name, Column: column, Err: err}
	}
	return &Error{File: l.piece.Name, Line: int64(before) + l.current, Column: column, Err: err}
}

type newlineCounter int64

func (c *newlineCounter) Write(b []byte) (int, error) {
	*c += newlineCounter(bytes.Count(b, []byte{'\n'}))
	return len(b), nil
}
