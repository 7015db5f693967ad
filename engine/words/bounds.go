package words

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	blockSize = 64
	maxBounds = 4096
	gather    = 0x0002040810204081 // moves the top bit of each byte into the top byte
)

// Bounds returns the start and the end of each word of text[:done], in dst's memory.
// Done is above 0 unless text is empty. It takes no branch for each word.
func Bounds(dst []int, text []byte) (bounds []int, done int) {
	dst = slices.Grow(dst[:0], min(len(text), maxBounds)+blockSize+1)
	dst = dst[:cap(dst)]
	var n int
	var inWord, spilled uint64
	for ; done < len(text) && n < maxBounds; done += blockSize {
		letters, others := classifyASCII(text[done:])
		if others != 0 {
			var more uint64
			more, spilled = otherLetters(text[done:], others, spilled)
			letters |= more
		}
		edges := letters ^ (letters<<1 | inWord)
		listBits((*[blockSize]int)(dst[n:]), edges, done)
		n, inWord = n+bits.OnesCount64(edges), letters>>(blockSize-1)
	}
	switch {
	case done >= len(text):
		dst[n] = len(text)
		return dst[:n+int(inWord)], len(text)
	case inWord == 1:
		return dst[:n-1], dst[n-1]
	default:
		return dst[:n], dst[n-1]
	}
}

// listBits puts the positions of the bits, plus base, at the start of dst. It writes
// eight at a time, and so spares the branches that their number would mispredict.
func listBits(dst *[blockSize]int, set uint64, base int) {
	next := func() int {
		position := base + bits.TrailingZeros64(set)
		set &= set - 1
		return position
	}
	for i := 0; set != 0 && i < blockSize; i += 8 {
		eight := (*[8]int)(dst[i:])
		eight[0], eight[1], eight[2], eight[3] = next(), next(), next(), next()
		eight[4], eight[5], eight[6], eight[7] = next(), next(), next(), next()
	}
}

// classifyASCII has a bit for each ASCII letter among the first 64 bytes of text, and one for each byte beyond ASCII.
func classifyASCII(text []byte) (letters, others uint64) {
	n := min(len(text), blockSize)
	if cap(text) < blockSize {
		text = append(make([]byte, 0, blockSize), text...)
	}
	block, all := (*[blockSize]byte)(text[:blockSize]), uint64(0)
	word := func(i int) uint64 {
		eight := binary.LittleEndian.Uint64(block[i:])
		all |= eight
		return between(eight|caseBit*eachByte, 'a', 'z') * gather >> 56 << i
	}
	letters = word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
	for i := 0; all&topBits != 0 && i < blockSize; i += 8 {
		others |= binary.LittleEndian.Uint64(block[i:]) & topBits * gather >> 56 << i
	}
	return letters & (1<<n - 1), others & (1<<n - 1)
}

// otherLetters has a bit for each byte of a letter among the others of a block.
// A letter that crosses the end of a block spills its remaining bits into the next.
func otherLetters(text []byte, others, spilled uint64) (letters, spills uint64) {
	view := unsafe.String(unsafe.SliceData(text), len(text))
	letters, others = spilled, others&^spilled
	if len(text) >= blockSize+4 {
		found := commonLetters((*[blockSize + 4]byte)(text), others)
		letters, others = letters|found, others&^found
	}
	for others != 0 {
		i := bits.TrailingZeros64(others)
		size, inWord := classify(view[i:])
		mask := uint64(1)<<size - 1
		if others &^= mask << i; inWord {
			letters, spills = letters|mask<<i, mask>>(blockSize-i)
		}
	}
	return letters, spills
}

// commonLetters has a bit for each byte of the letters of two and of three bytes that lie
// within a block. No step waits for the one before, and none branches on a character.
func commonLetters(block *[blockSize + 4]byte, others uint64) uint64 {
	var bit6, bit5 uint64
	for i := 0; i < blockSize; i += 8 {
		eight := binary.LittleEndian.Uint64(block[i:])
		bit6 |= eight << 1 & topBits * gather >> 56 << i
		bit5 |= eight << 2 & topBits * gather >> 56 << i
	}
	leads, tails, plane := others&bit6, others&^bit6, basicPlane()
	var twos, threes uint64
	for set := leads &^ bit5 & (tails >> 1); set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set) % blockSize
		high := block[i] & 0x1f
		twos |= plane[high] >> (block[i+1] & 0x3f) & 1 << i // the plane has no ASCII, which has a shorter form
	}
	for set := leads & bit5 & (tails >> 1) & (tails >> 2); set != 0; set &= set - 1 {
		i := bits.TrailingZeros64(set) % blockSize
		high := uint64(block[i]&0x1f)<<6 | uint64(block[i+1]&0x3f)
		valid := (high-0x20)>>63 ^ (high-planeSize/64)>>63 // neither overlong nor of four bytes
		threes |= plane[high%(planeSize/64)] >> (block[i+2] & 0x3f) & valid << i
	}
	return twos*0b11 | threes*0b111
}
