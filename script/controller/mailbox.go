package controller

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/queue"
)

// mailbox holds an actor's messages. A reply that handle:wait has taken stays in
// line until it reaches the front or the taken ones are the most.
type mailbox struct {
	messages queue.FIFO[message]
	taken    int
}

// message is a value or, if that is nil, the reply of a handle.
type message struct {
	value lua.LValue
	about *handle
}

// stale is true of a taken reply, and of a status that would follow it.
func (m message) stale() bool { return m.about != nil && m.about.taken }

func (c *controller) post(to *actor, m message) {
	if to.ended {
		return
	}
	if to.mailbox.messages.Push(m); to.receiving {
		c.wake(to)
	}
}

func (b *mailbox) ready() bool {
	for b.messages.Len() > 0 && b.messages.Front().stale() {
		b.messages.Pop()
		b.taken = max(b.taken-1, 0)
	}
	return b.messages.Len() > 0
}

func (b *mailbox) noteTaken() {
	if b.taken++; !b.ready() || b.taken <= b.messages.Len()/2 {
		return
	}
	for n := b.messages.Len(); n > 0; n-- {
		if m := b.messages.Pop(); !m.stale() {
			b.messages.Push(m)
		}
	}
	b.taken = 0
}

func (c *controller) receive(L *lua.LState) int {
	a, until := c.current, deadline(L, 1)
	a.receiving = true
	arrived := c.waitFor(L, until, nil, a.mailbox.ready)
	a.receiving = false
	if !arrived {
		L.Push(lua.LNil)
		return 1
	}
	m := a.mailbox.messages.Pop()
	if m.value == nil {
		m.about.taken, m.about.heard = true, true
		m.value = c.replyOf(m.about)
	}
	L.Push(m.value)
	return 1
}
