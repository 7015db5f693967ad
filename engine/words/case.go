package words

import (
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// A casing changes the ASCII letters from first to last, and other characters as Unicode's kind says.
type casing struct {
	first, last byte
	kind        int
	alphabets   func() *[twoByteEnd]uint16
}

var (
	lower = newCasing('A', 'Z', unicode.LowerCase)
	upper = newCasing('a', 'z', unicode.UpperCase)
)

// twoByteEnd is the first character of three bytes. Most alphabets with case come before it.
const twoByteEnd = 0x800

func newCasing(first, last byte, kind int) *casing {
	return &casing{first, last, kind, sync.OnceValue(func() *[twoByteEnd]uint16 {
		var changed [twoByteEnd]uint16
		for r := range rune(twoByteEnd) {
			changed[r] = uint16(unicode.To(kind, r))
		}
		return &changed
	})}
}

// Lower returns text in lower case, character by character. ASCII that needs no change is not copied.
func Lower(text string) string { return lower.apply(text) }

// Upper is Lower's counterpart.
func Upper(text string) string { return upper.apply(text) }

// AppendLower appends Lower(text) to dst.
func AppendLower(dst, text []byte) []byte {
	return lower.append(dst, unsafe.String(unsafe.SliceData(text), len(text)))
}

func (c *casing) apply(text string) string {
	if c.leaves(text) {
		return text
	}
	changed := c.append(make([]byte, 0, len(text)), text)
	return unsafe.String(unsafe.SliceData(changed), len(changed))
}

// leaves reports whether text is ASCII with no letter to change.
func (c *casing) leaves(text string) bool {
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

func (c *casing) changes(b byte) bool       { return c.first <= b && b <= c.last }
func (c *casing) marks(block uint64) uint64 { return between(block, uint64(c.first), uint64(c.last)) }

func (c *casing) append(dst []byte, text string) []byte {
	var alphabets *[twoByteEnd]uint16
	for len(text) > 0 {
		if len(text) >= 2 && text[0]-0xc2 < 0xe0-0xc2 && !utf8.RuneStart(text[1]) {
			if alphabets == nil {
				alphabets = c.alphabets()
			}
			if r := alphabets[uint16(text[0]&0x1f)<<6|uint16(text[1]&0x3f)]; r >= utf8.RuneSelf && r < twoByteEnd {
				dst, text = append(dst, 0xc0|byte(r>>6), 0x80|byte(r&0x3f)), text[2:]
				continue
			}
		}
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
