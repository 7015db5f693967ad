package lua51

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/compile"
	"github.com/tfengine/tfengine/script/lua51/interp"
)

// Interruptible has L and its threads call check at each call and each turn of a
// loop, in code that is compiled from now on. It may panic with an Unwind.
func Interruptible(L *lua.LState, check func()) {
	compile.AddCheckpoints()
	interp.Of(L).AtCheckpoint = check
}
