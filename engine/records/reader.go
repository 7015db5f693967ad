package records

import (
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/tfengine/tfengine/store/files"
)

const (
	minReadBuffer = 4 << 10
	maxReadBuffer = 256 << 10
	// The buffers of a merge stay in the cache if they can, but below fastReadBuffer the reads cost more than that saves.
	cachedBuffers, fastReadBuffer = 1 << 20, 64 << 10
	loadedAhead                   = 4 << 10
)

// ErrNotRecords says that a file is of another kind.
var ErrNotRecords = errors.New("this is text or other data, not key-value records")

var (
	errTooLarge = errors.New("a key and its value may have at most 1 GiB together")
	errDamaged  = errors.New("the records are damaged or cut short")
)

// Reader is a Source that reads a record file.
type Reader struct {
	name       string
	file       io.ReaderAt
	next, size int64 // the part of the file not yet read
	buffer     []byte
	unread     []byte
	bufferSize int
	loadAt     int // how few unread bytes call for loadAhead
	sorted     bool
	segments   int
	merging    bool // a second segment would break the order
	err        error
}

// Open reads the records in a section.
func Open(s files.Section) (*Reader, error) { return open(s, maxReadBuffer) }

func open(s files.Section, bufferSize int) (*Reader, error) {
	if s.Path != "" {
		return openAt(s.Name, io.NewSectionReader(reopened(s), 0, s.Length), bufferSize)
	}
	r := &Reader{name: s.Name, unread: s.Bytes}
	return r, r.begin()
}

// OpenAt reads the records in a file that is open already.
func OpenAt(name string, file *io.SectionReader) (*Reader, error) {
	return openAt(name, file, maxReadBuffer)
}

func openAt(name string, file *io.SectionReader, bufferSize int) (*Reader, error) {
	r := &Reader{name: name, file: file, size: file.Size(), bufferSize: bufferSize}
	return r, r.begin()
}

// begin reads the first header. An empty file has none.
func (r *Reader) begin() error {
	r.sorted = true
	if !r.want(1) {
		return r.err
	}
	if r.want(headerSize); r.err == nil && !IsFile(r.unread) {
		return fmt.Errorf("%s: %w", r.name, ErrNotRecords)
	}
	r.header()
	return r.err
}

// Sorted reports whether the records were written in key order.
func (r *Reader) Sorted() bool { return r.sorted }

// Err implements Source.
func (r *Reader) Err() error { return r.err }

// Next implements Source.
func (r *Reader) Next() (key, value []byte, ok bool) {
	for len(r.unread) > 0 || r.want(1) {
		b := r.unread
		if b[0] == 0 {
			r.header()
			continue
		}
		k, v, end := bounds(b)
		if end <= len(b) {
			if r.unread = b[end:]; len(r.unread) < r.loadAt {
				r.loadAhead()
			}
			return b[k:v], b[v:end], true
		}
		if !r.want(end) {
			r.fail(errDamaged)
		}
	}
	return nil, nil, false
}

// loadAhead brings the coming bytes into the cache together. The processor does so by itself for only a few readers.
func (r *Reader) loadAhead() {
	var touched byte
	for i := 0; i < min(len(r.unread), loadedAhead); i += cacheLine {
		touched += r.unread[i]
	}
	runtime.KeepAlive(touched)
	r.loadAt = len(r.unread) - loadedAhead + 2*cacheLine
}

func (r *Reader) header() {
	if !r.want(headerSize) || !IsFile(r.unread) {
		r.fail(errDamaged)
		return
	}
	written, flag := r.unread[len(Magic)], r.unread[len(Magic)+1]
	r.unread = r.unread[headerSize:]
	r.segments++
	switch {
	case written != version:
		r.fail(fmt.Errorf("the records have format %d, but this tfengine reads format %d", written, version))
	case flag == flagEnd:
		r.unread, r.next = nil, r.size
	case r.merging && r.segments > 1:
		r.fail(errors.New("it has several partitions, which are not in key order together; take one partition of it"))
	default:
		r.sorted = flag == flagSorted
	}
}

// want tries to have n unread bytes in memory.
func (r *Reader) want(n int) bool {
	kept, left := len(r.unread), r.size-r.next
	if n <= kept || int64(n-kept) > left {
		return n <= kept
	}
	size := int(min(int64(max(n, r.bufferSize)), int64(kept)+left))
	if size > cap(r.buffer) || cap(r.buffer) > 4*max(size, r.bufferSize) {
		r.buffer = make([]byte, size)
	}
	b := r.buffer[:size]
	copy(b, r.unread)
	if read, err := r.file.ReadAt(b[kept:], r.next); read < size-kept {
		r.fail(err)
		return false
	}
	r.unread, r.next = b, r.next+int64(size-kept)
	r.loadAt = len(b)
	return true
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %w", r.name, err)
	}
	r.unread, r.next = nil, r.size
}

// OpenSorted merges the sections, with buffers of about memory bytes in all.
// It returns nil if any of them is not records that were written in key order.
func OpenSorted(sections []files.Section, memory int) (Source, error) {
	sources := make([]Source, len(sections))
	for i, s := range sections {
		r, err := open(s, bufferShare(memory, len(sections)))
		if errors.Is(err, ErrNotRecords) || err == nil && !r.sorted {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		r.merging = true
		sources[i] = r
	}
	return Merge(sources), nil
}

func bufferShare(memory, readers int) int {
	readers = max(readers, 1)
	return max(min(memory/readers, max(cachedBuffers/readers, fastReadBuffer), maxReadBuffer), minReadBuffer)
}
