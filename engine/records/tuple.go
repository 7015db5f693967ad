package records

import "bytes"

// A tuple is its kind followed by fields. In a field a zero byte is followed
// by escapedZero, and the field ends with two zeros, so a shorter field sorts first.
const escapedZero = 0xff

// AppendField appends the encoded value v as the next field of a tuple or a rank.
func AppendField(dst, v []byte) []byte {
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
	end := bytes.Index(fields, []byte{0, 0})
	if end < 0 {
		return fields, nil
	}
	v, rest = fields[:end], fields[end+2:]
	if bytes.IndexByte(v, 0) >= 0 {
		v = bytes.ReplaceAll(v, []byte{0, escapedZero}, []byte{0})
	}
	return v, rest
}

// AppendRanked appends a key that sorts by rank, then by key, and reads back as key.
func AppendRanked(dst, rank, key []byte) []byte {
	return append(AppendField(append(dst, byte(Ranked)), rank), key...)
}

// Unranked returns key without its rank, if it has one.
func Unranked(key []byte) []byte {
	if KindOf(key) != Ranked {
		return key
	}
	_, rest, _ := bytes.Cut(key[1:], []byte{0, 0})
	return rest
}
