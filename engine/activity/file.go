package activity

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// A file is the header and then chunks: a length, a checksum, and that many bytes of records.
const (
	magic      = "tfengine activity "
	header     = magic + "1\n"
	chunkStart = 8
	flushFrom  = 64 << 10
)

// Writer appends to a private file, which it makes when it first has something to say.
// It is for one goroutine.
type Writer struct {
	path  string
	began time.Time
	fail  func(error)

	file   *os.File
	chunk  Records
	failed bool
}

// NewWriter returns a writer for a run that began at the given time. It tells
// fail of its first error, and writes nothing afterwards.
func NewWriter(path string, began time.Time, fail func(error)) *Writer {
	return &Writer{path: path, began: began, fail: fail, chunk: make(Records, chunkStart)}
}

// Append adds records that happened now.
func (w *Writer) Append(records Records) {
	if len(records) == 0 {
		return
	}
	w.chunk.Add(&Record{Kind: Clock, Time: time.Since(w.began)})
	if w.chunk = append(w.chunk, records...); len(w.chunk) >= flushFrom {
		w.Flush()
	}
}

// Flush lets readers see what has been appended.
func (w *Writer) Flush() {
	if len(w.chunk) > chunkStart && !w.failed {
		if err := w.write(); err != nil {
			w.failed = true
			w.fail(err)
		}
	}
	w.chunk = w.chunk[:chunkStart]
}

func (w *Writer) write() (err error) {
	records := w.chunk[chunkStart:]
	binary.LittleEndian.PutUint32(w.chunk, uint32(len(records)))
	binary.LittleEndian.PutUint32(w.chunk[4:], uint32(xxh3.Hash(records)))
	out := w.chunk
	if w.file == nil {
		if w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
		out = append([]byte(header), out...)
	}
	_, err = w.file.Write(out)
	return err
}

// Close flushes, and releases the file.
func (w *Writer) Close() {
	if w.Flush(); w.file != nil {
		w.file.Close()
	}
}

// Reader follows a file, which may not exist yet and may still be growing.
type Reader struct {
	Path   string
	offset int64
}

// Read calls visit with each record that was added since the last call.
func (r *Reader) Read(visit func(*Record)) error {
	file, err := os.Open(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// What is being written at this moment is left for the next call.
	rest := &unread{file: file, offset: r.offset, size: info.Size()}
	if r.offset == 0 {
		err = r.checkHeader(rest)
	}
	for err == nil {
		r.offset = rest.offset
		err = r.readChunk(rest, visit)
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (r *Reader) checkHeader(rest *unread) error {
	found, err := rest.take(len(header))
	switch {
	case err != nil || string(found) == header:
		return err
	case strings.HasPrefix(string(found), magic):
		return fmt.Errorf("%s is from a newer tfengine", r.Path)
	}
	return r.damaged()
}

func (r *Reader) readChunk(rest *unread, visit func(*Record)) error {
	start, err := rest.take(chunkStart)
	if err != nil {
		return err
	}
	size, sum := binary.LittleEndian.Uint32(start), binary.LittleEndian.Uint32(start[4:])
	records, err := rest.take(int(size))
	if err == nil && (uint32(xxh3.Hash(records)) != sum || !Records(records).Each(visit)) {
		return r.damaged()
	}
	return err
}

func (r *Reader) damaged() error { return fmt.Errorf("%s is damaged after byte %d", r.Path, r.offset) }

type unread struct {
	file         *os.File
	offset, size int64
	buffer       []byte
}

// take returns the next n bytes until the next call, or io.EOF if there are fewer.
func (u *unread) take(n int) ([]byte, error) {
	if int64(n) > u.size-u.offset {
		return nil, io.EOF
	}
	u.buffer = slices.Grow(u.buffer[:0], n)[:n]
	_, err := u.file.ReadAt(u.buffer, u.offset)
	u.offset += int64(n)
	return u.buffer, err
}
