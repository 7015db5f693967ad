package records

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A tuple is its kind followed by fields. In a field a zero byte is followed
// by escapedZero, and the field ends with two zeros, so a shorter field sorts first.
const escapedZero = 0xff

// shortField is the length up to which a loop over the bytes beats the library's calls.
const shortField = 8

// AppendField appends the encoded value v as the next field of a tuple or a rank.
func AppendField(dst, v []byte) []byte {
	if len(v) <= shortField {
		for _, b := range v {
			if dst = append(dst, b); b == 0 {
				dst = append(dst, escapedZero)
			}
		}
		return append(dst, 0, 0)
	}
	for {
		i := bytes.IndexByte(v, 0)
		if i < 0 {
			return append(append(dst, v...), 0, 0)
		}
		dst = append(append(dst, v[:i+1]...), escapedZero)
		v = v[i+1:]
	}
}

// AppendDescending is AppendField with the order reversed. Such a field is
// for ranks: it cannot be read back.
func AppendDescending(dst, v []byte) []byte {
	start := len(dst)
	dst = AppendField(dst, v)
	for i := start; i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// CutField returns the first of the fields, which are a tuple's bytes after
// its kind, and the rest.
func CutField(fields []byte) (v, rest []byte) {
	end, escapes := fieldEnd(fields)
	if end == len(fields) {
		return fields, nil
	}
	if v = fields[:end]; escapes {
		v = bytes.ReplaceAll(v, []byte{0, escapedZero}, []byte{0})
	}
	return v, fields[end+2:]
}

// fieldEnd returns where the two zeros after the first field are, or len(fields), and whether it has a zero of its own.
func fieldEnd(fields []byte) (end int, escapes bool) {
	for ; ; end, escapes = end+1, true {
		if end += nextZero(fields[end:]); end+1 >= len(fields) {
			return len(fields), escapes
		} else if fields[end+1] == 0 {
			return end, escapes
		}
	}
}

// nextZero returns the place of the first zero byte, or one that is not in b.
func nextZero(b []byte) int {
	if cap(b) >= 8 {
		eight := binary.LittleEndian.Uint64(b[:8])
		if zeros := (eight - everyByte) &^ eight & (0x80 * everyByte); zeros != 0 {
			return bits.TrailingZeros64(zeros) / 8
		}
	}
	if i := bytes.IndexByte(b, 0); i >= 0 {
		return i
	}
	return len(b)
}

// AppendRanked appends a key that sorts by rank, then by key, and reads back as key.
func AppendRanked(dst, rank, key []byte) []byte {
	return append(AppendField(append(dst, byte(Ranked)), rank), key...)
}

// Unranked returns key without its rank, if it has one.
func Unranked(key []byte) []byte {
	if len(key) == 0 || Kind(key[0]) != Ranked {
		return key
	}
	return afterRank(key)
}

func afterRank(key []byte) []byte {
	end, _ := fieldEnd(key[1:])
	return key[min(1+end+2, len(key)):]
}
