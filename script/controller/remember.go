package controller

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/lua51"
)

// remember counts the uses of a name, so that each turn of a loop has its own value.
func (c *controller) remember(L *lua.LState) int {
	name, fn := lua51.CheckString(L, 1), L.CheckFunction(2)
	c.remembered[name]++
	key := fmt.Sprintf("%s#%d", name, c.remembered[name])
	encoded, known := c.Master.Remembered(key)
	var err error
	if !known {
		L.Push(fn)
		L.Call(0, 1)
		if encoded, err = c.build.Codec.Append(nil, L.Get(-1), nil); err == nil {
			err = c.Master.Remember(key, encoded)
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
