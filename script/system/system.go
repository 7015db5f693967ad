// Package system holds what controllers and tasks share of the clock and the process.
package system

import (
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// Now is the Lua function now.
func Now(L *lua.LState) int {
	L.Push(lua.LNumber(float64(time.Now().UnixMicro()) / 1e6))
	return 1
}

// Duration converts seconds, of which less than none are none and math.huge is a century.
func Duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(max(seconds, 0), century) * float64(time.Second))
}

// CheckSeconds returns argument n as a duration.
func CheckSeconds(L *lua.LState, n int) time.Duration {
	seconds := lua51.CheckNumber(L, n)
	if math.IsNaN(seconds) {
		L.ArgError(n, "seconds expected, got nan")
	}
	return Duration(seconds)
}

// ExitCode returns the argument of os.exit.
func ExitCode(L *lua.LState) int {
	switch L.Get(1) {
	case lua.LNil, lua.LTrue:
		return 0
	case lua.LFalse:
		return 1
	}
	return lua51.CheckInt(L, 1)
}
