package formats

import (
	"bytes"
	"io"

	"github.com/tfengine/tfengine/store/files"
)

const (
	probeSize = 32 << 10
	scanSize  = 256 << 10
)

// Cuts says where a file divides into pieces and how to read them.
type Cuts struct {
	// Offsets bounds the pieces: piece i is Offsets[i] to Offsets[i+1]. It is
	// nil if the file must be read whole.
	Offsets []int64
	// Options is for reading the pieces. It holds what the start of the file said.
	Options Options
	cut     func(file *io.SectionReader, start, size int64) ([]int64, error)
}

// Narrow returns the whole records of about size bytes that lie about skip bytes into piece i.
// It looks at two places only, as each may be a request to a distant store.
func (c Cuts) Narrow(file io.ReaderAt, i int, skip, size int64) (start, end int64, err error) {
	start, end = c.Offsets[i], c.Offsets[i+1]
	endAfter := func(distance, otherwise int64) int64 {
		var offsets []int64
		if err == nil {
			offsets, err = c.cut(io.NewSectionReader(file, 0, min(start+distance+size, end)), start, distance)
		}
		if len(offsets) > 2 {
			return offsets[1]
		}
		return otherwise
	}
	if skip = min(skip, end-start-size); skip >= size {
		start = endAfter(skip, start)
	}
	end = endAfter(size, end)
	return start, end, err
}

// CutLines divides a file at the first line end after every size bytes. It reads only around the cuts.
func CutLines(name string, file *io.SectionReader, o Options, size int64) (Cuts, error) {
	lines, err := openToCut(name, file, o)
	if lines == nil {
		return Cuts{}, err
	}
	o.Skip = 0
	offsets, err := cutAtNewlines(file, lines.offset(), size)
	return Cuts{offsets, o, cutAtNewlines}, err
}

// CutCSV divides a file at the first row end after every size bytes. Only the
// text before a newline tells whether it is quoted, so unless a quote just before says so, this scans the file.
func CutCSV(name string, file *io.SectionReader, o Options, size int64) (Cuts, error) {
	lines, err := openToCut(name, file, o)
	if lines == nil {
		return Cuts{}, err
	}
	c, err := newCSV(lines, o)
	if err != nil {
		return Cuts{}, err
	}
	start := c.offset()
	if c.width == 0 && !c.Next() {
		return Cuts{}, c.err
	}
	o.Skip, o.NoHeader, o.Names, o.Width, o.Separator = 0, true, c.Names, c.width, c.separator
	cut := cutAtNewlines
	if !o.NoQuotes {
		cut = func(file *io.SectionReader, start, size int64) ([]int64, error) {
			return cutOutsideQuotes(file, start, size, c.separator)
		}
	}
	offsets, err := cut(file, start, size)
	return Cuts{offsets, o, cut}, err
}

// openToCut returns nil if the file cannot be cut.
func openToCut(name string, file *io.SectionReader, o Options) (*Lines, error) {
	if Compressed(name) {
		return nil, nil
	}
	lines := &Lines{piece: Piece{Section: files.Section{Name: name}}, release: func() {}}
	if err := lines.begin(file, o); err != nil || lines.converted {
		return nil, err
	}
	if hasOnlyCR(lines.buffer[lines.pos:lines.end]) {
		return nil, nil // the reader of the whole file finds out whether an LF follows
	}
	return lines, nil
}

func cutAtNewlines(file *io.SectionReader, start, size int64) ([]int64, error) {
	offsets := []int64{min(start, file.Size())}
	buffer := make([]byte, probeSize)
	var ahead []byte // the bytes from at, if they were read already
	for at := start + size - 1; at < file.Size(); {
		if len(ahead) == 0 {
			ahead = buffer[:min(probeSize, file.Size()-at)]
			if n, err := file.ReadAt(ahead, at); n < len(ahead) {
				return nil, err
			}
		}
		step := int64(len(ahead))
		if i := bytes.IndexByte(ahead, '\n'); i >= 0 {
			offsets = append(offsets, at+int64(i)+1)
			step = int64(i) + size
		}
		at, ahead = at+step, ahead[min(step, int64(len(ahead))):]
	}
	return endAt(offsets, file.Size()), nil
}

func endAt(offsets []int64, end int64) []int64 {
	if len(offsets) > 1 && offsets[len(offsets)-1] == end {
		return offsets
	}
	return append(offsets, end)
}

// quoteScan follows the quoting of CSV.split through a file, and notes the cuts.
type quoteScan struct {
	separator byte
	size      int64
	offsets   []int64
	inside    bool
	previous  byte  // the last byte of the block before
	closed    int64 // the offset after the latest closing quote
}

func cutOutsideQuotes(file *io.SectionReader, start, size int64, separator byte) ([]int64, error) {
	s := quoteScan{separator: separator, size: size, offsets: []int64{min(start, file.Size())}, previous: '\n', closed: -1}
	buffer := make([]byte, min(scanSize, file.Size()))
	for at, probed := start, 0; at < file.Size() && s.due()+1 < file.Size(); at += scanSize {
		if probed < len(s.offsets) && s.due()-at > scanSize {
			probe, base := buffer[:probeSize], s.due()-probeSize
			if n, err := file.ReadAt(probe, base); n < len(probe) {
				return nil, err
			}
			if i := afterLoneQuote(probe, separator); i > 0 {
				at, s.inside = base+int64(i), false
			}
			probed = len(s.offsets)
		}
		block := buffer[:min(scanSize, file.Size()-at)]
		if n, err := file.ReadAt(block, at); n < len(block) {
			return nil, err
		}
		s.scan(block, at)
	}
	return endAt(s.offsets, file.Size()), nil
}

// afterLoneQuote returns a place in text that is outside quotes whatever came before, or 0.
// A single quote that starts no field either closes one or is ordinary text.
func afterLoneQuote(text []byte, separator byte) int {
	for i := len(text) - 2; i > 0; i-- {
		if before := text[i-1]; text[i] == '"' && text[i+1] != '"' && before != '"' && before != separator && before != '\n' {
			return i + 1
		}
	}
	return 0
}

// due returns the first offset at which a newline ends the current piece.
func (s *quoteScan) due() int64 { return s.offsets[len(s.offsets)-1] + s.size - 1 }

func (s *quoteScan) scan(block []byte, base int64) {
	for from := 0; from < len(block); {
		quote := len(block)
		if i := bytes.IndexByte(block[from:], '"'); i >= 0 {
			quote = from + i
		}
		if !s.inside {
			s.cut(block[from:quote], base+int64(from))
		}
		if quote > 0 {
			s.previous = block[quote-1]
		}
		if quote == len(block) {
			return
		}
		if at := base + int64(quote); s.inside {
			s.inside, s.closed = false, at+1
		} else {
			s.inside = s.previous == s.separator || s.previous == '\n' || s.closed == at
		}
		s.previous, from = '"', quote+1
	}
}

// cut notes the cuts that are due in text, which is outside quotes.
func (s *quoteScan) cut(text []byte, base int64) {
	for {
		due := max(s.due()-base, 0)
		if due >= int64(len(text)) {
			return
		}
		i := bytes.IndexByte(text[due:], '\n')
		if i < 0 {
			return
		}
		s.offsets = append(s.offsets, base+due+int64(i)+1)
	}
}
