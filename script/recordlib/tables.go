package recordlib

import (
	"encoding/binary"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
	"github.com/zeebo/xxh3"

	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/script/values"
)

// The first byte of an Opaque value says which form it has. The flat forms
// hold only scalars, each in at most 255 bytes after its length.
const (
	formGeneral    = iota // as package values encodes it
	formFlatList          // the items
	formFlatRecord        // two bytes for the size of the names, the names, the values

	maxFlatItem  = 255
	maxFlatNames = 64
)

// appendOpaque appends the payload of an Opaque value.
func appendOpaque(L *lua.LState, dst []byte, value lua.LValue) []byte {
	if t, ok := value.(*lua.LTable); ok {
		if metatable := t.Metatable; isRow(t) { // its list of columns would be stored with every row
			t.Metatable = lua.LNil
			defer func() { t.Metatable = metatable }()
		}
		if flat := appendFlat(L, dst, t); flat != nil {
			return flat
		}
	}
	dst, err := values.AppendPlain(L, append(dst, formGeneral), value)
	check(L, err)
	return dst
}

// appendFlat returns nil if t has no flat form.
func appendFlat(L *lua.LState, dst []byte, t *lua.LTable) []byte {
	if t.Metatable != lua.LNil {
		return nil
	}
	list := table.List(t)
	if len(list) == 0 {
		return appendFlatRecord(L, dst, t)
	}
	var cursor table.Cursor
	if index, key, _ := cursor.Next(t, lua.LNumber(len(list))); index > 0 || key != lua.LNil {
		return nil
	}
	return appendFlatItems(L, append(dst, formFlatList), list)
}

func appendFlatRecord(L *lua.LState, dst []byte, t *lua.LTable) []byte {
	var cursor table.Cursor
	fields := make([]lua.LValue, 0, 16)
	dst = append(dst, formFlatRecord, 0, 0)
	start := len(dst)
	for _, key, value := cursor.Next(t, lua.LNil); key != lua.LNil; _, key, value = cursor.Next(t, key) {
		name, ok := key.(lua.LString)
		if !ok || len(name) > maxFlatItem || len(fields) == maxFlatNames {
			return nil
		}
		dst, fields = append(append(dst, byte(len(name))), name...), append(fields, value)
	}
	binary.LittleEndian.PutUint16(dst[start-2:], uint16(len(dst)-start))
	return appendFlatItems(L, dst, fields)
}

func appendFlatItems(L *lua.LState, dst []byte, items []lua.LValue) []byte {
	for _, item := range items {
		switch item := item.(type) {
		case lua.LNumber, lua.LBool, *lua.LNilType:
		case lua.LString:
			if len(item) >= maxFlatItem {
				return nil
			}
		default:
			return nil
		}
		start := len(dst)
		dst = AppendValue(L, append(dst, 0), item)
		dst[start] = byte(len(dst) - start - 1)
	}
	return dst
}

func cutItem(b []byte) (item, rest []byte) { return b[1 : 1+int(b[0])], b[1+int(b[0]):] }

func decodeFlatItems(L *lua.LState, dst []lua.LValue, b []byte) []lua.LValue {
	for len(b) > 0 {
		var item []byte
		item, b = cutItem(b)
		dst = append(dst, Decode(L, item))
	}
	return dst
}

// decodeOpaque is the inverse of appendOpaque.
func decodeOpaque(L *lua.LState, payload []byte) lua.LValue {
	switch form, b := payload[0], payload[1:]; form {
	case formFlatList:
		return table.FromList(decodeFlatItems(L, make([]lua.LValue, 0, 4), b))
	case formFlatRecord:
		end := 2 + int(binary.LittleEndian.Uint16(b))
		return shapeOf(b[2:end]).New(decodeFlatItems(L, make([]lua.LValue, 0, 16), b[end:]))
	default:
		value, err := values.ReadPlain(L, b)
		check(L, err)
		return value
	}
}

type knownShape struct {
	encodedNames string
	*table.Shape
}

// recentShapes holds shapes by the hash of their names. A job uses few.
var recentShapes [256]atomic.Pointer[knownShape]

func shapeOf(encodedNames []byte) *table.Shape {
	place := &recentShapes[byte(xxh3.Hash(encodedNames))]
	if known := place.Load(); known != nil && known.encodedNames == string(encodedNames) {
		return known.Shape
	}
	var names []string
	for rest := encodedNames; len(rest) > 0; {
		var name []byte
		name, rest = cutItem(rest)
		names = append(names, string(name))
	}
	known := &knownShape{string(encodedNames), table.NewShape(names)}
	place.Store(known)
	return known.Shape
}
