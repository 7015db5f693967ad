package records

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	entryOverhead = 32 // an entry and its place in the scratch space
	lookAhead     = 64 // how many records are loaded together, so that their cache misses overlap
	cacheLine     = 64
)

// ordering sorts a bucket stably and yields its records. It sorts them by their prefixes
// first, and settles ties only when their turn comes and they must be loaded anyway.
type ordering struct {
	radix
	chunks  [][]byte
	entries []entry // all of them
	settled []entry // the next to be yielded
	waiting []entry // those after them
	depth   int     // where the prefixes start in the keys
	inOrder bool    // they were added in order
	bare    bool    // every record is only a key that its prefix holds
	reach   int     // how far into a record to load ahead
	spelt   [16]byte
	touched byte // keeps the early loads from being optimised away
}

func (o *ordering) arrange(b *bucket) {
	o.chunks, o.depth, o.settled = b.chunks, 0, nil
	o.entries = slices.Grow(o.entries[:0], b.count)[:b.count]
	if o.waiting = o.entries; b.count == 0 {
		return
	}
	if o.depth = o.guessShared(); !o.list() {
		o.depth = 0
		o.list()
	}
	if !o.inOrder {
		o.sort(o.entries)
	}
}

// guessShared returns how many bytes the first keys of the chunks share, if that is worth skipping.
func (o *ordering) guessShared() int {
	const leastChunks = 8
	shared := o.key(entry{})
	for c := range o.chunks {
		shared = shared[:commonLength(shared, o.key(entry{chunk: uint32(c)}))]
	}
	if len(o.chunks) < leastChunks || len(shared) < prefixBytes {
		return 0
	}
	return len(shared)
}

// list fills the entries, unless a key differs from the first before depth.
func (o *ordering) list() bool {
	entries, shared := o.entries, o.key(entry{})[:o.depth]
	inOrder, longest, values, size := true, 0, 0, 0
	var previous []byte
	for c, chunk := range o.chunks {
		size += len(chunk)
		for offset := 0; offset < len(chunk); {
			k, v, end := bounds(chunk[offset:])
			key := chunk[offset+k : offset+v]
			if len(shared) > 0 && !bytes.HasPrefix(key, shared) {
				return false
			}
			inOrder = inOrder && bytes.Compare(previous, key) <= 0
			entries[0], entries = entry{sortPrefix(key[len(shared):]), uint32(c), uint32(offset)}, entries[1:]
			previous, offset, longest, values = key, offset+end, max(longest, len(key)), values|(end-v)
		}
	}
	o.inOrder, o.bare = inOrder, values == 0 && longest <= prefixBytes && o.depth == 0
	o.reach = min((size-1)/len(o.entries), 2*cacheLine)
	return true
}

// settle takes some waiting entries, loads their records and puts them in their final order.
func (o *ordering) settle() {
	n := len(o.waiting)
	if !o.inOrder && !o.bare {
		if n = min(n, lookAhead); continues(o.waiting[n-1].prefix) {
			n += tied(o.waiting[n-1:]) - 1
		}
		o.load(o.waiting[:min(n, 2*lookAhead)])
		o.breakTies(o.waiting[:n], o.depth)
	}
	o.settled, o.waiting = o.waiting[:n], o.waiting[n:]
}

// tied returns how many entries have the prefix of the first.
func tied(entries []entry) int {
	n := 1
	for n < len(entries) && entries[n].prefix == entries[0].prefix {
		n++
	}
	return n
}

// breakTies completes the order of entries that are sorted by their prefixes at depth.
// It loops on the largest tie and recurses on the others, which keeps the stack shallow.
func (o *ordering) breakTies(entries []entry, depth int) {
	for len(entries) > 1 {
		var largest []entry
		var n int
		for ; len(entries) > 0; entries = entries[n:] {
			if n = tied(entries); n == 1 || !continues(entries[0].prefix) {
				continue
			}
			tie := entries[:n]
			if n > len(largest) {
				tie, largest = largest, tie
			}
			if tie != nil {
				o.breakTies(tie, o.deepen(tie, depth+prefixBytes))
			}
		}
		if entries = largest; largest != nil {
			depth = o.deepen(largest, depth+prefixBytes)
		}
	}
}

// deepen sorts entries whose keys agree before depth by prefixes from there or, if
// those are all alike, from where the keys differ. It returns where the prefixes start.
func (o *ordering) deepen(entries []entry, depth int) int {
	first := o.key(entries[0])[depth:]
	shared, longest := len(first), 0
	for batch := range slices.Chunk(entries, lookAhead) {
		if len(entries) > insertionMax {
			o.load(batch)
		}
		for i := range batch {
			rest := o.key(batch[i])[depth:]
			if batch[i].prefix = sortPrefix(rest); shared >= prefixBytes {
				shared, longest = commonLength(first[:shared], rest), max(longest, len(rest))
			}
		}
	}
	switch {
	case shared < prefixBytes:
		o.sort(entries)
		return depth
	case shared < longest:
		return o.deepen(entries, depth+shared)
	}
	for i := range entries {
		entries[i].prefix = 0 // the keys are equal
	}
	return depth
}

func (o *ordering) load(entries []entry) {
	var touched byte
	for _, e := range entries {
		record := o.chunks[e.chunk][e.offset:]
		last := uint(o.reach) & uint((o.reach-len(record))>>63) // or 0, at the end of a chunk
		touched += record[0] + record[last/2] + record[last]
	}
	o.touched = touched
}

func (o *ordering) key(e entry) []byte {
	b := o.chunks[e.chunk][e.offset:]
	k, v, _ := bounds(b)
	return b[k:v]
}

// advance returns bytes that start with the next record, or nil.
func (o *ordering) advance() []byte {
	if len(o.settled) == 0 {
		if len(o.waiting) == 0 {
			return nil
		}
		o.settle()
	}
	e := &o.settled[0]
	if o.settled = o.settled[1:]; o.bare {
		o.spelt[0] = byte(e.prefix) + 1
		binary.BigEndian.PutUint64(o.spelt[2:], e.prefix)
		return o.spelt[:]
	}
	return o.chunks[e.chunk][e.offset:]
}

func (o *ordering) Err() error { return nil }

func (o *ordering) Next() (key, value []byte, ok bool) {
	b := o.advance()
	if b == nil {
		return nil, nil, false
	}
	k, v, end := bounds(b)
	return b[k:v], b[v:end], true
}

// writeTo is Copy without taking the records apart.
func (o *ordering) writeTo(file *FileEncoder) error {
	for b := o.advance(); b != nil; b = o.advance() {
		_, _, end := bounds(b)
		if err := file.addEncoded(b[:end]); err != nil {
			return err
		}
	}
	return nil
}
