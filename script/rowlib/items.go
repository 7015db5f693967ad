package rowlib

import (
	"errors"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/specialise"
)

const maxMakers = 1024

// A maker makes the tables for rows of one shape.
type maker struct {
	*table.Shape
	metatable lua.LValue
	values    []lua.LValue
}

// item returns a row as a Lua value.
func (r *run) item(row *rows.Row) lua.LValue {
	if row.Form == rows.Plain {
		return recordlib.Decode(r.L, row.Cells[0])
	}
	if row.Form == rows.List {
		list := r.L.CreateTable(len(row.Cells), 0)
		for i, cell := range row.Cells {
			table.SetInt(list, i+1, recordlib.Decode(r.L, cell))
		}
		return list
	}
	m := r.makerOf(row.Shape)
	for i, cell := range row.Cells {
		m.values[i] = recordlib.Decode(r.L, cell)
	}
	made := m.New(m.values)
	made.Metatable = m.metatable
	return made
}

// itemsFor returns what makes the items for fn. That is whole, unless fn only reads columns by name.
func (r *run) itemsFor(fn lua.LValue, whole func(*rows.Row) lua.LValue) func(*rows.Row) lua.LValue {
	names, only := specialise.FieldsRead(r.L, fn)
	if !only {
		return whole
	}
	var shape *rows.Shape
	var loan *table.Loan
	return func(row *rows.Row) lua.LValue {
		if row.Form == rows.Plain || row.Form == rows.List {
			return whole(row)
		}
		if row.Shape != shape { // rows may take turns in their shapes, so lend only to the second in a row
			shape, loan = row.Shape, nil
			return whole(row)
		}
		if loan == nil {
			m := r.makerOf(shape)
			loan = m.Lend(names, m.metatable)
		}
		return loan.Fill(func(column int) lua.LValue { return recordlib.Decode(r.L, row.Cells[column]) })
	}
}

func (r *run) makerOf(shape *rows.Shape) *maker {
	m := r.makers[shape]
	if m == nil {
		if r.makers == nil || len(r.makers) == maxMakers {
			r.makers = map[*rows.Shape]*maker{}
		}
		m = &maker{table.NewShape(shape.Names), lua.LNil, make([]lua.LValue, len(shape.Names))}
		if r.makers[shape] = m; shape.Form == rows.Strict {
			m.metatable = recordlib.RowMetatable(r.L, shape.Names)
		}
	}
	return m
}

// An encoder makes rows of Lua values, and pushes them.
type encoder struct {
	rows.Builder
	r      *run
	shapes rows.Shapes
	next   rows.Push
	// The table that was made of the row `from` keeps that row's empty columns.
	made lua.LValue
	from *rows.Row
}

func (r *run) newEncoder(next rows.Push) *encoder { return &encoder{r: r, next: next} }

// itemOf is run.item for a row that may come back to the encoder.
func (e *encoder) itemOf(row *rows.Row) lua.LValue {
	e.made, e.from = e.r.item(row), row
	return e.made
}

func (e *encoder) push(value lua.LValue) error {
	if value == lua.LNil || jsonlib.IsNull(value) {
		return errors.New("an item cannot be nil")
	}
	if t, ok := value.(*lua.LTable); ok {
		if shape := e.addFields(t); shape != nil {
			return e.next(e.Row(shape))
		}
	}
	e.Reset()
	e.add("value", value)
	return e.next(e.Row(rows.Value))
}

func (e *encoder) add(name string, value lua.LValue) {
	if !jsonlib.IsNull(value) {
		e.Bytes = recordlib.AppendValue(e.r.L, e.Bytes, value)
	}
	e.End(name)
}

// addFields returns nil for a table that is neither a list nor has only names as keys.
func (e *encoder) addFields(t *lua.LTable) *rows.Shape {
	e.Reset()
	var known []string
	if lua.LValue(t) == e.made && e.from.Form != rows.Plain && e.from.Form != rows.List {
		known = e.from.Names
		for i, name := range known {
			if value := t.RawGetString(name); value != lua.LNil || len(e.from.Cells[i]) == 0 {
				e.add(name, value)
			}
		}
	}
	var cursor table.Cursor
	items := 0
	for index, key, value := cursor.Next(t, lua.LNil); index > 0 || key != lua.LNil; index, key, value = cursor.Next(t, key) {
		name, isName := key.(lua.LString)
		if index > 0 {
			key = lua51.Number(e.r.L, float64(index))
		}
		if n, ok := key.(lua.LNumber); ok {
			items = e.keepNulls(t, items, int(n)-1)
		}
		if !isName && key != lua.LNumber(items+1) {
			return nil
		} else if !isName {
			items++
		}
		if !isName || !slices.Contains(known, string(name)) {
			e.add(string(name), value)
		}
	}
	switch e.keepNulls(t, items, math.MaxInt) {
	case 0:
		return e.shapes.Of(rows.Loose, e.Names)
	case len(e.Names):
		return e.shapes.List(len(e.Names))
	default:
		return nil
	}
}

// keepNulls adds the empty cells that follow the first items of the list that t was made of,
// up to a length. It returns how many items there are then.
func (e *encoder) keepNulls(t *lua.LTable, items, length int) int {
	if lua.LValue(t) == e.made && e.from.Form == rows.List {
		for ; items < min(length, len(e.from.Cells)) && len(e.from.Cells[items]) == 0; items++ {
			e.End("")
		}
	}
	return items
}

// An emitter stands behind the emit of a user's function.
type emitter struct {
	*encoder
	fn    lua.LValue
	ready bool
	err   error // kept, since the function may catch what is raised
}

func (r *run) newEmitter(next rows.Push) *emitter {
	e := &emitter{encoder: r.newEncoder(next)}
	e.fn = r.L.NewFunction(e.emit)
	return e
}

var errLostItems = errors.New("items were lost: emit failed, and the error was caught")

func (e *emitter) emit(L *lua.LState) int {
	switch e.r.L = L; {
	case e.err == rows.ErrEnough:
		return 0
	case !e.ready:
		e.r.check(errors.New("emit works only while the function that was given it runs, and not after it has failed"))
	case L.GetTop() > 1:
		e.r.check(errors.New("emit takes one item; for several values emit a table"))
	}
	e.ready, e.err = false, errLostItems
	if e.err = e.push(L.Get(1)); e.err != rows.ErrEnough {
		e.r.check(e.err)
	}
	e.ready = true
	return 0
}

// call calls fn with args and emit.
func (e *emitter) call(fn lua.LValue, args ...lua.LValue) error {
	e.ready = true
	e.r.call(fn, append(args, e.fn)...)
	e.ready = false
	return e.err
}

// iterator returns a Lua iterator over rows, which works until stop is called.
func (r *run) iterator(next func() *rows.Row) (iterator lua.LValue, stop func()) {
	open := true
	return r.L.NewFunction(func(L *lua.LState) int {
		if r.L = L; !open {
			r.check(errors.New("the items can be read once, while the function runs; to use them again, put them in a list"))
		}
		row := next()
		if open = row != nil; open {
			L.Push(r.item(row))
		} else {
			L.Push(lua.LNil)
		}
		return 1
	}), func() { open = false }
}
