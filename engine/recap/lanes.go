package recap

import (
	"math"
	"time"
)

// lanes lays a worker's attempts out side by side. Each holds the time from which it is free.
type lanes []time.Duration

const occupied = time.Duration(math.MaxInt64)

// take occupies a lane from the given time. The master hears of a batch of short
// tasks at one moment, so where all cpus are taken it begins a little later.
func (l *lanes) take(from time.Duration, cpus int) (lane int32, start time.Duration) {
	earliest := -1
	for i, free := range *l {
		if free <= from {
			(*l)[i] = occupied
			return int32(i), from
		}
		if free != occupied && (earliest < 0 || free < (*l)[earliest]) {
			earliest = i
		}
	}
	if earliest < 0 || len(*l) < cpus {
		*l = append(*l, occupied)
		return int32(len(*l) - 1), from
	}
	start, (*l)[earliest] = (*l)[earliest], occupied
	return int32(earliest), start
}
