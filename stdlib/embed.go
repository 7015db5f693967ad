// Package stdlib holds the programming models and helpers that are written in Lua.
package stdlib

import "embed"

// Files holds each module as NAME.lua.
//
//go:embed *.lua
var Files embed.FS
