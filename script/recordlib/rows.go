package recordlib

import (
	"bytes"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/jsonlib"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/store/files"
)

func plainLines(lines *formats.Lines) decoder {
	return func(L *lua.LState) lua.LValue {
		line, ok := lines.Next()
		if !ok {
			return nil
		}
		return lua51.String(L, string(line))
	}
}

func fieldLists(lines *formats.Lines) decoder {
	var fields [][]byte
	return func(L *lua.LState) lua.LValue {
		var ok bool
		if fields, ok = lines.NextFields(fields); !ok {
			return nil
		}
		return listOf(L, fields, func(field []byte) lua.LValue { return lua51.String(L, string(field)) })
	}
}

func wholeFile(section files.Section, encoding string) decoder {
	done := false
	return func(L *lua.LState) lua.LValue {
		if done {
			return nil
		}
		done = true
		content, err := formats.ReadAll(section, encoding)
		check(L, err)
		return lua.LString(content)
	}
}

func (c *cursor) openJSON(piece formats.Piece) error {
	objects, err := formats.OpenJSONLines(piece, c.Options, c.Columns)
	if c.lines = objects.Lines; c.Columns != nil {
		c.decode = jsonMembers(objects, c.Columns)
		return err
	}
	c.decode = func(L *lua.LState) lua.LValue {
		for line, ok := objects.NextJSON(); ok; line, ok = objects.NextJSON() {
			value, err := jsonlib.Decode(L, line)
			if err == nil {
				return value
			}
			check(L, objects.Bad("", err))
		}
		return nil
	}
	return err
}

func jsonMembers(objects *formats.JSONLines, names []string) decoder {
	return func(L *lua.LState) lua.LValue {
	rows:
		for objects.Next() {
			row := L.CreateTable(0, len(names))
			for i, name := range names {
				value, err := jsonMember(L, objects, i)
				if err != nil {
					check(L, objects.Bad(objects.Label(i), err))
					continue rows
				}
				row.RawSetString(name, value)
			}
			return row
		}
		return nil
	}
}

func jsonMember(L *lua.LState, objects *formats.JSONLines, i int) (lua.LValue, error) {
	switch kind, text := objects.Field(i); kind {
	case records.Nil:
		return lua.LNil, nil
	case records.String:
		return lua51.String(L, string(text)), nil
	default:
		return jsonlib.Decode(L, text)
	}
}

// columnsField is where the metatable of rows lists their columns.
const columnsField = "__columns"

// A column is one field that rows get.
type column struct {
	index  int
	number bool
}

// csvRows makes tables of the rows of a piece.
type csvRows struct {
	*formats.CSV
	columns   []column
	shape     *table.Shape
	metatable *lua.LTable
	cells     []lua.LValue
	loan      *table.Loan // if the reader only looks up columns
}

func (c *cursor) openCSV(piece formats.Piece) error {
	csv, err := formats.OpenCSV(piece, c.Options)
	if err != nil {
		return err
	}
	c.lines = csv.Lines
	rows := &csvRows{CSV: csv}
	if c.NoHeader && c.Columns == nil {
		c.decode = func(L *lua.LState) lua.LValue { return rows.nextList(L, c.Numbers) }
		return nil
	}
	c.decode = rows.next
	if err = rows.choose(c.m, c.Reading); err == nil && c.onlyReads {
		rows.loan = rows.shape.Lend(c.read, rows.metatable)
	}
	return err
}

func (r *csvRows) choose(m *module, reading Reading) error {
	for _, name := range slices.Concat(reading.Numbers, reading.Columns) {
		if _, err := r.Column(name); err != nil {
			return r.Fail(err)
		}
	}
	var names []string
	for i, name := range r.Names {
		if name != "" && (reading.Columns == nil || slices.Contains(reading.Columns, name)) {
			r.columns = append(r.columns, column{i, slices.Contains(reading.Numbers, name)})
			names = append(names, name)
		}
	}
	r.shape, r.cells = table.NewShape(names), make([]lua.LValue, len(names))
	r.metatable = m.L.CreateTable(0, 2)
	r.metatable.RawSetString("__index", m.unknownColumn)
	r.metatable.RawSetString(columnsField, textList(m.L, names))
	return nil
}

func (r *csvRows) next(L *lua.LState) lua.LValue {
rows:
	for r.Next() {
		for i, column := range r.columns {
			if r.loan != nil && !column.number { // only a number can be bad
				continue
			}
			if r.cells[i] = r.cell(L, column.index, column.number); r.cells[i] == nil {
				continue rows
			}
		}
		if r.loan != nil {
			return r.loan.Fill(func(i int) lua.LValue {
				if r.columns[i].number {
					return r.cells[i]
				}
				return r.cell(L, r.columns[i].index, false)
			})
		}
		row := r.shape.New(r.cells)
		row.Metatable = r.metatable
		return row
	}
	return nil
}

// nextList returns a row as a list. Numbers names columns by their positions.
func (r *csvRows) nextList(L *lua.LState, numbers []string) lua.LValue {
rows:
	for r.Next() {
		row := L.CreateTable(r.Width(), 0)
		for i := range r.Width() {
			value := r.cell(L, i, numbers != nil && slices.Contains(numbers, strconv.Itoa(i+1)))
			if value == nil {
				continue rows
			}
			lua51.Set(row, lua51.Number(L, float64(i+1)), value)
		}
		return row
	}
	return nil
}

// cell returns nil if the row is bad and is skipped.
func (r *csvRows) cell(L *lua.LState, i int, number bool) lua.LValue {
	field := r.Field(i)
	if !number {
		return lua51.String(L, string(field))
	}
	if len(bytes.TrimSpace(field)) == 0 {
		return lua.LNil
	}
	n, err := records.ParseFinite(field)
	if err != nil {
		check(L, r.Bad(r.Label(i), err))
		return nil
	}
	return lua51.Number(L, n)
}

func isRow(t *lua.LTable) bool {
	metatable, ok := t.Metatable.(*lua.LTable)
	return ok && metatable.RawGetString(columnsField) != lua.LNil
}

// unknownColumn is reached for a field that a row lacks: an empty number, or a mistake.
func unknownColumn(L *lua.LState) int {
	metatable, ok := L.CheckTable(1).Metatable.(*lua.LTable)
	if !ok {
		return push(L, lua.LNil)
	}
	name, columns := lua51.ToString(L, L.Get(2)), options{L, metatable}.texts(columnsField)
	if !slices.Contains(columns, name) {
		check(L, formats.UnknownColumn(name, columns))
	}
	return push(L, lua.LNil)
}
