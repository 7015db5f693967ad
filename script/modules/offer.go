package modules

import lua "github.com/yuin/gopher-lua"

// Offer adds a Go module that this package cannot import, because the module
// encodes values and so depends on it. Call it only from an init function.
func Offer(name string, open func(*lua.LState) *lua.LTable) { goModules[name] = open }
