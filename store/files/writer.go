package files

import "os"

const (
	writeBackStep = 8 << 20
	// Space is reserved in steps of this part of what a file holds, once that is worth a call.
	reservedShare, leastReserved = 4, 1 << 20
)

// Writer fills a new file from its start.
type Writer struct {
	file                    *os.File
	written, sent, reserved int64
	eager                   bool
}

// NewWriter writes to an empty file. Call End after the last write.
func NewWriter(file *os.File) *Writer { return &Writer{file: file} }

// ExpectSync has the disk work while the file is written, so that little is left for the sync.
func (w *Writer) ExpectSync() { w.eager = true }

func (w *Writer) Write(p []byte) (int, error) {
	if end := w.written + int64(len(p)); end > w.reserved && end >= reservedShare*leastReserved {
		w.reserved = end + min(end/reservedShare, writeBackStep)
		reserve(w.file, w.written, w.reserved-w.written)
	}
	n, err := w.file.Write(p)
	if w.written += int64(n); w.eager && w.written-w.sent >= writeBackStep {
		whole := w.written / writeBackStep * writeBackStep
		startWriteBack(w.file, w.sent, whole-w.sent)
		w.sent = whole
	}
	return n, err
}

// End gives back the space that was reserved and not used.
func (w *Writer) End() error {
	if w.eager && w.written > w.sent {
		startWriteBack(w.file, w.sent, w.written-w.sent)
	}
	if w.reserved <= w.written {
		return nil
	}
	return w.file.Truncate(w.written)
}
