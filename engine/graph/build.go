package graph

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tfengine/tfengine/engine/records"
)

var errTooLarge = errors.New("a partition may have 4 billion edges and 4 GiB of ids; use more partitions")

// Builder is a records.Sink that makes a partition. A record's key is a vertex.
// Its value is a target, a tuple of target and weight, or nil for no edge.
type Builder struct {
	index, partitions int
	sources, targets  *numbering
	from, to          words
	weights           []float64 // as far as the last edge that has one
}

// NewBuilder builds partition index, counted from 0.
func NewBuilder(index, partitions int) *Builder {
	return &Builder{index: index, partitions: partitions, sources: numberingOf(&names{}), targets: numberingOf(&names{})}
}

// Add implements records.Sink.
func (b *Builder) Add(key, value []byte) error {
	if records.KindOf(key) != records.String {
		return fmt.Errorf("a vertex's id must be a string, not %s", records.Describe(key))
	}
	switch records.KindOf(value) {
	case records.Nil:
		b.from = b.sources.appendWaiting(b.from)
		b.sources.of(records.StringOf(key))
		return nil
	case records.Tuple:
		target, rest := records.CutField(value[1:])
		weight, _ := records.CutField(rest)
		if records.KindOf(weight) != records.Number {
			return fmt.Errorf("an edge's weight must be a number, not %s", records.Describe(weight))
		}
		for len(b.weights) < b.to.len()+b.targets.waiting.Len() {
			b.weights = append(b.weights, 1)
		}
		b.weights, value = append(b.weights, records.NumberOf(weight)), target
	}
	if records.KindOf(value) != records.String {
		return fmt.Errorf("an edge's target must be a string, not %s", records.Describe(value))
	}
	if b.sources.waiting.Add(key) {
		b.from = b.sources.appendWaiting(b.from)
	}
	if b.targets.waiting.Add(value) {
		b.to = b.targets.appendWaiting(b.to)
	}
	return nil
}

// Build returns the partition. It lacks the vertices that are only targets until it is linked.
func (b *Builder) Build() (*Partition, error) {
	b.from, b.to = b.sources.appendWaiting(b.from), b.targets.appendWaiting(b.to)
	edges := b.to.len()
	if uint64(max(edges, len(b.sources.text), len(b.targets.text))) > math.MaxUint32 {
		return nil, errTooLarge
	}
	var scratch []byte
	for i := range b.sources.len() {
		if id := b.sources.at(i); homeOf(id, b.partitions, &scratch) != b.index {
			return nil, fmt.Errorf("the vertex %s belongs to another partition", records.Describe(records.AppendString(nil, id)))
		}
	}
	p := &Partition{ids: *b.sources.names, targets: newWords(edges)}
	renumbered := b.groupTargets(p)
	if b.weights != nil {
		p.weights = make([]byte, 8*edges)
	}
	p.edgeEnds = groupStarts(b.from, p.Len())
	for edge := range edges {
		place := takePlace(p.edgeEnds, b.from.at(edge))
		p.targets.set(place, renumbered.at(b.to.at(edge)))
		if b.weights != nil {
			binary.LittleEndian.PutUint64(p.weights[8*place:], math.Float64bits(b.weight(edge)))
		}
	}
	return p, nil
}

func (b *Builder) weight(edge int) float64 {
	if edge < len(b.weights) {
		return b.weights[edge]
	}
	return 1
}

// groupTargets fills p.wanted, and returns the place there of each target.
func (b *Builder) groupTargets(p *Partition) words {
	count := b.targets.len()
	homes, places, order := newWords(count), newWords(count), newWords(count)
	var scratch []byte
	for i := range count {
		homes.set(i, homeOf(b.targets.at(i), b.partitions, &scratch))
	}
	p.wantedEnds = groupStarts(homes, b.partitions)
	for i := range count {
		place := takePlace(p.wantedEnds, homes.at(i))
		places.set(i, place)
		order.set(place, i)
	}
	for place := range count {
		p.wanted.add(b.targets.at(order.at(place)))
	}
	return places
}

func homeOf(id []byte, partitions int, scratch *[]byte) int {
	return records.HashPartition(records.EncodeString(scratch, id), partitions)
}

// groupStarts returns where each group starts once the members are sorted by group.
// When takePlace has placed every member, those are the groups' ends.
func groupStarts(groupOf words, groups int) words {
	starts := newWords(groups)
	for i := range groupOf.len() {
		takePlace(starts, groupOf.at(i))
	}
	for group, total := 0, 0; group < groups; group++ {
		size := starts.at(group)
		starts.set(group, total)
		total += size
	}
	return starts
}

func takePlace(next words, group int) int {
	place := next.at(group)
	next.set(group, place+1)
	return place
}

// WriteWanted writes a partitioned file that tells each partition which of its vertices are targets here.
func (p *Partition) WriteWanted(w io.Writer) error {
	return p.writeEach(w, func(out *bytes.Buffer, partition int) {
		out.WriteString(wantedMark)
		for i, end := p.wantedEnds.span(partition); i < end; i++ {
			out.Write(appendSized(out.AvailableBuffer(), p.wanted.at(i)))
		}
	})
}

// Link takes this partition's share of what each, in order, wrote with WriteWanted.
func (p *Partition) Link(wanted [][]byte) error {
	if len(wanted) != p.partitions() || p.routeEnds.len() > 0 {
		return errMismatch
	}
	vertices := numberingOf(&p.ids)
	for _, stored := range wanted {
		ids, ok := bytes.CutPrefix(stored, []byte(wantedMark))
		if !ok {
			return errMismatch
		}
		for len(ids) > 0 {
			var id []byte
			if id, ids = cutSized(ids); vertices.await(id) || len(ids) == 0 {
				p.routes = vertices.appendWaiting(p.routes)
			}
		}
		p.routeEnds = p.routeEnds.with(p.routes.len())
	}
	for p.edgeEnds.len() < p.Len() {
		p.edgeEnds = p.edgeEnds.with(p.EdgeCount())
	}
	if uint64(max(len(p.ids.text), p.routes.len())) > math.MaxUint32 {
		return errTooLarge
	}
	return nil
}
