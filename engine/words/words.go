// Package words finds words in UTF-8 text and changes their case. A word is a run
// of Unicode letters and marks. Invalid UTF-8 separates words and is never altered.
package words

import (
	"math/bits"
	"sync"
	"unicode"
	"unicode/utf8"
)

// ASCII is handled eight bytes at a time; a byte's top bit carries the answer for that byte.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
	caseBit  = 'a' - 'A'
)

// Next returns the bounds of the first word of text[from:]. If there is none, both are len(text).
func Next(text string, from int) (start, end int) {
	start = from
	for start < len(text) {
		if c := text[start]; isASCIILetter(c) {
			break
		} else if c < utf8.RuneSelf {
			start++
		} else if size, inWord := classify(text[start:]); inWord {
			break
		} else {
			start += size
		}
	}
	for end = start; end+8 <= len(text); end += 8 {
		if others := between(load(text[end:])|caseBit*eachByte, 'a', 'z') ^ topBits; others != 0 {
			if end += bits.TrailingZeros64(others) / 8; text[end] < utf8.RuneSelf {
				return start, end
			}
			break
		}
	}
	return start, wordEnd(text, end)
}

func wordEnd(text string, end int) int {
	for end < len(text) {
		if c := text[end]; isASCIILetter(c) {
			end++
		} else if c < utf8.RuneSelf {
			break
		} else if size, inWord := classify(text[end:]); inWord {
			end += size
		} else {
			break
		}
	}
	return end
}

func isASCIILetter(c byte) bool { return (c|caseBit)-'a' < 26 }

// load returns the first eight bytes of text, lowest first. It compiles to one instruction.
func load(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

// between marks the bytes of block that lie in the ASCII range from first to last.
func between(block, first, last uint64) uint64 {
	low := block &^ topBits
	return (low + (0x80-first)*eachByte) &^ (low + (0x7f-last)*eachByte) &^ block & topBits
}

// classify looks at the first character of text, which is not ASCII.
func classify(text string) (size int, inWord bool) {
	r, size := utf8.DecodeRuneInString(text)
	if r < planeSize {
		return size, basicPlane()[r/64]>>(r%64)&1 != 0
	}
	return size, unicode.In(r, unicode.L, unicode.M)
}

const planeSize = 1 << 16

// basicPlane has a bit for each common letter beyond ASCII, which is much faster than searching Unicode's tables.
var basicPlane = sync.OnceValue(func() *[planeSize / 64]uint64 {
	var set [planeSize / 64]uint64
	for _, table := range []*unicode.RangeTable{unicode.L, unicode.M} {
		for _, span := range table.R16 {
			for r := uint(span.Lo); r <= uint(span.Hi); r += uint(span.Stride) {
				set[r/64] |= 1 << (r % 64)
			}
		}
	}
	set[0], set[1] = 0, 0
	return &set
})
