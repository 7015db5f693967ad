package values

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/store/blob"
)

// Origins returns the Data with the number that Inputs gave it, or nil.
type Origins func(index int) *data.Origin

var errMalformed = errors.New("a value is malformed")

// decoder gives zeros and nils once it has failed, so callers check once at the end.
type decoder struct {
	*Codec
	rest    []byte
	err     error
	origins Origins
	seen    []any
	codes   []code
	env     *lua.LTable // of the functions
	depth   int
	reach   reach
	ahead   []*builtTable
}

type code struct {
	chunk *lua51.Chunk
	proto *lua.FunctionProto
}

func (c *Codec) newDecoder(encoded []byte, shared []*wire.Shared[[]byte], origins Origins) *decoder {
	d := &c.decoder
	*d = decoder{Codec: c, rest: encoded, origins: origins, seen: d.seen[:0]}
	d.links(shared)
	return d
}

// Read is the inverse of Append. Functions get globals of their own, in front of the state's.
func (c *Codec) Read(encoded []byte, origins Origins) (lua.LValue, error) {
	d := c.newDecoder(encoded, nil, origins)
	value := d.value()
	return value, d.finish()
}

// DecodeCall is the inverse of EncodeCall. It sets the state's globals.
func (c *Codec) DecodeCall(call *wire.Function, origins Origins) (fn lua.LValue, args []lua.LValue, err error) {
	d := c.newDecoder(call.Call, call.Shared, origins)
	d.env = c.L.G.Global
	fn, args = d.value(), make([]lua.LValue, d.count())
	for i := range args {
		args[i] = d.value()
	}
	return fn, args, d.finish()
}

func (d *decoder) finish() error {
	if clear(d.seen); len(d.rest) > 0 {
		d.fail(errMalformed)
	}
	return d.err
}

func (d *decoder) fail(err error) {
	if d.rest = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.fail(errMalformed)
		return make([]byte, 16)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uint() int {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > math.MaxInt {
		d.fail(errMalformed)
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

// count reads a number of things that each take a byte at least.
func (d *decoder) count() int {
	n := d.uint()
	if n > len(d.rest) {
		d.fail(errMalformed)
		return 0
	}
	return n
}

func (d *decoder) text() string { return string(d.take(d.count())) }

func at[T any](d *decoder, list []T) (item T) {
	if i := d.uint(); i < len(list) {
		return list[i]
	}
	d.fail(errMalformed)
	return item
}

// links reads where the functions' sources are, and puts the body together.
func (d *decoder) links(shared []*wire.Shared[[]byte]) {
	type span struct {
		offset  int
		content *wire.Shared[[]byte]
	}
	var chunks []*lua51.Chunk
	var spans []span
	for kind := d.take(1)[0]; kind != linkEnd && d.err == nil; kind = d.take(1)[0] {
		switch kind {
		case linkSharedChunk:
			if source := at(d, shared); source != nil {
				chunks = append(chunks, d.chunk(source.ID, source.Value))
			}
		case linkInlineChunk:
			source := d.take(d.count())
			chunks = append(chunks, d.chunk(blob.Sum(source), source))
		case linkFunction:
			if chunk := at(d, chunks); chunk != nil {
				d.codes = append(d.codes, code{chunk, at(d, chunk.Protos)})
			}
		case linkSpan:
			spans = append(spans, span{d.uint(), at(d, shared)})
		default:
			d.fail(errMalformed)
		}
	}
	last := d.built
	if shared != nil { // it is a call
		d.built = nil
	}
	if len(spans) == 0 || d.err != nil {
		return
	}
	size := len(d.rest)
	for _, span := range spans {
		size += len(span.content.Value)
	}
	body := make([]byte, 0, size)
	for _, span := range spans {
		body = append(body, d.take(max(span.offset-len(body), 0))...)
		d.expect(span.content.ID, len(span.content.Value), size-len(body), last)
		body = append(body, span.content.Value...)
	}
	d.rest = append(body, d.rest...)
}

func (d *decoder) chunk(id blob.Hash, content []byte) *lua51.Chunk {
	if chunk := d.compiled.entries[id]; chunk != nil {
		return chunk
	}
	source := decoder{rest: content}
	name := source.text()
	chunk, err := lua51.Compile(string(source.rest), name)
	if err = errors.Join(err, source.err); err != nil {
		d.fail(err)
		return nil
	}
	d.compiled.put(id, chunk, 8*len(content))
	return chunk
}

func (d *decoder) value() lua.LValue {
	switch tag := d.take(1)[0]; tag {
	case tagNil:
		return lua.LNil
	case tagFalse, tagTrue:
		return lua.LBool(tag == tagTrue)
	case tagInteger:
		n := d.uint()
		return lua51.Number(d.L, float64(n>>1^-(n&1)))
	case tagFloat:
		return lua51.Number(d.L, math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))))
	case tagString:
		return lua.LString(d.text())
	case tagSeen:
		if n := d.uint(); n < len(d.seen) {
			if value, ok := d.seen[n].(lua.LValue); ok {
				d.reach = min(d.reach, reach(n))
				return value
			}
		}
	default:
		if d.depth++; d.depth <= deepest {
			defer func() { d.depth-- }()
			return d.object(tag)
		}
	}
	d.fail(errMalformed)
	return lua.LNil
}

