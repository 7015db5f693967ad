package words

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// A casing changes the ASCII letters from first to last, and other characters as Unicode's kind says.
type casing struct {
	first, last byte
	kind        int
}

var (
	lower = casing{'A', 'Z', unicode.LowerCase}
	upper = casing{'a', 'z', unicode.UpperCase}
)

// Lower returns text in lower case, character by character. ASCII that needs no change is not copied.
func Lower(text string) string { return lower.apply(text) }

// Upper is Lower's counterpart.
func Upper(text string) string { return upper.apply(text) }

// AppendLower appends Lower(text) to dst.
func AppendLower(dst, text []byte) []byte {
	return lower.append(dst, unsafe.String(unsafe.SliceData(text), len(text)))
}

func (c casing) apply(text string) string {
	if c.leaves(text) {
		return text
	}
	changed := c.append(make([]byte, 0, len(text)), text)
	return unsafe.String(unsafe.SliceData(changed), len(changed))
}

// leaves reports whether text is ASCII with no letter to change.
func (c casing) leaves(text string) bool {
	for ; len(text) >= 8; text = text[8:] {
		if block := load(text); block&topBits|c.marks(block) != 0 {
			return false
		}
	}
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf || c.changes(text[i]) {
			return false
		}
	}
	return true
}

func (c casing) changes(b byte) bool       { return c.first <= b && b <= c.last }
func (c casing) marks(block uint64) uint64 { return between(block, uint64(c.first), uint64(c.last)) }

func (c casing) append(dst []byte, text string) []byte {
	for len(text) > 0 {
		if len(text) >= 8 {
			if block := load(text); block&topBits == 0 {
				// Moved down two places, a mark is the case bit.
				dst, text = binary.LittleEndian.AppendUint64(dst, block^c.marks(block)>>2), text[8:]
				continue
			}
		}
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size > 1:
			dst = utf8.AppendRune(dst, unicode.To(c.kind, r))
		case c.changes(text[0]):
			dst = append(dst, text[0]^caseBit)
		default:
			dst = append(dst, text[0])
		}
		text = text[size:]
	}
	return dst
}
