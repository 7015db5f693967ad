package matrixlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
)

const (
	cachedCells = 4 << 20 // about how many cells a view remembers
	costOfRow   = 32      // in cells
)

// A view reads cells from the bands that matrix.join wrote.
type view struct {
	bands                 []*data.Data
	rows, columns, height int
	sparse                bool
	printed               bool // the cells are a program's text
	perRead               int  // rows

	cache map[int]*lua.LTable
}

func open(L *lua.LState) int {
	o := recordlib.OptionsOf(L, L.CheckTable(2), "rows", "columns", "height", "keep", "compare")
	size := func(name string) int { return max(o.Whole(name, 1, math.MaxInt32), 1) }
	v := &view{bands: recordlib.Inputs(L, L.Get(1)), rows: size("rows"), columns: size("columns"), height: size("height")}
	if len(v.bands) != (v.rows+v.height-1)/v.height {
		L.ArgError(1, "one Data for each band of rows expected")
	}
	selection, width := selectionOf(L, o.Get("keep")), v.columns
	if v.sparse = selection != nil; v.sparse && selection.Top > 0 {
		width = min(width, 8*selection.Top)
	}
	v.printed, v.perRead = o.Get("compare").Type() == lua.LTTable, cachedCells/8/(width+costOfRow)+1
	L.Push(modules.NewTable(L, []modules.Field{
		{Key: lua.LString("data"), Value: data.Value(L, data.Bundle(L, v.bands))},
		{Key: lua.LString("rows"), Value: lua.LNumber(v.rows)},
		{Key: lua.LString("columns"), Value: lua.LNumber(v.columns)},
		{Key: lua.LString("get"), Value: L.NewFunction(v.get)},
		{Key: lua.LString("row"), Value: L.NewFunction(v.copyRow)},
	}))
	return 1
}

func checkIndex(L *lua.LState, n int, what string, count int) int {
	if L.Get(1).Type() != lua.LTTable {
		L.RaiseError("call it with a colon, as in m:get(i, j)")
	}
	i := lua51.CheckNumber(L, n)
	if i < 1 || i > float64(count) || i != math.Trunc(i) {
		L.RaiseError("there is no %s %s; they go from 1 to %d", what, recordlib.Describe(lua.LNumber(i)), count)
	}
	return int(i)
}

func (v *view) get(L *lua.LState) int {
	i, j := checkIndex(L, 2, "row", v.rows), checkIndex(L, 3, "column", v.columns)
	L.Push(lua51.Get(v.row(L, i), lua.LNumber(j)))
	return 1
}

func (v *view) copyRow(L *lua.LState) int {
	L.Push(modules.NewTable(L, modules.Fields(v.row(L, checkIndex(L, 2, "row", v.rows)))))
	return 1
}

// row returns the cells of a row by column. It reads some neighbours too, since a band has no index.
func (v *view) row(L *lua.LState, i int) *lua.LTable {
	if row := v.cache[i]; row != nil {
		return row
	}
	band, place := (i-1)/v.height, (i-1)%v.height
	first := i - place%v.perRead
	last := min(first+v.perRead-1, (band+1)*v.height, v.rows)
	read := make([]*lua.LTable, last-first+1)
	for n := range read {
		read[n] = L.CreateTable(0, 0)
	}
	between(L, v.bands[band], first, last, func(n int, value []byte) {
		if cells, ok := recordlib.Decode(L, value).(*lua.LTable); !ok {
			L.RaiseError("%s is not a band of a matrix", v.bands[band].Name)
		} else if v.sparse {
			lua51.Set(read[n-first], cells.RawGetInt(1), cells.RawGetInt(2))
		} else {
			read[n-first] = v.withNumbers(cells)
		}
	})
	if v.cache == nil || len(v.cache) > 8*v.perRead {
		v.cache = map[int]*lua.LTable{}
	}
	for n, row := range read {
		v.cache[first+n] = row
	}
	return read[i-first]
}

func (v *view) withNumbers(cells *lua.LTable) *lua.LTable {
	for j := 1; v.printed && j <= lua51.Len(cells); j++ {
		if n, err := records.ParseNumber([]byte(cells.RawGetInt(j).String())); err == nil {
			cells.RawSetInt(j, lua.LNumber(n))
		}
	}
	return cells
}
