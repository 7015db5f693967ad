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

	window      = 64 // bytes, one for each bit of a word
	markedBytes = 8 << 10
)

// zeroBytes sets the top bit of each byte of x that is zero.
func zeroBytes(x uint64) uint64 { return ^((x&lowBits + lowBits) | x | lowBits) }

// markBits has a bit for each of eight bytes, which is set for a newline or for the byte that separators repeats.
func markBits(b []byte, separators uint64) uint64 {
	word := binary.LittleEndian.Uint64(b)
	return (zeroBytes(word^separators) | zeroBytes(word^'\n'*everyByte)) * 0x0002040810204081 >> 56
}

// findMarks lists where the separators and newlines are, in the next few kilobytes of the whole lines
// buffer[from:whole]. It hardly branches on the text, as a search for each in turn would.
func findMarks(marks []int32, buffer []byte, from, whole int, separator byte) []int32 {
	end := min(from+markedBytes, whole) - 1
	end += bytes.IndexByte(buffer[end:whole], '\n') + 1
	marks, separators := marks[:0], uint64(separator)*everyByte
	for at := from; at < end; at += window {
		w := (*[window]byte)(buffer[at:])
		found := markBits(w[:], separators) | markBits(w[8:], separators)<<8 |
			markBits(w[16:], separators)<<16 | markBits(w[24:], separators)<<24 |
			markBits(w[32:], separators)<<32 | markBits(w[40:], separators)<<40 |
			markBits(w[48:], separators)<<48 | markBits(w[56:], separators)<<56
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
