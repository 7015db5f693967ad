package worker

import (
	"time"

	"github.com/tfengine/tfengine/engine/process"
)

// lingerFor is how long a program's children may live on after it has ended.
const lingerFor = time.Second

// awaitChildren gives a program's children a moment to end, as those of `>(gzip >x)`
// do, and reports whether some were still at work.
func awaitChildren(group *process.Group, streams *pipes) (busy bool) {
	if settles(group, streams) {
		return false
	}
	before, printed := group.Usage(), streams.printed
	if settles(group, streams) {
		return false
	}
	const restless = 10 // hundredths of a second; a loop that only polls stays below
	after := group.Usage()
	return after.CPU-before.CPU >= restless || before.Running > 0 && after.Running > 0 || streams.printed > printed
}

// settles reports whether, within half of lingerFor, nothing holds the outputs and the group is empty.
func settles(group *process.Group, streams *pipes) bool {
	for began := time.Now(); streams.isHeld() || !group.IsEmpty(); streams.pump(10 * time.Millisecond) {
		if time.Since(began) > lingerFor/2 {
			return false
		}
	}
	return true
}
