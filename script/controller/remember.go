package controller

import (
	"fmt"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/store/blob"
)

// scope is a line of events that is the same on every run: an actor's, or that of
// a function given to remember. A resumed job skips such a function, so nothing
// that it does may be counted outside it.
type scope struct {
	place      blob.Hash // among all scopes
	remembered map[string]int
	spawned    int
	random     *rand.PCG
	skippable  string // names the remembered function that it is within, if any
}

func (s *scope) forActor() *scope {
	s.spawned++
	return &scope{place: taskkey.Digest{}.Hash(s.place).Int(int64(s.spawned)).Sum(), random: s.random, skippable: s.skippable}
}

// forRemember counts the uses of a name, so that each turn of a loop has its own value.
func (s *scope) forRemember(name string, seed uint64) *scope {
	if s.remembered == nil {
		s.remembered = map[string]int{}
	}
	s.remembered[name]++
	place := taskkey.Digest{}.Hash(s.place).Int(-1).Text(name).Int(int64(s.remembered[name])).Sum()
	return &scope{place: place, random: rand.NewPCG(seed, place.Uint64()), skippable: place.String()}
}

func (c *controller) enterScope(s *scope) {
	c.current.scope = s
	lua51.UseRandom(c.L, s.random)
}

func (c *controller) remember(L *lua.LState) int {
	name, fn := lua51.CheckString(L, 1), L.CheckFunction(2)
	inner := c.current.scope.forRemember(name, c.Seed)
	encoded, known := c.Master.Remembered(inner.skippable)
	var err error
	if !known {
		if encoded, err = c.build.Codec.Append(nil, c.callIn(L, inner, fn), nil); err == nil {
			err = c.Master.Remember(inner.skippable, encoded)
		}
	}
	// Decoded on the first run too, it is the same on every run.
	var value lua.LValue
	if err == nil {
		value, err = c.build.Codec.Read(encoded, nil)
	}
	if err != nil {
		command.Raise(L, fmt.Errorf("cannot remember %q: %w", name, err))
	}
	L.Push(value)
	return 1
}

func (c *controller) callIn(L *lua.LState, s *scope, fn lua.LValue) lua.LValue {
	defer c.enterScope(c.current.scope)
	c.enterScope(s)
	L.Push(fn)
	L.Call(0, 1)
	return L.Get(-1)
}
