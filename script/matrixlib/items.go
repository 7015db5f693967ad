package matrixlib

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/measures"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/spelling"
)

func measureNamed(L *lua.LState, name lua.LString) *measures.Measure {
	var names []string
	for i, measure := range measures.All {
		if names = append(names, measure.Name); measure.Name == string(name) {
			return &measures.All[i]
		}
	}
	recordlib.Check(L, fmt.Errorf("there is no measure %q%s", string(name), spelling.Hint(string(name), names)))
	return nil
}

// A gauge checks that a measure can compare all the items that it is shown.
type gauge struct {
	*measures.Measure
	width int
	first string // how messages name the first item
}

func (g *gauge) check(item *measures.Item, name func() string) error {
	width, err := g.Width(item)
	switch {
	case err != nil:
		return err
	case g.first == "":
		g.width, g.first = width, name()
	case width != g.width:
		return fmt.Errorf("%s needs items of one length, but this has %d %s and %s has %d", g.Name, width, g.Unit, g.first, g.width)
	}
	return nil
}

// writeItems numbers the lines that are not blank.
func writeItems(L *lua.LState) int {
	in := recordlib.OpenInput(L, L.Get(1), L.Get(2))
	var g gauge
	if name, ok := L.Get(3).(lua.LString); ok {
		g.Measure = measureNamed(L, name)
	}
	sink, finish := recordlib.Output(L, "items", nil)
	var key, scratch []byte
	count := 0
	for _, piece := range in.Pieces {
		lines, err := formats.OpenLines(piece, in.Options)
		recordlib.Check(L, err)
		for line, ok := lines.Next(); ok; line, ok = lines.Next() {
			if len(bytes.Trim(line, " \t")) == 0 {
				continue
			}
			if err := checkLine(&g, lines, line); err != nil {
				recordlib.Check(L, lines.Fail(lines.At("", err)))
			}
			count++
			key = records.AppendNumber(key[:0], float64(count))
			recordlib.Check(L, sink.Add(key, records.EncodeString(&scratch, line)))
		}
		recordlib.Check(L, lines.Err())
	}
	finish()
	L.Push(lua.LNumber(count))
	return 1
}

func checkLine(g *gauge, lines *formats.Lines, line []byte) error {
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return errors.New(`this holds NUL bytes; if it is UTF-16, set encoding = "utf-16le"`)
	case bytes.IndexByte(line, '\r') >= 0:
		return errors.New("this holds a CR; lines must end in LF or CRLF")
	case g.Measure == nil:
		return nil
	}
	if err := g.check(&measures.Item{Text: string(line)}, func() string { return lines.At("", nil).Place() }); err != nil {
		return fmt.Errorf("%w; if the file has a header, set skip", err)
	}
	return nil
}

// bands cuts a list, or what matrix.items wrote, into runs of items.
func bands(L *lua.LState) int {
	o := recordlib.OptionsOf(L, L.CheckTable(1), "items", "count")
	set, count, size := o.Get("items"), o.Whole("count", 0, math.MaxInt32), L.CheckInt(2)
	if size < 1 {
		L.ArgError(2, "a size of at least 1 expected")
	}
	all := L.CreateTable(0, 0)
	for first := 1; first <= count; first += size {
		items, length := set, min(size, count-first+1)
		if list, ok := set.(*lua.LTable); ok {
			run := L.CreateTable(length, 0)
			for i := range length {
				run.RawSetInt(i+1, list.RawGetInt(first+i))
			}
			items = run
		}
		all.Append(modules.NewTable(L, []modules.Field{
			{Key: lua.LString("items"), Value: items},
			{Key: lua.LString("first"), Value: lua.LNumber(first)},
			{Key: lua.LString("count"), Value: lua.LNumber(length)},
		}))
	}
	L.Push(all)
	return 1
}

// A band is a run of the items of one set.
type band struct {
	set   string // "a" or "b"
	first int
	items []lua.LValue
}

func bandOf(L *lua.LState, set string, given lua.LValue) band {
	o := recordlib.OptionsOf(L, given, "items", "first", "count")
	b := band{set: set, first: max(o.Whole("first", 1, math.MaxInt32), 1)}
	if d, ok := data.From(o.Get("items")); ok {
		between(L, d, b.first, b.first+o.Whole("count", 1, math.MaxInt32)-1, func(_ int, value []byte) {
			b.items = append(b.items, recordlib.Decode(L, value))
		})
	} else {
		b.items = o.List("items")
	}
	if len(b.items) == 0 {
		L.RaiseError("a band needs at least one item")
	}
	return b
}

func (b band) name(i int) string {
	if d, ok := data.From(b.items[i]); ok {
		return d.Name
	}
	return fmt.Sprintf("item %d of %s", b.first+i, b.set)
}

// measured returns the items as a measure takes them.
func (b band) measured(L *lua.LState, g *gauge) []measures.Item {
	items := make([]measures.Item, len(b.items))
	for i, value := range b.items {
		err := fillItem(L, &items[i], value)
		if err == nil {
			err = g.check(&items[i], func() string { return b.name(i) })
		}
		if err != nil {
			L.RaiseError("%s: %s", b.name(i), err)
		}
	}
	return items
}

func fillItem(L *lua.LState, item *measures.Item, value lua.LValue) error {
	d, isData := data.From(value)
	list, isTable := value.(*lua.LTable)
	switch {
	case isData:
		item.IsBytes = true
		for _, section := range data.Sections(L, d) {
			text, err := formats.ReadAll(section, "")
			recordlib.Check(L, err)
			item.Text += text
		}
	case isTable && len(modules.Fields(list)) == lua51.Len(list):
		item.IsList = true
		for i := range lua51.Len(list) {
			item.Tokens = append(item.Tokens, string(recordlib.AppendKey(L, nil, list.RawGetInt(i+1))))
		}
	case lua.LVCanConvToString(value):
		item.Text = lua51.ToString(L, value)
	default:
		return errors.New("a measure takes a string, a list or a Data, not " + recordlib.Describe(value))
	}
	return nil
}
