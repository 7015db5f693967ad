// Package matrixlib is the Lua module "matrix": it compares every item of one
// list with every item of another, and joins such blocks into rows.
//
// It keeps nothing between calls, and holds no more than one block in memory.
package matrixlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/matrix"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
)

const mergeMemory = 32 << 20

// Open returns the module's table.
func Open(L *lua.LState) *lua.LTable {
	function := func(name string, fn lua.LGFunction) modules.Field {
		return modules.Field{Key: lua.LString(name), Value: L.NewFunction(fn)}
	}
	return modules.NewTable(L, []modules.Field{
		function("items", writeItems), function("bands", bands), function("compare", compare),
		function("prepare", prepare), function("time", timeCell), function("join", join), function("open", open),
	})
}

// selectionOf reads the table that says which cells to keep. It returns nil for all of them.
func selectionOf(L *lua.LState, keep lua.LValue) *matrix.Selection {
	o := recordlib.OptionsOf(L, keep, "min", "max", "top", "best", "diagonal")
	if !o.Has("min") && !o.Has("max") && !o.Has("top") {
		if o.Get("diagonal") == lua.LFalse {
			L.RaiseError("diagonal = false goes with min, max or top: a full matrix has every cell")
		}
		return nil
	}
	limit := func(name string, unlimited float64) float64 {
		n, ok := o.Get(name).(lua.LNumber)
		if !o.Has(name) {
			return unlimited
		} else if !ok || math.IsNaN(float64(n)) {
			o.Refuse(name, "a number")
		}
		return float64(n)
	}
	return &matrix.Selection{
		Min: limit("min", math.Inf(-1)), Max: limit("max", math.Inf(1)), Top: o.Whole("top", 1, math.MaxInt32),
		Lowest: o.Choice("best", "highest", "lowest") == "lowest", NoDiagonal: o.Has("diagonal") && !o.Flag("diagonal"),
	}
}

func openSorted(L *lua.LState, d *data.Data) records.Source {
	source, err := records.OpenSorted(data.Sections(L, d), mergeMemory)
	if recordlib.Check(L, err); source == nil {
		L.RaiseError("%s was not written with sort = true", d.Name)
	}
	return source
}

// valuesOnly writes a full row as its cells alone.
type valuesOnly struct{ records.Sink }

func (s valuesOnly) Add(_, value []byte) error { return s.Sink.Add(value, nil) }

func join(L *lua.LState) int {
	o := recordlib.OptionsOf(L, L.CheckTable(1), "blocks", "keep", "text")
	source, selection := openSorted(L, o.Data("blocks")), selectionOf(L, o.Get("keep"))
	sink, finishRows := recordlib.Output(L, "rows", nil)
	text, finishText := recordlib.Output(L, "text", map[string]lua.LValue{"format": lua.LString("text")})
	if selection == nil {
		text = valuesOnly{text}
	}
	if o.Flag("text") {
		sink = records.Tee{sink, text}
	}
	recordlib.Check(L, matrix.Join(source, selection, sink))
	finishRows()
	finishText()
	return 0
}

// between calls visit with each value whose key is a number from first to last.
func between(L *lua.LState, d *data.Data, first, last int, visit func(key int, value []byte)) {
	for _, section := range data.Sections(L, d) {
		source, err := records.Open(section)
		recordlib.Check(L, err)
		for key, value, ok := source.Next(); ok; key, value, ok = source.Next() {
			if records.KindOf(key) != records.Number {
				recordlib.Check(L, matrix.ErrNotBlock)
			} else if n := int(records.NumberOf(key)); n > last {
				return
			} else if n >= first {
				visit(n, value)
			}
		}
		recordlib.Check(L, source.Err())
	}
}
