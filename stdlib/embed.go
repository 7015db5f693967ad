// Package stdlib holds the programming models and helpers that are written in Lua.
package stdlib

import "embed"

// Files holds each module as NAME.lua, and in types/ the LuaLS definitions of what is written in Go.
//
//go:embed *.lua types
var Files embed.FS
