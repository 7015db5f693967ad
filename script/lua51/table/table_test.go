package table

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
)

// modelled is a table beside a map that should hold the same.
type modelled struct {
	*testing.T
	*rand.Rand
	table  *lua.LTable
	model  map[lua.LValue]lua.LValue
	cursor Cursor
}

func (m *modelled) set(key, value lua.LValue) {
	Set(m.table, key, value)
	if m.model[key] = value; IsNil(value) {
		delete(m.model, key)
	}
}

func (m *modelled) next(after lua.LValue) (key, value lua.LValue) {
	index, key, value := m.cursor.Next(m.table, after)
	if index > 0 {
		key = lua.LNumber(index)
	}
	if value == nil {
		m.Fatalf("key %v is unknown", after)
	}
	return key, value
}

// fill sets or clears a run of keys of one kind, upwards or downwards.
func (m *modelled) fill() {
	first, step, kind, clears := m.IntN(3)*m.IntN(200), []int{1, 1, -1, 3}[m.IntN(4)], m.IntN(5), m.IntN(3) == 0
	for i := range m.IntN(300) * (1 + 7*(m.IntN(8)/7)) {
		var key, value lua.LValue = lua.LNumber(first + i*step), lua.LNumber(m.Float64())
		if kind == 0 {
			key = lua.LString(strconv.Itoa(first + i*step))
		}
		if clears {
			value = lua.LNil
		}
		m.set(key, value)
	}
}

// traverse visits every entry once, while doing all that Lua allows meanwhile.
func (m *modelled) traverse() {
	unseen, clears := maps.Clone(m.model), m.IntN(3)*50
	for key, value := m.next(lua.LNil); !IsNil(key); key, value = m.next(key) {
		if unseen[key] != value || Get(m.table, key) != value {
			m.Fatalf("key %v has %v, want %v", key, value, unseen[key])
		}
		delete(unseen, key)
		if m.IntN(100) < clears {
			m.set(key, lua.LNil)
		}
		if m.IntN(20) == 0 {
			m.checkLength()
			m.next(lua.LNil)
		}
	}
	if len(unseen) > 0 {
		m.Fatalf("missed %d keys", len(unseen))
	}
}

func (m *modelled) checkLength() {
	if n := Len(m.table); n > 0 && m.model[lua.LNumber(n)] == nil || m.model[lua.LNumber(n+1)] != nil {
		m.Fatalf("%d is no border", n)
	}
}

func TestTableActsLikeAMap(t *testing.T) {
	for seed := range uint64(80) {
		m := &modelled{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), table: FromList(nil), model: map[lua.LValue]lua.LValue{}}
		for range 40 {
			[]func(){m.fill, m.fill, m.fill, m.checkLength, m.traverse}[m.IntN(5)]()
		}
		m.traverse()
	}
}

func TestFewKeysNeedNoIndex(t *testing.T) {
	keys := []lua.LValue{lua.LString("a"), lua.LString("b"), lua.LTrue}
	for i := range 12 {
		keys = append(keys, lua.LNumber(i))
	}
	shape := NewShape([]string{"a", "b"})
	for seed := range uint64(400) {
		m := &modelled{T: t, Rand: rand.New(rand.NewPCG(seed, 2)), table: New(0, 0), model: map[lua.LValue]lua.LValue{}}
		if seed%2 == 1 {
			m.table, m.model[keys[0]] = shape.New([]lua.LValue{lua.LTrue, lua.LNil}), lua.LTrue
		}
		for range 30 {
			m.set(keys[m.IntN(len(keys))], []lua.LValue{lua.LTrue, lua.LFalse, lua.LNil}[m.IntN(3)])
			if m.checkLength(); m.IntN(4) == 0 {
				m.traverse()
			}
		}
	}
}

func slots(t *lua.LTable) int { return cap(layout.OfTable(t).Array) + cap(layout.OfTable(t).Keys) }

func TestTablesStayInProportion(t *testing.T) {
	for name, key := range map[string]func(int) lua.LValue{
		"queue":   func(i int) lua.LValue { return lua.LNumber(i) },
		"ids":     func(i int) lua.LValue { return lua.LNumber(5e6 + i) },
		"strings": func(i int) lua.LValue { return lua.LString(strconv.Itoa(i)) },
	} {
		window := FromList(nil)
		for i := 1; i <= 50_000; i++ {
			Set(window, key(i), lua.LTrue)
			Set(window, key(i-10), lua.LNil)
		}
		if got := slots(window); got > 3000 || Get(window, key(49_995)) != lua.LTrue {
			t.Errorf("%s: ten entries take %d slots", name, got)
		}
	}
}

func TestDenseKeysMoveToTheArray(t *testing.T) {
	sieve := FromList(nil)
	for i := 2; i <= 1000; i++ {
		SetInt(sieve, i, lua.LTrue)
	}
	if left := len(layout.OfTable(sieve).Dict); left > 0 {
		t.Errorf("%d keys are still hashed", left)
	}
}
