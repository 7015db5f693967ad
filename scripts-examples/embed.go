// Package examples holds the built-in controllers, and the small inputs in
// samples/ on which they run when given none.
package examples

import "embed"

// Files holds each controller as NAME.lua, and the folder samples.
//
//go:embed *.lua samples
var Files embed.FS
