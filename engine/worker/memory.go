package worker

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
)

const measureEvery = 50 * time.Millisecond

// memoryWatch ends a task that outgrows its reservation and, when all together
// outgrow the worker, the largest that has none.
type memoryWatch struct {
	capacity int64

	mu       sync.Mutex
	groups   map[int]watched
	watching bool
}

type watched struct {
	reserved int64
	halt     func(error)
}

func newMemoryWatch(capacity int64) *memoryWatch {
	return &memoryWatch{capacity: capacity, groups: map[int]watched{}}
}

func (m *memoryWatch) watch(group int, reserved int64, halt func(error)) (end func() bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.groups[group] = (watched{reserved, halt}); !m.watching {
		m.watching = true
		time.AfterFunc(measureEvery, m.measure)
	}
	return func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.groups, group)
		return true
	}
}

func (m *memoryWatch) measure() {
	m.mu.Lock()
	groups := maps.Clone(m.groups)
	m.watching = len(groups) > 0
	m.mu.Unlock()
	if len(groups) == 0 {
		return
	}
	began := time.Now()
	m.enforce(groups, process.Measure(func(id int) bool { return groups[id].halt != nil }))
	// On a machine with very many processes, measuring must stay a small cost.
	time.AfterFunc(min(max(measureEvery, 20*time.Since(began)), 4*measureEvery), m.measure)
}

func (m *memoryWatch) enforce(groups map[int]watched, usages map[int]process.Usage) {
	total, largest := int64(0), 0
	for id, usage := range usages {
		switch group := groups[id]; {
		case group.reserved > 0 && usage.Memory > group.reserved:
			group.halt(overReservation(usage.Memory, group.reserved))
			continue
		case group.reserved == 0 && usage.Memory > usages[largest].Memory:
			largest = id
		}
		total += usage.Memory
	}
	if total > m.capacity && largest != 0 {
		groups[largest].halt(&halt{wire.ReasonMemory, fmt.Sprintf("it used %s, the most of any task, when the worker's %s of memory ran out",
			humanize.Bytes(uint64(usages[largest].Memory)), humanize.Bytes(uint64(m.capacity)))})
	}
}

func overReservation(used, reserved int64) error {
	return &halt{wire.ReasonMemory, fmt.Sprintf("it used %s, more than its memory of %s", humanize.Bytes(uint64(used)), humanize.Bytes(uint64(reserved)))}
}
