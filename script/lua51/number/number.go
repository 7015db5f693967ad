// Package number reads, writes and computes with numbers as Lua 5.1 does on a
// 64-bit C library. It knows nothing of the VM.
package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Append appends f as tostring writes it: C's "%.14g".
func Append(dst []byte, f float64) []byte {
	if i := int64(f); float64(i) == f && i != 0 && -1e14 < i && i < 1e14 {
		return strconv.AppendInt(dst, i, 10)
	}
	if f-f != 0 {
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		return append(dst, nonFinite(f)...)
	}
	return strconv.AppendFloat(dst, f, 'g', 14, 64)
}

// String returns f as tostring writes it.
func String(f float64) string {
	var buffer [24]byte
	return string(Append(buffer[:0], f))
}

func nonFinite(f float64) string {
	if math.IsNaN(f) {
		return "nan"
	}
	return "inf"
}

const spaces = " \t\n\v\f\r"

// Parse reads a number as tonumber does, with spaces allowed around it.
func Parse(s string) (float64, bool) {
	if f, ok := parseShortDecimal(s); ok {
		return f, true
	}
	body, negative := cutSign(strings.Trim(s, spaces))
	if body == "" || !strings.Contains("0123456789.iInN", body[:1]) || strings.Contains(body, "_") {
		return 0, false
	}
	if hasHexPrefix(body) && !strings.ContainsAny(body, "pP") {
		body += "p0" // Go insists on the exponent
	}
	f, err := strconv.ParseFloat(body, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, false
	}
	if negative {
		f = -f
	}
	return f, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// parseShortDecimal reads unsigned fields such as "1234" and "12.50". With at
// most 15 digits both sides of the division are exact, so it rounds correctly.
func parseShortDecimal(s string) (float64, bool) {
	if s == "" || s == "." || len(s) > len(powersOfTen) {
		return 0, false
	}
	digits, point := int64(0), -1
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	if point < 0 {
		return float64(digits), true
	}
	return float64(digits) / powersOfTen[len(s)-1-point], true
}

// ParseBase reads an integer in a base from 2 to 36, as tonumber(s, base) does.
func ParseBase(s string, base int) (float64, bool) {
	body, negative := cutSign(strings.Trim(s, spaces))
	if base == 16 && hasHexPrefix(body) {
		body = body[2:]
	}
	n, err := strconv.ParseUint(body, base, 64)
	if errors.Is(err, strconv.ErrRange) { // it stopped at the overflow, and n is the largest
		digits := "0123456789abcdefghijklmnopqrstuvwxyz"[:base]
		return float64(n), strings.Trim(body, digits+strings.ToUpper(digits)) == ""
	}
	if negative {
		n = -n // the result is unsigned
	}
	return float64(n), err == nil
}

func cutSign(s string) (body string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func hasHexPrefix(s string) bool {
	return len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x'
}

// Int truncates f, saturating so that math.huge can stand for "no limit".
func Int(f float64) int {
	const limit = 1 << 61 // the sum of two results cannot overflow
	switch {
	case f >= limit:
		return limit
	case f > -limit:
		return int(f)
	}
	return -limit
}