func (d *decoder) object(tag byte) lua.LValue {
	if tag == tagTable {
		return d.reusableTable()
	}
	switch d.reach = beyondTables; tag {
	case tagFunction:
		return d.function()
	case tagBuiltin:
		return d.builtin()
	case tagData:
		value := data.Value(d.L, d.data())
		d.seen = append(d.seen, value)
		return value
	}
	d.fail(errMalformed)
	return lua.LNil
}

func (d *decoder) table() lua.LValue {
	items, pairs := d.count(), d.count()
	table := d.L.CreateTable(items, pairs)
	d.seen = append(d.seen, table)
	for i := 1; i <= items && d.err == nil; i++ {
		table.RawSetInt(i, d.value())
	}
	d.pairs(table, pairs)
	if metatable, ok := d.value().(*lua.LTable); ok {
		table.Metatable = metatable
	}
	return table
}

func (d *decoder) pairs(table *lua.LTable, n int) {
	for ; n > 0 && d.err == nil; n-- {
		key, value := d.value(), d.value()
		if number, ok := key.(lua.LNumber); key == lua.LNil || ok && math.IsNaN(float64(number)) {
			d.fail(errMalformed)
		} else {
			lua51.Set(table, key, value)
		}
	}
}

func (d *decoder) builtin() lua.LValue {
	name := d.text()
	value := d.modules.Resolve(name)
	if value == nil {
		value = unavailable(d.L, name)
	}
	d.seen = append(d.seen, value)
	table, ok := value.(*lua.LTable)
	if !ok {
		table = d.L.CreateTable(0, 0)
	}
	d.pairs(table, d.count())
	return value
}

// unavailable stands for a builtin that only the other side has. A module may
// well mention one that the task never calls.
func unavailable(L *lua.LState, name string) *lua.LFunction {
	return L.NewFunction(func(L *lua.LState) int {
		L.RaiseError("%s is not available here: it belongs to the controller, and a task cannot send or name files", name)
		return 0
	})
}

func (d *decoder) data() *data.Data {
	result := &data.Data{Name: d.text(), View: wire.View{Member: d.text(), Part: d.uint(), Ranged: d.uint() != 0}}
	if result.View.Ranged {
		result.View.Offset, result.View.Length = int64(d.uint()), int64(d.uint())
	}
	switch kind := d.take(1)[0]; kind {
	case originInput:
		if index := d.uint(); d.origins != nil && d.err == nil {
			result.Origin = d.origins(index)
		}
	case originText:
		result.Origin = &data.Origin{Text: lua.LVAsString(d.value())}
	case originBundle, originDirectory:
		result.Origin = &data.Origin{Kind: wire.Bundle}
		for n := d.count(); n > 0 && d.err == nil; n-- {
			if kind == originDirectory {
				result.Origin.Names = append(result.Origin.Names, d.text())
			}
			result.Origin.Members = append(result.Origin.Members, d.data())
		}
		if kind == originDirectory {
			result.Origin.Kind = wire.Directory
		}
	}
	if result.Origin == nil || slices.ContainsFunc(result.Origin.Names, func(name string) bool { return !wire.SafeName(name) }) {
		d.fail(errMalformed)
	}
	return result
}
