package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// How much garbage a process gathers before it collects, however little is live.
const (
	masterGarbage = 48 << 20
	workerGarbage = 16 << 20
)

// paceCollector spares a small heap its frequent collections, and a large one Go's doubling.
// GOGC overrides it.
func paceCollector(leastGarbage int64) {
	const smallestHeap, doubledUpTo = 4 << 20, 128 << 20 // the first is Go's
	if os.Getenv("GOGC") != "" {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(live int64)
	pace = func(live int64) {
		garbage := max(leastGarbage, min(live, doubledUpTo), live/4)
		debug.SetGCPercent(int(100 * garbage / live))
		runtime.AddCleanup(new(*int), func(struct{}) { // runs after the next collection
			metrics.Read(sample)
			pace(max(int64(sample[0].Value.Uint64()), smallestHeap))
		}, struct{}{})
	}
	pace(smallestHeap)
}
