package records

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// exactDigits is how many decimal digits a float64 always holds exactly.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// AppendNumberText appends the shortest text that reads back as exactly f.
// A whole number has no decimal point.
func AppendNumberText(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case math.Abs(f) < 1<<53 && f == math.Trunc(f):
		return strconv.AppendInt(dst, int64(f), 10)
	case math.Abs(f) < 1e-4:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}

const everyByte = 0x0101010101010101

// ParseDigits reads one to eight digits, and nothing else. It does not branch on how many they are.
func ParseDigits(text []byte) (uint32, bool) {
	const zeros = '0' * everyByte
	if uint(len(text)-1) >= 8 {
		return 0, false
	}
	if cap(text) < 8 {
		text = append(make([]byte, 0, 8), text...)
	}
	n := (binary.LittleEndian.Uint64(text[:8]) ^ zeros) << (uint(64-8*len(text)) & 63)
	ok := (n|(n+(0x80-10)*everyByte))&(0x80*everyByte) == 0
	n = n * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff // pairs of digits, then fours, then all
	n = n * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return uint32(n * (10000<<32 + 1) >> 32), ok
}

// ParseNumber reads a decimal number, "inf", "-inf" or "nan", with any blanks
// around it. It refuses an integer that would be changed by rounding.
func ParseNumber(text []byte) (float64, error) {
	digits := text
	if len(text) > 0 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > exactDigits {
		return parseUnusual(text)
	}
	var whole int64
	decimals := 0
	for i, b := range digits {
		switch {
		case b-'0' <= 9:
			whole = whole*10 + int64(b-'0')
		case b == '.' && decimals == 0 && i < len(digits)-1:
			decimals = len(digits) - 1 - i
		default:
			return parseUnusual(text)
		}
	}
	f := float64(whole) / powersOfTen[decimals] // both are exact, so the quotient is rounded correctly
	if len(digits) < len(text) {
		f = -f
	}
	return f, nil
}

// ParseFinite is ParseNumber for cells of data, where "nan" and "inf" stand for something missing.
func ParseFinite(text []byte) (float64, error) {
	f, err := ParseNumber(text)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, fmt.Errorf("%.60q is not a number", text)
	}
	return f, err
}

func parseUnusual(text []byte) (float64, error) {
	trimmed := bytes.TrimSpace(text)
	f, err := strconv.ParseFloat(string(trimmed), 64)
	switch {
	case err != nil && bytes.IndexByte(text, ',') >= 0:
		return 0, fmt.Errorf("%.60q is not a number; write it with a decimal point and no thousands separator", text)
	case err != nil || bytes.ContainsAny(trimmed, "_xX"):
		return 0, fmt.Errorf("%.60q is not a number", text)
	case math.Abs(f) >= 1<<53 && !math.IsInf(f, 0) && !bytes.ContainsAny(trimmed, "eE"):
		whole, _, _ := bytes.Cut(trimmed, []byte("."))
		if digits := bytes.TrimLeft(whole, "+-0"); !bytes.Equal(digits, AppendNumberText(nil, math.Abs(f))) {
			return 0, fmt.Errorf("%.60s is beyond 2^53, so a Lua number cannot hold it; "+
				"it stays text if it has quotation marks in JSON, or no number type in CSV", trimmed)
		}
	}
	return f, nil
}
