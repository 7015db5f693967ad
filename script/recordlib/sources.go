package recordlib

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/store/files"
)

// A stream is the source behind an iterator of this module.
type stream struct {
	records.Source
	inOrder bool
}

func isProducer(v lua.LValue) bool {
	fn, ok := v.(*lua.LFunction)
	return ok && !fn.IsG
}

// pairsInput opens anything but a function. A split is read in its own format.
func (m *module) pairsInput(source lua.LValue) *Input {
	in := OpenInput(m.L, source, lua.LNil)
	if !in.isSplit {
		in.Format = "pairs"
	}
	return in
}

// open returns the records of an iterator, a split or an input.
func (m *module) open(source lua.LValue) *stream {
	s, ok := carried[*stream](source)
	if !ok {
		if source.Type() == lua.LTFunction {
			fail(m.L, "this function is not an iterator of pairs or lines from the module records")
		}
		s = &stream{Source: m.newCursor(m.pairsInput(source))}
	}
	if c, ok := s.Source.(*cursor); ok && c.Format != "lines" && c.Format != "pairs" {
		fail(m.L, "the format %q gives no keys and values; emit them from a function", c.Format)
	}
	return s
}

// drain adds all of a source, which may be a producer function, to sink.
func (m *module) drain(source lua.LValue, sink records.Sink) {
	L := m.L
	if !isProducer(source) {
		check(L, records.Copy(sink, m.open(source).Source))
		return
	}
	e := newEmitter(m, sink)
	defer func() { e.state = closed }()
	m.call(source, carrying(L, e.emit, e))
	if e.state != ready {
		fail(L, "records were lost: emit failed, and the error was caught")
	}
}

// collect returns the records of a source as a store arranges them.
func (m *module) collect(source lua.LValue, o records.Options) records.Source {
	store := records.NewStore(o)
	atTaskEnd(m.L, store.Close)
	m.drain(source, store)
	src, err := store.Part(0)
	check(m.L, err)
	return &closing{src, store}
}

// closing frees a store when its records have been read.
type closing struct {
	records.Source
	store *records.Store
}

func (c *closing) Next() (key, value []byte, ok bool) {
	if c.store == nil {
		return nil, nil, false
	}
	if key, value, ok = c.Source.Next(); !ok {
		c.store.Close()
		c.store = nil
	}
	return key, value, ok
}

// metered reports progress through a source.
type metered struct {
	records.Source
	meter meter
	done  int64
}

func (m *metered) Next() (key, value []byte, ok bool) {
	key, value, ok = m.Source.Next()
	m.done += int64(len(key) + len(value) + 2)
	m.meter.reach(m.done)
	return key, value, ok
}

// inKeyOrder merges a source that is sorted in pieces, and sorts any other.
func (m *module) inKeyOrder(source, opts lua.LValue) records.Source {
	given := optionsOf(m.L, opts, "combine", "progress")
	o := storeOptions(m.L)
	o.Sort = true
	o.Fold, o.Combine = m.combinerOf(given)
	var merged records.Source
	if s, ok := carried[*stream](source); ok && s.inOrder {
		merged = s.Source
	} else if source.Type() != lua.LTFunction && !isSplit(source) {
		merged = m.merge(source, o.Memory/2, given.flag("progress"))
	}
	switch {
	case merged == nil:
		return m.collect(source, o)
	case o.Fold != 0:
		return records.Combine(merged, o.Fold.Combine)
	case o.Combine != nil:
		return records.Combine(merged, o.Combine)
	default:
		return merged
	}
}

func (m *module) merge(input lua.LValue, memory int, progress bool) records.Source {
	sections := m.pairsInput(input).sections()
	merged, err := records.OpenSorted(sections, memory)
	if check(m.L, err); merged == nil || !progress {
		return merged
	}
	return &metered{Source: merged, meter: newMeter(m.L, files.Size(sections), true)}
}

// combinerOf reads the option combine: a fold's name, or a function of two values.
func (m *module) combinerOf(o options) (records.Fold, records.Combiner) {
	fn, isFunction := o.get("combine").(*lua.LFunction)
	switch {
	case !o.has("combine"):
		return 0, nil
	case !isFunction:
		return records.Fold(1 + slices.Index(records.FoldNames, o.choice("combine", records.FoldNames...))), nil
	}
	return 0, func(dst []byte, group *records.Groups) ([]byte, error) {
		value, _ := group.NextValue()
		dst = append(dst, value...)
		var total lua.LValue
		for value, ok := group.NextValue(); ok; value, ok = group.NextValue() {
			if total == nil {
				total = Decode(m.L, dst)
			}
			if total = m.call(fn, total, Decode(m.L, value)); total == lua.LNil {
				fail(m.L, "combine returned nil for the key %s; it must return the combined value", records.Describe(group.Key()))
			}
		}
		if total == nil {
			return dst, nil
		}
		return AppendValue(m.L, dst[:0], total), nil
	}
}

func (m *module) iterator(s *stream) lua.LValue {
	return carrying(m.L, func(L *lua.LState) int {
		m.L = L
		if pushPair(L, s.Source) == 0 {
			return push(L, lua.LNil)
		}
		return 2
	}, s)
}

func (m *module) pairs(L *lua.LState) int {
	if isProducer(L.Get(1)) {
		return push(L, m.iterator(&stream{Source: m.collect(L.Get(1), storeOptions(L))}))
	}
	return push(L, m.iterator(m.open(L.Get(1))))
}

func (m *module) sorted(L *lua.LState) int {
	return push(L, m.iterator(&stream{m.inKeyOrder(L.Get(1), L.Get(2)), true}))
}

func (m *module) sample(L *lua.LState) int {
	sampler := records.NewSampler(checkCount(L, 2, 1<<24))
	m.drain(L.Get(1), sampler)
	return push(L, m.keyList(sampler.Keys))
}

func (m *module) keyList(keys [][]byte) *lua.LTable {
	return listOf(m.L, keys, func(key []byte) lua.LValue { return Decode(m.L, key) })
}

func encodeKeys(L *lua.LState, list []lua.LValue) [][]byte {
	keys := make([][]byte, len(list))
	for i, key := range list {
		keys[i] = AppendKey(L, nil, key)
	}
	return keys
}

func (m *module) bounds(L *lua.LState) int {
	sample, n := encodeKeys(L, items(L.CheckTable(1))), checkCount(L, 2, maxPartitions)
	if len(sample) == 0 {
		sample = [][]byte{records.AppendString(nil, "")}
	}
	return push(L, m.keyList(records.Bounds(sample, n)))
}

func partitionOf(L *lua.LState) int {
	i := records.HashPartition(AppendKey(L, nil, L.Get(1)), checkCount(L, 2, maxPartitions))
	return push(L, lua51.Number(L, float64(i+1)))
}
