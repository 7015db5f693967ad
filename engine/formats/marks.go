package formats

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7f * everyByte
	topBits   = 0x80 * everyByte

	window      = 64 // bytes, one for each bit of a word
	markedBytes = 8 << 10
)

// markBits has a bit for each of eight bytes. It is set for a newline, for the bytes that
// the two words repeat, and for those that differ from one of these only in the top bit.
func markBits(b []byte, separators, quotes uint64) uint64 {
	low := binary.LittleEndian.Uint64(b) & lowBits
	others := (low ^ separators + lowBits) & (low ^ quotes + lowBits) & (low ^ '\n'*everyByte + lowBits)
	return (topBits &^ others) * 0x0002040810204081 >> 56
}

// findMarks lists where separators, quotes and newlines may be, from buffer[from] to the first newline at
// or after buffer[until]. It hardly branches on the text, as a search for each in turn would.
func findMarks(marks []int32, buffer []byte, from, until int, separator, quote byte) []int32 {
	end := until + bytes.IndexByte(buffer[until:], '\n') + 1
	s, q := uint64(separator)*everyByte&lowBits, uint64(quote)*everyByte
	marks = marks[:0]
	for at := from; at < end; at += window {
		w := (*[window]byte)(buffer[at:])
		found := markBits(w[:], s, q) | markBits(w[8:], s, q)<<8 | markBits(w[16:], s, q)<<16 | markBits(w[24:], s, q)<<24 |
			markBits(w[32:], s, q)<<32 | markBits(w[40:], s, q)<<40 | markBits(w[48:], s, q)<<48 | markBits(w[56:], s, q)<<56
		if end-at < window {
			found &= 1<<(end-at) - 1
		}
		marks = slices.Grow(marks, window+4)
		count := len(marks) + bits.OnesCount64(found)
		for i := len(marks); found != 0; i += 4 { // what is written beyond count is not kept
			four := (*[4]int32)(marks[i : i+4])
			four[0], found = int32(at+bits.TrailingZeros64(found)), found&(found-1)
			four[1], found = int32(at+bits.TrailingZeros64(found)), found&(found-1)
			four[2], found = int32(at+bits.TrailingZeros64(found)), found&(found-1)
			four[3], found = int32(at+bits.TrailingZeros64(found)), found&(found-1)
		}
		marks = marks[:count]
	}
	return marks
}
