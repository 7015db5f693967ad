package columnar

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tfengine/tfengine/engine/records"
)

// A converter appends the cell for a value that is not null.
type converter func(dst []byte, v *parquet.Value) ([]byte, error)

// Times are text that sorts in order.
const (
	timeLayout     = "15:04:05.999999999"
	dateTimeLayout = time.DateOnly + " " + timeLayout

	secondsPerDay    = 24 * 60 * 60
	julianDayOfEpoch = 2440588
	exactDigits      = 15
)

func converterOf(c *parquet.Column, asText bool) (converter, error) {
	if !c.Leaf() || c.Repeated() {
		return nil, errors.New("lists, maps and structs cannot be read")
	}
	var logical format.LogicalTypeValue
	if t := c.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	switch t := logical.(type) {
	case *format.DecimalType:
		return decimals(int(t.Scale), asText), nil
	case *format.DateType:
		return times(time.DateOnly, func(v *parquet.Value) time.Time { return time.Unix(whole(v)*secondsPerDay, 0) }), nil
	case *format.TimeType:
		return times(timeLayout, sinceEpoch(t.Unit)), nil
	case *format.TimestampType:
		return times(dateTimeLayout, sinceEpoch(t.Unit)), nil
	case *format.UUIDType:
		return uuids, nil
	case *format.Float16Type:
		return nil, errors.New("16-bit floats cannot be read")
	case *format.IntType:
		return integers(t.IsSigned, asText), nil
	}
	return physical(c.Type().Kind(), asText), nil
}

func physical(kind parquet.Kind, asText bool) converter {
	switch kind {
	case parquet.Int32, parquet.Int64:
		return integers(true, asText)
	case parquet.Int96:
		return times(dateTimeLayout, func(v *parquet.Value) time.Time {
			t := v.Int96()
			return time.Unix((int64(t[2])-julianDayOfEpoch)*secondsPerDay, int64(t[1])<<32|int64(t[0]))
		})
	case parquet.Float:
		return func(dst []byte, v *parquet.Value) ([]byte, error) {
			return number(dst, float64(v.Float()), asText), nil
		}
	case parquet.Double:
		return func(dst []byte, v *parquet.Value) ([]byte, error) { return number(dst, v.Double(), asText), nil }
	case parquet.Boolean:
		return func(dst []byte, v *parquet.Value) ([]byte, error) {
			if asText {
				return strconv.AppendBool(dst, v.Boolean()), nil
			}
			return records.AppendBoolean(dst, v.Boolean()), nil
		}
	default:
		return func(dst []byte, v *parquet.Value) ([]byte, error) {
			return records.AppendString(dst, v.ByteArray()), nil
		}
	}
}

func number(dst []byte, n float64, asText bool) []byte {
	if asText {
		return records.AppendNumberText(dst, n)
	}
	return records.AppendNumber(dst, n)
}

func whole(v *parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func inexact(text []byte) error {
	return fmt.Errorf(`%s has more digits than a Lua number holds (2^53); read the column as text, with types = { name = "string" }`, text)
}

func integers(signed, asText bool) converter {
	return func(dst []byte, v *parquet.Value) ([]byte, error) {
		n := whole(v)
		if !signed && v.Kind() == parquet.Int32 {
			n = int64(v.Uint32())
		}
		switch {
		case !signed && n < 0:
			dst = strconv.AppendUint(dst, uint64(n), 10)
		case asText || n > 1<<53 || n < -1<<53:
			dst = strconv.AppendInt(dst, n, 10)
		default:
			return records.AppendNumber(dst, float64(n)), nil
		}
		if !asText {
			return nil, inexact(dst)
		}
		return dst, nil
	}
}

func decimals(scale int, asText bool) converter {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	divisor, _ := unit.Float64()
	var n big.Int
	return func(dst []byte, v *parquet.Value) ([]byte, error) {
		if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
			n.SetInt64(whole(v))
		} else if b := v.ByteArray(); n.SetBytes(b).Sign() > 0 && b[0] >= 0x80 { // two's complement
			n.Sub(&n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		if !asText && n.BitLen() <= 53 && scale <= exactDigits { // both are exact, so the quotient is rounded correctly
			return records.AppendNumber(dst, float64(n.Int64())/divisor), nil
		}
		exact := new(big.Rat).SetFrac(&n, unit)
		nearest, _ := exact.Float64()
		if asText {
			return append(dst, exact.FloatString(scale)...), nil
		} else if nearest > 1<<53 || nearest < -1<<53 {
			return nil, inexact([]byte(exact.FloatString(scale)))
		}
		return records.AppendNumber(dst, nearest), nil
	}
}

func sinceEpoch(unit format.TimeUnit) func(*parquet.Value) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return func(v *parquet.Value) time.Time { return time.UnixMilli(whole(v)) }
	case *format.MicroSeconds:
		return func(v *parquet.Value) time.Time { return time.UnixMicro(whole(v)) }
	default:
		return func(v *parquet.Value) time.Time { return time.Unix(0, whole(v)) }
	}
}

func times(layout string, of func(*parquet.Value) time.Time) converter {
	return func(dst []byte, v *parquet.Value) ([]byte, error) { return of(v).UTC().AppendFormat(dst, layout), nil }
}

func uuids(dst []byte, v *parquet.Value) ([]byte, error) {
	b := v.ByteArray()
	if len(b) != 16 {
		return nil, errors.New("a UUID must have 16 bytes")
	}
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
}
