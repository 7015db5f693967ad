package records

import (
	"bytes"
	"encoding/binary"
	"io"
)

// A record file is a series of segments. A segment is a header (Magic, the
// version, a flag) and its records, each the key's length plus one, the
// value's length, the key and the value. So only a header starts with a zero.
const (
	Magic      = "\x00TFR"
	version    = 1
	headerSize = len(Magic) + 2

	flagUnsorted = 0
	flagSorted   = 1
	flagEnd      = 2 // no records follow, only the index of a partitioned file

	// MaxRecord is the most bytes that a key and its value may have together.
	MaxRecord = 1 << 30

	maxLengths      = 2 * binary.MaxVarintLen32
	writeBufferSize = 256 << 10
)

// IsFile reports whether a file that starts with head holds records.
func IsFile(head []byte) bool { return bytes.HasPrefix(head, []byte(Magic)) }

func appendRecord(dst, key, value []byte) []byte {
	if dst = append(appendLengths(dst, len(key), len(value)), key...); len(value) == 0 {
		return dst
	}
	return append(dst, value...)
}

func appendLengths(dst []byte, key, value int) []byte {
	if key < 0x7f && value < 0x80 {
		return append(dst, byte(key+1), byte(value))
	}
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(key+1)), uint64(value))
}

// bounds returns where the key, the value and the next record start, for the
// record at the start of b. If b is too short to tell, end is beyond it.
func bounds(b []byte) (key, value, end int) {
	if len(b) >= 2 && b[0]|b[1] < 0x80 {
		value = 1 + int(b[0])
		return 2, value, value + int(b[1])
	}
	keyLength, n := binary.Uvarint(b)
	if n <= 0 {
		return 0, 0, len(b) + 1
	}
	valueLength, m := binary.Uvarint(b[n:])
	if m <= 0 {
		return 0, 0, len(b) + 1
	}
	value = n + m + int(min(max(keyLength, 1)-1, 2*MaxRecord))
	return n + m, value, value + int(min(valueLength, 2*MaxRecord))
}

// An Encoder is a Sink that writes a file of one or more partitions.
type Encoder interface {
	Sink
	// EndPart ends a partition and returns the number of bytes written in all.
	EndPart(last bool) int64
	// Flush writes what is buffered and reports any failure so far.
	Flush() error
}

// counted is a buffered writer that knows its position. A failed write shows
// at the latest in Flush.
type counted struct {
	file    io.Writer
	buffer  []byte // is appended to, and then drained
	flushed int64
	err     error
}

func newCounted(w io.Writer) counted { return counted{file: w} }

func (c *counted) written() int64 { return c.flushed + int64(len(c.buffer)) }

func (c *counted) write(b []byte) error {
	if len(c.buffer)+len(b) >= writeBufferSize {
		return c.writeAcross(b)
	}
	c.buffer = append(c.buffer, b...)
	return nil
}

// writeAcross keeps every write of the file a multiple of the buffer's size, which costs the kernel least.
func (c *counted) writeAcross(b []byte) error {
	if len(c.buffer) > 0 {
		n := writeBufferSize - len(c.buffer)
		c.buffer, b = append(c.buffer, b[:n]...), b[n:]
		_ = c.Flush()
	}
	c.buffer = append(c.buffer, c.sendWhole(b)...)
	return c.err
}

// drain follows an append to the buffer.
func (c *counted) drain() error {
	if len(c.buffer) >= writeBufferSize {
		c.buffer = append(c.buffer[:0], c.sendWhole(c.buffer)...)
	}
	return c.err
}

func (c *counted) sendWhole(b []byte) (rest []byte) {
	n := len(b) - len(b)%writeBufferSize
	c.send(b[:n])
	return b[n:]
}

func (c *counted) send(b []byte) {
	if c.flushed += int64(len(b)); c.err == nil && len(b) > 0 {
		_, c.err = c.file.Write(b)
	}
}

// Flush implements Encoder.
func (c *counted) Flush() error {
	c.send(c.buffer)
	c.buffer = c.buffer[:0]
	return c.err
}

// FileEncoder writes a record file. An empty partition takes no bytes.
type FileEncoder struct {
	counted
	flag    byte
	started bool
}

// NewFileEncoder writes to w. Sorted promises that each partition comes in key order.
func NewFileEncoder(w io.Writer, sorted bool) *FileEncoder {
	e := &FileEncoder{counted: newCounted(w), flag: flagUnsorted}
	if sorted {
		e.flag = flagSorted
	}
	return e
}

// Add writes a record.
func (e *FileEncoder) Add(key, value []byte) error {
	size := len(key) + len(value)
	if size > MaxRecord {
		return errTooLarge
	}
	e.start()
	if size < writeBufferSize {
		e.buffer = appendRecord(e.buffer, key, value)
		return e.drain()
	}
	_ = e.write(appendLengths(nil, len(key), len(value)))
	_ = e.write(key)
	return e.write(value)
}

// addEncoded writes whole records that are already in the file's form.
func (e *FileEncoder) addEncoded(records []byte) error {
	e.start()
	return e.write(records)
}

func (e *FileEncoder) start() {
	if !e.started {
		e.started = true
		e.header(e.flag)
	}
}

func (e *FileEncoder) header(flag byte) {
	_ = e.write(append([]byte(Magic), version, flag))
}

// EndPart implements Encoder.
func (e *FileEncoder) EndPart(last bool) int64 {
	e.started = false
	if last {
		e.header(flagEnd)
	}
	return e.written()
}
