package graph

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/tfengine/tfengine/engine/records"
)

const mostSpreads = 1 << 14

// Outbox combines the messages that a partition sends in one step.
//
// In its stored form a message is a uvarint and a sized value. The uvarint is how
// far the target lies beyond the previous one in the receiver's routes, or 0
// with a sized id after it.
type Outbox struct {
	partition *Partition
	box       *Box       // a slot for each wanted id, then for each named one
	named     *numbering // the ids given to Send
	spreading []spread
}

// A spread is a number for a range of edges. Spreads wait, so that the cache misses of many overlap.
type spread struct {
	first, end uint32
	number     float64
}

// NewOutbox returns an empty outbox.
func (p *Partition) NewOutbox(combiner Combiner) *Outbox {
	return &Outbox{partition: p, box: NewBox(p.wanted.len(), combiner), named: numberingOf(&names{})}
}

// SendAll sends a message along each edge of a vertex.
func (o *Outbox) SendAll(vertex int, message []byte) (err error) {
	edge, end := o.partition.Edges(vertex)
	if o.box.Fold == records.Sum && records.KindOf(message) == records.Number {
		o.spreading = append(o.spreading, spread{uint32(edge), uint32(end), records.NumberOf(message)})
		if len(o.spreading) == mostSpreads {
			o.spread()
		}
		return nil
	}
	return o.box.putAll(o.partition.targets.cut(edge, end), message)
}

func (o *Outbox) spread() {
	sums := o.box.numbers
	for _, s := range o.spreading {
		for slots := o.partition.targets.cut(int(s.first), int(s.end)); len(slots) >= 4; slots = slots[4:] {
			sums[slots.at(0)] += s.number
		}
	}
	o.spreading = o.spreading[:0]
}

// SendAlong sends a message along one edge.
func (o *Outbox) SendAlong(edge int, message []byte) error {
	return o.box.Put(o.partition.targets.at(edge), message)
}

// Send sends a message to any vertex.
func (o *Outbox) Send(id, message []byte) error {
	slot := o.partition.wanted.len() + o.named.of(id)
	if slot == len(o.box.full) {
		o.box.addSlot()
	}
	return o.box.Put(slot, message)
}

// Write writes the messages as a partitioned file, and returns how many are left after combining.
func (o *Outbox) Write(w io.Writer) (count int, err error) {
	o.spread()
	p := o.partition
	named := make([][]int, p.partitions())
	var scratch []byte
	for i := range o.named.len() {
		home := homeOf(o.named.at(i), len(named), &scratch)
		named[home] = append(named[home], i)
	}
	err = p.writeEach(w, func(out *bytes.Buffer, partition int) {
		slot, end := p.wantedEnds.span(partition)
		mail := append(scratch[:0], mailMark...)
		for previous := slot - 1; slot < end; slot++ {
			if message := o.box.Get(slot); message != nil {
				mail = appendSized(binary.AppendUvarint(mail, uint64(slot-previous)), message)
				previous = slot
				count++
			}
		}
		for _, i := range named[partition] {
			if message := o.box.Get(p.wanted.len() + i); message != nil {
				mail = appendSized(appendSized(append(mail, 0), o.named.at(i)), message)
				count++
			}
		}
		out.Write(mail)
		scratch = mail
	})
	return count, err
}

// Inbox has a slot for each vertex of a partition.
type Inbox struct {
	*Box
	partition *Partition
	vertices  *numbering // made for the first message that names its target
}

// NewInbox returns an empty inbox.
func (p *Partition) NewInbox(combiner Combiner) *Inbox {
	return &Inbox{Box: NewBox(p.Len(), combiner), partition: p}
}

// Receive takes this partition's share of what the sender's Outbox wrote.
func (in *Inbox) Receive(sender int, stored []byte) error {
	p := in.partition
	mail, ok := bytes.CutPrefix(stored, []byte(mailMark))
	if !ok || sender >= p.routeEnds.len() {
		return errMismatch
	}
	routes := p.routes.cut(p.routeEnds.span(sender))
	for route := -1; len(mail) > 0; {
		gap, n := binary.Uvarint(mail)
		var vertex int
		var id, message []byte
		if route, mail = route+int(gap), mail[n:]; route >= routes.len() {
			return errMismatch
		} else if gap > 0 {
			vertex = routes.at(route)
		} else if id, mail = cutSized(mail); !in.find(id, &vertex) {
			return fmt.Errorf("a message was sent to %.60q, which is not a vertex", id)
		}
		message, mail = cutSized(mail)
		if err := in.Put(vertex, message); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inbox) find(id []byte, vertex *int) (found bool) {
	if in.vertices == nil {
		in.vertices = numberingOf(&in.partition.ids)
	}
	*vertex, found = in.vertices.find(id)
	return found
}
