package controller

import (
	"slices"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/wire"
)

// pendingTasks are those that have not replied. IDs rise, so a list by ID is smaller and quicker than a map.
type pendingTasks struct {
	byID  queue.FIFO[*handle] // from the oldest, with nil for the IDs in between
	first wire.TaskID
	count int
}

func (p *pendingTasks) add(h *handle) {
	if p.count++; p.count == 1 {
		p.first = h.id
	}
	for p.first+wire.TaskID(p.byID.Len()) < h.id {
		p.byID.Push(nil)
	}
	p.byID.Push(h)
}

// get returns nil for any other ID.
func (p *pendingTasks) get(id wire.TaskID) *handle {
	if i := id - p.first; i < wire.TaskID(p.byID.Len()) {
		return p.byID.Items()[i]
	}
	return nil
}

func (p *pendingTasks) remove(h *handle) {
	p.byID.Items()[h.id-p.first] = nil
	for p.count--; p.byID.Len() > 0 && p.byID.Front() == nil; p.first++ {
		p.byID.Pop()
	}
}

func (p *pendingTasks) inOrder() []*handle {
	return slices.DeleteFunc(slices.Clone(p.byID.Items()), func(h *handle) bool { return h == nil })
}
