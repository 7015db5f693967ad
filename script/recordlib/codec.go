package recordlib

import (
	"fmt"
	"math"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/lua51"
)

const maxKeyDepth = 8

// view returns the bytes of s, which must not be changed.
func view(s lua.LString) []byte { return unsafe.Slice(unsafe.StringData(string(s)), len(s)) }

// AppendKey appends the encoding of a key, and raises an error for a value that cannot be one.
func AppendKey(L *lua.LState, dst []byte, key lua.LValue) []byte { return appendKey(L, dst, key, 0) }

func appendKey(L *lua.LState, dst []byte, key lua.LValue, depth int) []byte {
	switch key := key.(type) {
	case lua.LString, lua.LBool:
		return AppendValue(L, dst, key)
	case lua.LNumber:
		if !math.IsNaN(float64(key)) {
			return records.AppendNumber(dst, float64(key))
		}
	case *lua.LTable:
		if n := lua51.Len(key); n > 0 && depth < maxKeyDepth && isList(key) {
			dst = append(dst, byte(records.Tuple))
			var field [64]byte
			for i := 1; i <= n; i++ {
				dst = records.AppendField(dst, appendKey(L, field[:0], key.RawGetInt(i), depth+1))
			}
			return dst
		}
	}
	fail(L, "a key must be a string, a number, a boolean or a non-empty list of those, not %s", describe(key))
	return nil
}

// AppendValue appends the encoding of a value.
func AppendValue(L *lua.LState, dst []byte, value lua.LValue) []byte {
	switch value := value.(type) {
	case lua.LString:
		return records.AppendString(dst, string(value))
	case lua.LNumber:
		return records.AppendNumber(dst, float64(value))
	case lua.LBool:
		return records.AppendBoolean(dst, bool(value))
	case *lua.LNilType:
		return dst
	default:
		return appendOpaque(L, append(dst, byte(records.Opaque)), value)
	}
}

// Decode returns an encoded key or value as a Lua value.
func Decode(L *lua.LState, v []byte) lua.LValue {
	switch records.KindOf(v) {
	case records.String:
		return lua51.String(L, string(records.StringOf(v)))
	case records.Number:
		return lua51.Number(L, records.NumberOf(v))
	case records.Boolean:
		return lua.LBool(records.BooleanOf(v))
	case records.Ranked:
		return Decode(L, records.Unranked(v))
	case records.Tuple:
		tuple := L.CreateTable(2, 0)
		for i, rest := 1, v[1:]; len(rest) > 0; i++ {
			var field []byte
			field, rest = records.CutField(rest)
			tuple.RawSetInt(i, Decode(L, field))
		}
		return tuple
	case records.Opaque:
		return decodeOpaque(L, v[1:])
	default:
		return lua.LNil
	}
}

// text writes tables as JSON.
func (m *module) text() records.Text {
	return records.Text{Opaque: func(dst, payload []byte) ([]byte, error) {
		return jsonlib.Append(m.L, dst, decodeOpaque(m.L, payload))
	}}
}

// describe shows a value in an error message.
func describe(v lua.LValue) string {
	switch v := v.(type) {
	case lua.LString:
		return fmt.Sprintf("%.60q", string(v))
	case lua.LNumber:
		return string(records.AppendNumberText(nil, float64(v)))
	case lua.LBool, *lua.LNilType:
		return v.String()
	case *lua.LTable:
		return "this table"
	default:
		return "a " + v.Type().String()
	}
}
