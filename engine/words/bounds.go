package words

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockSize = 64
	maxBounds = 4096
)

// Bounds returns the start and the end of each word of text[:done], in dst's memory.
// Done is above 0 unless text is empty. It finds the words of ASCII text with no branch for each.
func Bounds(dst []int, text []byte) (bounds []int, done int) {
	dst = dst[:0]
	var inWord uint64
	for ; done < len(text) && len(dst) < maxBounds; done += blockSize {
		letters, isASCII := letterBits(text[done:])
		if !isASCII {
			break
		}
		for edges := letters ^ (letters<<1 | inWord); edges != 0; edges &= edges - 1 {
			dst = append(dst, done+bits.TrailingZeros64(edges))
		}
		inWord = letters >> (blockSize - 1)
	}
	if inWord == 1 {
		dst, done = dst[:len(dst)-1], dst[len(dst)-1]
	}
	for done < len(text) && len(dst) < maxBounds {
		start, end := NextBytes(text, done)
		if done = end; start < end {
			dst = append(dst, start, end)
		}
	}
	return dst, min(done, len(text))
}

// letterBits has a bit for each letter among the first 64 bytes of text.
func letterBits(text []byte) (letters uint64, isASCII bool) {
	const gather = 0x0102040810204080 // moves the lowest bit of each byte into the top byte
	n := min(len(text), blockSize)
	if cap(text) < blockSize {
		text = append(make([]byte, 0, blockSize), text...)
	}
	block, all := (*[blockSize]byte)(text[:blockSize]), uint64(0)
	for i := 0; i < n; i += 8 {
		eight := binary.LittleEndian.Uint64(block[i:])
		all |= eight
		letters |= (between(eight|caseBit*eachByte, 'a', 'z') >> 7 * gather >> 56) << i
	}
	return letters & (1<<n - 1), all&topBits == 0
}
