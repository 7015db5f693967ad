package recordlib

import (
	"errors"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/streaming"
	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/specialise"
	"github.com/tfengine/tfengine/script/task"
	"github.com/tfengine/tfengine/store/files"
)

// A cursor walks the pieces of an input. It gives records as Lua values and,
// for the formats lines and pairs, as a records.Source.
type cursor struct {
	*Input
	m     *module
	next  int // the piece to open
	meter meter
	done  int64 // bytes of the pieces passed

	// The columns that the function which gets all the rows looks up, if that is all it does with them.
	read      []string
	onlyReads bool

	// Of the open piece:
	name    lua.LValue
	lines   *formats.Lines // nil for a record file or a whole file
	pairs   records.Source
	decode  decoder
	passed  int64 // about how much of a record file has been read
	scratch []byte
	err     error
}

// A decoder returns the next record of a piece, or nil at its end.
type decoder func(L *lua.LState) lua.LValue

func (m *module) newCursor(in *Input) *cursor {
	in.Text = m.text()
	c := &cursor{Input: in, m: m, meter: newMeter(m.L, files.Size(in.sections()), in.isSplit)}
	atTaskEnd(m.L, func() {
		if c.lines != nil {
			c.lines.Close()
		}
	})
	return c
}

// advance ends the open piece and opens the next.
func (c *cursor) advance() bool {
	c.endPiece()
	if c.err != nil || c.next == len(c.Pieces) {
		return false
	}
	piece := c.Pieces[c.next]
	if c.next > 0 {
		c.done += c.Pieces[c.next-1].Length
	}
	c.next++
	c.name, c.err = lua.LString(piece.Name), c.open(piece)
	return c.err == nil
}

func (c *cursor) endPiece() {
	if c.pairs != nil {
		c.err = c.pairs.Err()
	}
	if c.lines != nil {
		c.err = c.lines.Err()
		if c.err == nil {
			ReportSkipped(c.m.L, c.lines.Skipped)
		}
	}
	c.lines, c.pairs, c.decode, c.passed = nil, nil, nil, 0
}

// ReportSkipped adds bad records to the task's counter. A controller has none, and is told on stderr.
func ReportSkipped(L *lua.LState, n int64) {
	if n == 0 {
		return
	}
	if t, ok := task.Lookup(L); ok {
		t.Count("bad_records", float64(n))
		return
	}
	stderr := L.GetField(L.GetGlobal("io"), "stderr")
	push(L, L.GetField(stderr, "write"), stderr, lua.LString(fmt.Sprintf("bad records skipped: %d\n", n)))
	L.Call(2, 0)
}

func (c *cursor) open(piece formats.Piece) (err error) {
	switch c.Format {
	case "pairs":
		return c.openPairs(piece)
	case "files":
		c.decode = wholeFile(piece.Section, c.Encoding)
		return nil
	case "csv":
		return c.openCSV(piece)
	case "jsonl":
		return c.openJSON(piece)
	}
	if c.lines, err = formats.OpenLines(piece, c.Options); c.Format == "fields" {
		c.decode = fieldLists(c.lines)
	} else {
		c.decode = plainLines(c.lines)
	}
	return err
}

// openPairs reads a record file, or else lines of key TAB value.
func (c *cursor) openPairs(piece formats.Piece) (err error) {
	if piece.Start == 0 {
		if c.pairs, err = records.Open(piece.Section); !errors.Is(err, records.ErrNotRecords) {
			return err
		}
	}
	c.lines, err = formats.OpenLines(piece, c.Options)
	c.pairs = streaming.NewPairs(c.lines, "", 1)
	return err
}

func (c *cursor) report() {
	if c.meter.task == nil {
		return
	}
	if c.lines != nil {
		c.passed = c.lines.Progress()
	}
	c.meter.reach(c.done + c.passed)
}

// push pushes the next record, which is two values for pairs, and returns how many.
func (c *cursor) push(L *lua.LState) int {
	if c.Format == "pairs" {
		return pushPair(L, c)
	}
	for c.decode != nil || c.advance() {
		if record := c.decode(L); record != nil {
			interp.Of(L).Push(record)
			c.report()
			return 1
		}
		c.decode = nil
	}
	check(L, c.err)
	return 0
}

func pushPair(L *lua.LState, src records.Source) int {
	key, value, ok := src.Next()
	if !ok {
		check(L, src.Err())
		return 0
	}
	L.Push(Decode(L, key))
	L.Push(Decode(L, value))
	return 2
}

// Next implements records.Source. A line is a key with a nil value.
func (c *cursor) Next() (key, value []byte, ok bool) {
	for c.err == nil {
		if c.pairs != nil {
			key, value, ok = c.pairs.Next()
			c.passed += int64(len(key) + len(value) + 2)
		} else if c.lines != nil {
			key, ok = c.lines.Next()
			key = records.EncodeString(&c.scratch, key)
		}
		if ok {
			c.report()
			return key, value, true
		}
		if !c.advance() {
			break
		}
	}
	return nil, nil, false
}

// Err implements records.Source.
func (c *cursor) Err() error { return c.err }

// place names where the current record is.
func (c *cursor) place() string {
	if c.lines != nil {
		return c.lines.At("", nil).Place()
	}
	return c.name.String()
}

func (m *module) read(L *lua.LState) int {
	c := m.newCursor(OpenInput(L, L.Get(1), L.Get(2)))
	return push(L, carrying(L, m.entry(func(L *lua.LState) int {
		n := c.push(L)
		if n == 0 {
			return push(L, lua.LNil)
		}
		return n + push(L, c.name)
	}), &stream{Source: c}))
}

func (m *module) each(L *lua.LState) int {
	var c *cursor
	if s, ok := carried[*stream](L.Get(1)); !ok {
		c = m.newCursor(OpenInput(L, L.Get(1), lua.LNil))
		if c.Format == "csv" {
			c.read, c.onlyReads = specialise.FieldsRead(L, L.Get(2))
		}
	} else if c, ok = s.Source.(*cursor); !ok {
		L.ArgError(1, "a split, an input or an iterator from records.read expected")
	}
	fn, extra := L.CheckFunction(2), L.Get(3)
	inFunction := false
	defer func() {
		if inFunction {
			if failure := recover(); failure != nil {
				addPlace(failure, c)
				panic(failure)
			}
		}
	}()
	for t := interp.Of(L); ; {
		t.Push(fn)
		m.L = L
		n := c.push(L)
		if n == 0 {
			return 0
		}
		t.Push(extra)
		t.Push(c.name)
		inFunction = true
		t.Call(n+2, 0)
		inFunction = false
	}
}

// addPlace tells, in the message of a Lua error on its way up, which record caused it.
func addPlace(failure any, c *cursor) {
	if raised, ok := failure.(*lua.ApiError); ok {
		if message, ok := raised.Object.(lua.LString); ok {
			raised.Object = message + lua.LString(" (while reading "+c.place()+")")
		}
	}
}
