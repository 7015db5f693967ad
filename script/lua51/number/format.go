package number

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
)

// Spec is one conversion of C's printf, such as "%-8.3f".
type Spec struct {
	Verb                               byte
	left, plus, space, alternate, zero bool
	width, precision                   int // precision is -1 when absent
}

// ParseSpec reads the conversion that follows a '%' and returns the rest of the format.
func ParseSpec(format string) (spec Spec, rest string, err error) {
	rest = format
	for rest != "" && spec.setFlag(rest[0]) {
		rest = rest[1:]
	}
	if len(format)-len(rest) > 5 {
		return spec, "", errors.New("invalid format (repeated flags)")
	}
	spec.width, rest = twoDigits(rest)
	spec.precision = -1
	if rest != "" && rest[0] == '.' {
		spec.precision, rest = twoDigits(rest[1:])
	}
	if rest == "" {
		return spec, "", nil
	}
	if rest[0]-'0' <= 9 {
		return spec, "", errors.New("invalid format (width or precision too long)")
	}
	spec.Verb = rest[0]
	return spec, rest[1:], nil
}

func (s *Spec) setFlag(c byte) bool {
	switch c {
	case '-':
		s.left = true
	case '+':
		s.plus = true
	case ' ':
		s.space = true
	case '#':
		s.alternate = true
	case '0':
		s.zero = true
	default:
		return false
	}
	return true
}

func twoDigits(s string) (n int, rest string) {
	for i := 0; i < 2 && s != "" && s[0]-'0' <= 9; i++ {
		n, s = n*10+int(s[0]-'0'), s[1:]
	}
	return n, s
}

// AppendString formats text for the verb s.
func (s *Spec) AppendString(dst []byte, text string) []byte {
	if s.precision >= 0 && len(text) > s.precision {
		text = text[:s.precision]
	}
	return s.pad(append(dst, text...), len(dst))
}

// AppendNumber formats f for one of the verbs c, d, i, o, u, x, X, e, E, f, g and G.
func (s *Spec) AppendNumber(dst []byte, f float64) []byte {
	start := len(dst)
	switch s.Verb {
	case 'c':
		dst = append(dst, byte(toLong(f)))
	case 'd', 'i':
		n := toLong(f)
		dst = s.appendDigits(s.appendSign(dst, n < 0), start, uint64(max(n, -n)), 10)
	case 'o', 'u', 'x', 'X':
		dst = s.appendUnsigned(dst, f)
	default:
		dst = s.appendFloat(dst, f)
	}
	if s.Verb < 'a' {
		copy(dst[start:], bytes.ToUpper(dst[start:]))
	}
	return s.pad(dst, start)
}

// toLong converts as x86 does, on every machine.
func toLong(f float64) int64 {
	if f >= -0x1p63 && f < 0x1p63 {
		return int64(f)
	}
	return math.MinInt64
}

func (s *Spec) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case s.plus:
		return append(dst, '+')
	case s.space:
		return append(dst, ' ')
	}
	return dst
}

func (s *Spec) appendUnsigned(dst []byte, f float64) []byte {
	start, n := len(dst), uint64(toLong(f))
	if f >= 0x1p63 {
		n = uint64(toLong(f-0x1p63)) ^ 1<<63
	}
	switch s.Verb {
	case 'u':
		return s.appendDigits(dst, start, n, 10)
	case 'o':
		dst = s.appendDigits(dst, start, n, 8)
		if s.alternate && (len(dst) == start || dst[start] != '0') {
			dst = slices.Insert(dst, start, '0')
		}
		return dst
	}
	if s.alternate && n != 0 {
		dst = append(dst, "0x"...)
	}
	return s.appendDigits(dst, start, n, 16)
}

// appendDigits ends an integer whose sign or prefix began at start.
func (s *Spec) appendDigits(dst []byte, start int, n uint64, base int) []byte {
	digits := len(dst)
	if n != 0 || s.precision != 0 {
		dst = strconv.AppendUint(dst, n, base)
	}
	if s.precision >= 0 {
		return fill(dst, digits, '0', s.precision-(len(dst)-digits))
	}
	return s.padZeros(dst, start, digits)
}

func (s *Spec) appendFloat(dst []byte, f float64) []byte {
	start := len(dst)
	dst = s.appendSign(dst, math.Signbit(f))
	if f-f != 0 {
		return append(dst, nonFinite(f)...)
	}
	digits, verb, precision := len(dst), s.Verb|0x20, s.precision
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' && s.alternate {
		verb, precision = keepZeros(f, max(precision, 1))
	}
	dst = strconv.AppendFloat(dst, math.Abs(f), verb, precision, 64)
	if s.alternate && precision == 0 {
		mantissa, _, _ := bytes.Cut(dst[digits:], []byte("e"))
		dst = slices.Insert(dst, digits+len(mantissa), '.')
	}
	return s.padZeros(dst, start, digits)
}

// keepZeros chooses the e or f conversion that "%#g" stands for.
func keepZeros(f float64, significant int) (verb byte, precision int) {
	_, suffix, _ := bytes.Cut(strconv.AppendFloat(nil, f, 'e', significant-1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(suffix))
	if exponent < -4 || exponent >= significant {
		return 'e', significant - 1
	}
	return 'f', significant - 1 - exponent
}

func (s *Spec) padZeros(dst []byte, start, digits int) []byte {
	if !s.zero || s.left {
		return dst
	}
	return fill(dst, digits, '0', s.width-(len(dst)-start))
}

func (s *Spec) pad(dst []byte, start int) []byte {
	at := start
	if s.left {
		at = len(dst)
	}
	return fill(dst, at, ' ', s.width-(len(dst)-start))
}

// fill inserts n copies of c at an offset.
func fill(dst []byte, at int, c byte, n int) []byte {
	if n <= 0 {
		return dst
	}
	dst = slices.Grow(dst, n)[:len(dst)+n]
	copy(dst[at+n:], dst[at:])
	for i := range n {
		dst[at+i] = c
	}
	return dst
}
