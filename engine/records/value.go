// Package records partitions, combines, sorts, stores and merges key-value
// records that stay bytes throughout.
//
// Keys and values share one encoding, in which byte order is value order:
// nil, booleans, numbers, tuples, strings. Every sort and merge is stable, and
// what is written depends only on the records added and the Options.
package records

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Kind is the type of an encoded key or value.
type Kind uint8

// Each kind but Nil is also the first byte of its encoding. Nil is encoded as
// no bytes, and a string that cannot be mistaken for another kind as itself.
const (
	Boolean Kind = iota
	Number
	Tuple
	Opaque // bytes that only their writer can interpret, such as a Lua table
	Ranked // a key that sorts by something other than itself
	String
	Nil
)

const signBit = 1 << 63

// KindOf returns the type of the encoded value v.
func KindOf(v []byte) Kind {
	if len(v) == 0 {
		return Nil
	}
	return min(Kind(v[0]), String)
}

// IsPlain reports whether the string s is its own encoding, as nearly all text is.
func IsPlain[S string | []byte](s S) bool {
	return len(s) > 0 && Kind(s[0]) > String
}

// AppendString appends the encoding of s.
func AppendString[S string | []byte](dst []byte, s S) []byte {
	if !IsPlain(s) {
		dst = append(dst, byte(String))
	}
	return append(dst, s...)
}

// StringOf returns the bytes of an encoded string.
func StringOf(v []byte) []byte {
	if Kind(v[0]) == String {
		return v[1:]
	}
	return v
}

// AppendBoolean appends the encoding of b.
func AppendBoolean(dst []byte, b bool) []byte {
	if b {
		return append(dst, byte(Boolean), 1)
	}
	return append(dst, byte(Boolean))
}

// BooleanOf decodes a boolean.
func BooleanOf(v []byte) bool { return len(v) > 1 }

// AppendNumber appends the encoding of f. Both zeros encode alike, as do all
// NaNs. Trailing zero bytes are left out, which keeps whole numbers short.
func AppendNumber(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	u := math.Float64bits(f)
	if u&signBit != 0 {
		u = -u
	} else {
		u |= signBit
	}
	dst = binary.BigEndian.AppendUint64(append(dst, byte(Number)), u)
	return dst[:len(dst)-bits.TrailingZeros64(u)/8]
}

// NumberOf decodes a number.
func NumberOf(v []byte) float64 {
	u := prefix(v[1:])
	if u&signBit != 0 {
		return math.Float64frombits(u &^ signBit)
	}
	return math.Float64frombits(-u)
}

// prefix returns the first eight bytes of b, padded with zeros, as a number
// that orders as they do.
func prefix(b []byte) uint64 {
	if cap(b) < 8 {
		var padded [8]byte
		copy(padded[:], b)
		return binary.BigEndian.Uint64(padded[:])
	}
	return binary.BigEndian.Uint64(b[:8]) &^ (math.MaxUint64 >> (8 * uint(min(len(b), 8))))
}

// EncodeString returns the encoding of s: s itself if it is plain, else a copy in scratch.
func EncodeString(scratch *[]byte, s []byte) []byte {
	if IsPlain(s) {
		return s
	}
	*scratch = AppendString((*scratch)[:0], s)
	return *scratch
}

// commonLength returns how many leading bytes a and b share.
func commonLength(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if differing := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); differing != 0 {
			return i + bits.TrailingZeros64(differing)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
