package files

import (
	"cmp"
	"os"
)

const (
	// The sizes from which a file is worth writing past the cache, and reserving space for.
	directFrom, reservedFrom = 512 << 10, 4 << 20
	mostReserved             = 8 << 20
)

// Writer fills a new file from its start.
type Writer struct {
	file           *os.File
	size, reserved int64
	synced         bool
	direct         *direct
	err            error
}

// NewWriter writes to an empty file. Call End after the last write, even if one failed.
func NewWriter(file *os.File) *Writer { return &Writer{file: file} }

// ExpectSync says, before the first write, that the file will be synced and not read soon. The bulk of
// a large one then goes straight to the disk, while the caller computes and past the page cache.
func (w *Writer) ExpectSync() { w.synced = true }

func (w *Writer) Write(p []byte) (n int, err error) {
	for n < len(p) && w.err == nil {
		var taken int
		switch rest := p[n:]; {
		case !w.synced:
			w.reserve(w.size + int64(len(rest)))
			taken, w.err = w.file.Write(rest)
		case w.size < directFrom:
			taken, w.err = w.file.Write(rest[:min(len(rest), int(directFrom-w.size))])
		case w.direct == nil:
			w.direct = newDirect(w.file)
		default:
			taken, w.err = w.direct.take(rest)
		}
		n, w.size = n+taken, w.size+int64(taken)
	}
	return n, w.err
}

// reserve allots space ahead, which spares the file system its accounting for each page.
func (w *Writer) reserve(end int64) {
	if end > w.reserved && end >= reservedFrom {
		w.reserved = end + min(end/4, mostReserved)
		allot(w.file, w.size, w.reserved-w.size)
	}
}

// End completes the file, and may be called again.
func (w *Writer) End() error {
	if w.direct != nil {
		w.direct, w.err = nil, cmp.Or(w.direct.end(), w.err)
	}
	if w.err == nil && w.reserved > w.size {
		w.reserved, w.err = 0, w.file.Truncate(w.size)
	}
	if w.err == nil && w.synced {
		w.synced = false
		startWriteBack(w.file)
	}
	return w.err
}
