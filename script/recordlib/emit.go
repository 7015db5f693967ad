package recordlib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/script/lua51"
)

type emitState uint8

const (
	ready  emitState = iota
	adding           // also after a failure in the sink, which may have lost records
	closed
)

// An emitter is the sink behind an emit function.
type emitter struct {
	m          *module
	sink       records.Sink
	folding    *records.Store // the sink, if it folds
	state      emitState
	key, value []byte
}

func newEmitter(m *module, sink records.Sink) *emitter {
	e := &emitter{m: m, sink: sink}
	if store, ok := sink.(*records.Store); ok && store.Fold != 0 {
		e.folding = store
	}
	return e
}

func (e *emitter) emit(L *lua.LState) int {
	e.enter(L)
	var given, value lua.LValue
	if args := lua51.Args(L); len(args) >= 2 {
		given, value = args[0], args[1]
	} else {
		given, value = L.Get(1), lua.LNil
	}
	var key []byte
	if s, ok := given.(lua.LString); ok && records.IsPlain(string(s)) {
		key = view(s)
	} else {
		e.key = AppendKey(L, e.key[:0], given)
		key = e.key
	}
	var err error
	switch n, isNumber := value.(lua.LNumber); {
	case e.folding != nil && e.folding.Fold == records.Count:
		e.state = adding
		err = e.folding.AddNumber(key, 1)
	case e.folding != nil && isNumber:
		e.state = adding
		err = e.folding.AddNumber(key, float64(n))
	default:
		encoded := e.encode(L, value)
		e.state = adding
		err = e.sink.Add(key, encoded)
	}
	check(L, err)
	e.state = ready
	return 0
}

func (e *emitter) encode(L *lua.LState, value lua.LValue) []byte {
	if s, ok := value.(lua.LString); ok && records.IsPlain(string(s)) {
		return view(s)
	}
	e.value = AppendValue(L, e.value[:0], value)
	return e.value
}

func (e *emitter) enter(L *lua.LState) {
	if e.state != ready || e.m.L != L {
		e.reenter(L)
	}
}

func (e *emitter) reenter(L *lua.LState) {
	switch e.m.L = L; e.state {
	case adding:
		fail(L, "emit cannot be called from combine or partition, or after it has failed")
	case closed:
		fail(L, "emit cannot be called after the function that was given it has returned")
	}
}

// SinkOf returns the sink behind an emit function of this module.
func SinkOf(emit lua.LValue) (records.Sink, bool) {
	e, ok := carried[*emitter](emit)
	return e, ok
}

// Add implements records.Sink.
func (e *emitter) Add(key, value []byte) error {
	e.enter(e.m.L)
	e.state = adding
	if err := e.sink.Add(key, value); err != nil {
		return err
	}
	e.state = ready
	return nil
}

func (m *module) copy(L *lua.LState) int {
	sink, ok := SinkOf(L.Get(2))
	if !ok {
		L.ArgError(2, "an emit function from the module records expected")
	}
	m.drain(L.Get(1), sink)
	return 0
}
