package values

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

// Inputs numbers the Data that travel by reference. It returns false for others.
type Inputs func(*data.Origin) (index int, ok bool)

type encoder struct {
	*Codec
	body, links []byte
	inputs      Inputs
	seen        map[any]int // tables, functions, Data and upvalues, numbered as they come
	numbered    int         // those in seen, and in reused
	needed      map[need]bool
	fields      []modules.Field // a stack of the tables being written
	path        []lua.LValue    // the tables and functions being written, outermost first

	call   bool // for a task: sources and large values are shared, and writes are refused
	root   *lua.LFunction
	chunks []*lua51.Chunk
	shared []*wire.Shared[[]byte]
	spans  [][2]int

	reach         reach
	large, reused []*sentTable
}

func (c *Codec) newEncoder(inputs Inputs) *encoder {
	e := &c.encoder
	const small = 64
	*e = encoder{Codec: c, inputs: inputs, body: e.body[:0], links: e.links[:0], fields: e.fields[:0], path: e.path[:0], seen: e.seen, needed: e.needed, chunks: e.chunks[:0]}
	if e.seen == nil || len(e.seen) > small {
		e.seen = map[any]int{}
	}
	if e.needed == nil {
		e.needed = map[need]bool{}
	}
	clear(e.seen)
	clear(e.needed)
	return e
}

// Append appends the encoding of a value that needs nothing beside it.
func (c *Codec) Append(dst []byte, value lua.LValue, inputs Inputs) ([]byte, error) {
	e := c.newEncoder(inputs)
	if err := e.value(value); err != nil {
		return dst, within(err, "the value", true)
	}
	return append(append(append(dst, e.links...), linkEnd), e.body...), nil
}

func (e *encoder) uint(n int) { e.body = binary.AppendUvarint(e.body, uint64(n)) }

func (e *encoder) text(s string) {
	e.uint(len(s))
	e.body = append(e.body, s...)
}

var errTooLarge = fmt.Errorf("the values are larger than %d MiB; pass large content as a Data", Limit>>20)

func (e *encoder) value(value lua.LValue) error {
	if len(e.body) > Limit {
		return errTooLarge
	}
	switch v := value.(type) {
	case *lua.LNilType:
		e.body = append(e.body, tagNil)
	case lua.LBool:
		if e.body = append(e.body, tagFalse); v {
			e.body[len(e.body)-1] = tagTrue
		}
	case lua.LNumber:
		e.number(float64(v))
	case lua.LString:
		if len(e.body)+len(v) > Limit {
			return errTooLarge
		}
		e.body = append(e.body, tagString)
		e.text(string(v))
	default:
		return e.object(value)
	}
	return nil
}

func (e *encoder) number(f float64) {
	if n := int32(f); math.Float64bits(float64(n)) == math.Float64bits(f) {
		e.body = binary.AppendVarint(append(e.body, tagInteger), int64(n))
	} else {
		e.body = binary.LittleEndian.AppendUint64(append(e.body, tagFloat), math.Float64bits(f))
	}
}

// numberOf gives an object the next number, unless it has one.
func (e *encoder) numberOf(object any) (n int, seen bool) {
	n, seen = e.seen[object]
	for i := 0; !seen && i < len(e.reused); i++ {
		n, seen = e.reused[i].numbers[object]
	}
	if !seen {
		n, e.seen[object] = e.numbered, e.numbered
		e.numbered++
	}
	return n, seen
}

func (e *encoder) object(value lua.LValue) error {
	n, seen := e.numberOf(value)
	if seen {
		e.body, e.reach = append(e.body, tagSeen), min(e.reach, reach(n))
		e.uint(n)
		return nil
	}
	if e.path = append(e.path, value); len(e.path) > deepest {
		return fmt.Errorf("tables are nested more than %d deep", deepest)
	}
	defer func() { e.path = e.path[:len(e.path)-1] }()
	name, isBuiltin := e.modules.NameOf(value)
	if table, ok := value.(*lua.LTable); ok && !isBuiltin && e.call {
		return e.reusableTable(table, n)
	}
	if e.reach = beyondTables; isBuiltin {
		return e.builtin(name, value)
	}
	switch v := value.(type) {
	case *lua.LTable:
		return e.table(v)
	case *lua.LFunction:
		if !v.IsG {
			return e.function(v)
		}
		return &Error{Reason: "an iterator or method written in Go cannot be sent; make it inside the task"}
	case *lua.LState:
		return &Error{Reason: "a coroutine cannot be sent"}
	}
	if d, ok := data.From(value); ok {
		e.body = append(e.body, tagData)
		return e.data(d)
	}
	return &Error{Reason: "an open file, handle, reply, actor or other userdata cannot be sent"}
}

func (e *encoder) builtin(name string, value lua.LValue) error {
	e.body = append(e.body, tagBuiltin)
	e.text(name)
	var changes []modules.Field
	if table, ok := value.(*lua.LTable); ok {
		changes = e.modules.Changes(table)
	}
	e.uint(len(changes))
	return within(e.pairs(changes), name, true)
}

func (e *encoder) table(table *lua.LTable) error {
	items, last := 0, lua.LNil
	for table.RawGetInt(items+1) != lua.LNil {
		items++
	}
	if items > 0 {
		last = lua.LNumber(items)
	}
	base := len(e.fields)
	for key, value := lua51.Next(table, last); key != lua.LNil; key, value = lua51.Next(table, key) {
		e.fields = append(e.fields, modules.Field{Key: key, Value: value})
	}
	e.body = append(e.body, tagTable)
	e.uint(items)
	e.uint(len(e.fields) - base)
	for i := 1; i <= items; i++ {
		if err := e.value(table.RawGetInt(i)); err != nil {
			return within(err, fmt.Sprintf("[%d]", i), false)
		}
	}
	if err := e.pairs(e.fields[base:]); err != nil {
		return err
	}
	clear(e.fields[base:])
	e.fields = e.fields[:base]
	if table.Metatable == nil {
		return e.value(lua.LNil)
	}
	return within(e.value(table.Metatable), " (its metatable)", false)
}

func (e *encoder) pairs(fields []modules.Field) error {
	for _, field := range fields {
		err := e.value(field.Key)
		if err == nil {
			err = e.value(field.Value)
		}
		if name, ok := field.Key.(lua.LString); err != nil && ok {
			return within(err, "."+string(name), false)
		} else if err != nil {
			return within(err, "["+field.Key.String()+"]", false)
		}
	}
	return nil
}

func (e *encoder) data(d *data.Data) error {
	e.text(d.Name)
	e.text(d.View.Member)
	e.uint(d.View.Part)
	if e.uint(boolToInt(d.View.Ranged)); d.View.Ranged {
		e.uint(int(d.View.Offset))
		e.uint(int(d.View.Length))
	}
	origin := d.Origin
	if e.inputs != nil {
		if index, ok := e.inputs(origin); ok {
			e.body = append(e.body, originInput)
			e.uint(index)
			return nil
		}
	}
	switch {
	case origin.Place != nil:
		return &Error{Reason: "a file or a task's output cannot be stored here; store its name or its content"}
	case origin.Kind == wire.Inline:
		e.body = append(e.body, originText)
		return e.value(lua.LString(origin.Text))
	case origin.Kind == wire.Directory:
		e.body = append(e.body, originDirectory)
	default:
		e.body = append(e.body, originBundle)
	}
	e.uint(len(origin.Members))
	var err error
	for i, member := range origin.Members {
		if origin.Kind == wire.Directory {
			e.text(origin.Names[i])
		}
		err = errors.Join(err, e.data(member))
	}
	return err
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
