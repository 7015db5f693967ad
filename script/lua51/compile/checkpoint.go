package compile

import (
	"sync/atomic"

	"github.com/yuin/gopher-lua/ast"
)

var withCheckpoints atomic.Bool

// AddCheckpoints makes all that this process compiles from now on start each
// function and each turn of a loop with a checkpoint, where it can be stopped.
// A process that does not ask pays nothing for them.
func AddCheckpoints() { withCheckpoints.Store(true) }

func (c *corrector) addCheckpoint(owner ast.PositionHolder, body []ast.Stmt) []ast.Stmt {
	if !withCheckpoints.Load() {
		return body
	}
	return append([]ast.Stmt{c.placeholderStatement(owner, mark{kind: checkpoint})}, body...)
}
