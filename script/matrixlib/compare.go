package matrixlib

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/matrix"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/recordlib"
	"github.com/tfengine/tfengine/script/task"
)

// sampleTime is how long a trial must take for its timing to count.
const sampleTime = 5 * time.Millisecond

// comparison fills one block.
type comparison struct {
	L             *lua.LState
	with          lua.LValue
	rows, columns band
	block         *matrix.Block // nil in a trial, which keeps nothing
	mirror        *matrix.Block // takes each cell transposed; nil unless the matrix is symmetric
	scratch       []byte
}

func newComparison(L *lua.LState, o recordlib.Options) *comparison {
	return &comparison{L: L, with: o.Get("compare"), rows: bandOf(L, "a", o.Get("rows")), columns: bandOf(L, "b", o.Get("columns"))}
}

func compare(L *lua.LState) int {
	o := recordlib.OptionsOf(L, L.CheckTable(1), "rows", "columns", "compare", "keep", "symmetric")
	c, selection := newComparison(L, o), selectionOf(L, o.Get("keep"))
	sorted := map[string]lua.LValue{"sort": lua.LTrue}
	block, finishBlock := recordlib.Output(L, "block", sorted)
	mirror, finishMirror := recordlib.Output(L, "mirror", sorted)
	c.block = matrix.NewBlock(c.rows.first, len(c.rows.items), selection, block)
	if o.Flag("symmetric") {
		c.columns.set, c.mirror = c.rows.set, c.block
		if c.rows.first != c.columns.first {
			c.mirror = matrix.NewBlock(c.columns.first, len(c.columns.items), selection, mirror)
		} else if len(c.rows.items) != len(c.columns.items) {
			L.RaiseError("a symmetric block on the diagonal must be square")
		}
	}
	c.run(task.Current(L).Progress)
	recordlib.Check(L, c.block.Finish())
	if c.mirror != nil && c.mirror != c.block {
		recordlib.Check(L, c.mirror.Finish())
	}
	finishBlock()
	finishMirror()
	return 0
}

// timeCell tries ever larger corners of a block. It returns the seconds for a cell and the bytes in an item.
func timeCell(L *lua.LState) int {
	c := newComparison(L, recordlib.OptionsOf(L, L.CheckTable(1), "rows", "columns", "compare"))
	rows, columns := c.rows.items, c.columns.items
	for side := 1; ; side *= 2 {
		c.rows.items, c.columns.items = rows[:min(side, len(rows))], columns[:min(side, len(columns))]
		began := time.Now()
		c.run(func(float64, string) {})
		if took := time.Since(began); took >= sampleTime || side >= max(len(rows), len(columns)) {
			cells := float64(len(c.rows.items) * len(c.columns.items))
			L.Push(modules.NewTable(L, []modules.Field{
				{Key: lua.LString("seconds"), Value: lua.LNumber(max(took, 1).Seconds() / cells)},
				{Key: lua.LString("bytes"), Value: lua.LNumber(max(meanSize(L, rows), meanSize(L, columns)))},
			}))
			return 1
		}
	}
}

func meanSize(L *lua.LState, items []lua.LValue) float64 {
	var total int64
	for _, item := range items {
		if d, ok := data.From(item); ok {
			total += data.Size(L, d)
		} else if text, ok := item.(lua.LString); ok {
			total += int64(len(text))
		}
	}
	return max(float64(total)/float64(len(items)), 1)
}

// run fills the block row by row. A block that is its own mirror starts each row at the diagonal.
func (c *comparison) run(progress func(float64, string)) {
	var fill func(row, firstColumn int)
	switch with := c.with.(type) {
	case lua.LString:
		fill = c.byMeasure(with)
	case *lua.LFunction:
		fill = c.byCell(func(x, y lua.LValue) lua.LValue { return interp.Of(c.L).Apply(with, x, y) })
	case *lua.LTable:
		fill = c.byCell(c.program(with))
	default:
		c.L.RaiseError("compare must be a function, a program or the name of a measure, not %s", recordlib.Describe(with))
	}
	for row := range c.rows.items {
		left := 1 - float64(row+1)/float64(len(c.rows.items))
		if c.mirror != nil && c.mirror == c.block {
			fill(row, row)
			left *= left
		} else {
			fill(row, 0)
		}
		progress(1-left, "")
	}
}

func (c *comparison) byMeasure(name lua.LString) func(row, firstColumn int) {
	g := &gauge{Measure: measureNamed(c.L, name)}
	score, all := g.Prepare(c.rows.measured(c.L, g), c.columns.measured(c.L, g)), make([]float64, len(c.columns.items))
	return func(row, firstColumn int) {
		scores, i, j := all[firstColumn:], c.rows.first+row, c.columns.first+firstColumn
		if score(row, scores); c.block == nil {
			return
		}
		if c.block.AddAcross(i, j, scores); c.mirror == c.block {
			c.mirror.AddDown(j+1, i, scores[1:])
		} else if c.mirror != nil {
			c.mirror.AddDown(j, i, scores)
		}
	}
}

func (c *comparison) byCell(cellOf func(x, y lua.LValue) lua.LValue) func(row, firstColumn int) {
	return func(row, column int) {
		defer func() {
			if column < len(c.columns.items) {
				recordlib.Reraise(recover(), "while comparing "+c.rows.name(row)+" with "+c.columns.name(column))
			}
		}()
		for ; column < len(c.columns.items); column++ {
			if cell := cellOf(c.rows.items[row], c.columns.items[column]); c.block != nil {
				recordlib.Check(c.L, c.add(c.rows.first+row, c.columns.first+column, cell))
			}
		}
	}
}

func (c *comparison) add(i, j int, cell lua.LValue) error {
	mirrored := c.mirror != nil && i != j
	if c.block.Selection != nil {
		score, kept, err := scoreOf(cell)
		if kept {
			if c.block.Add(i, j, score); mirrored {
				c.mirror.Add(j, i, score)
			}
		}
		return err
	}
	if text, _ := cell.(lua.LString); strings.ContainsAny(string(text), "\t\r\n") {
		return fmt.Errorf("a cell cannot hold a tab or a line end, as %s does", recordlib.Describe(cell))
	} else if cell == lua.LNil {
		return errors.New("compare returned nil; that leaves a cell out only with min, max or top")
	}
	c.scratch = recordlib.AppendValue(c.L, c.scratch[:0], cell)
	if c.block.AddCell(i, c.scratch); mirrored {
		c.mirror.AddCell(j, c.scratch)
	}
	return nil
}

func scoreOf(cell lua.LValue) (score float64, kept bool, err error) {
	if number, ok := cell.(lua.LNumber); ok {
		return float64(number), true, nil
	}
	text, isText := cell.(lua.LString)
	switch {
	case cell == lua.LNil || isText && text == "":
		return 0, false, nil
	case !isText:
		return 0, false, errors.New("min, max and top need a number, not " + recordlib.Describe(cell))
	}
	score, err = records.ParseNumber([]byte(text))
	return score, err == nil, err
}

func (c *comparison) program(spec *lua.LTable) func(x, y lua.LValue) lua.LValue {
	program := recordlib.NewProgram(c.L, spec)
	return func(x, y lua.LValue) lua.LValue {
		first, firstErr := program.Word(x)
		second, secondErr := program.Word(y)
		recordlib.Check(c.L, errors.Join(firstErr, secondErr))
		stdout, err := program.Output(first, second)
		recordlib.Check(c.L, err)
		return lua.LString(bytes.TrimRight(stdout, "\r\n"))
	}
}
