package records

import (
	"bytes"
	"math/bits"
	"slices"
)

const (
	prefixBytes   = 7
	insertionMax  = 24
	entryOverhead = 32 // an entry and its place in the scratch space
	lookAhead     = 16
)

// sortPrefix returns seven bytes of key and, in the last byte, how many it
// has, or 8 if it has more. Equal prefixes that do not continue are equal keys.
func sortPrefix(key []byte) uint64 {
	return prefix(key)&^0xff | uint64(min(len(key), prefixBytes+1))
}

func continues(prefix uint64) bool { return prefix&0xff == prefixBytes+1 }

// An entry stands for a record while it is sorted.
type entry struct {
	prefix        uint64
	chunk, offset uint32
}

// ordering sorts a bucket by a stable radix sort on key prefixes, most
// significant digit first, and then yields its records.
type ordering struct {
	chunks           [][]byte
	entries, scratch []entry
	next             int
	touched          byte // keeps the early loads from being optimised away
}

func (o *ordering) sort(b *bucket) {
	o.chunks, o.next = b.chunks, 0
	o.entries = slices.Grow(o.entries[:0], b.count)
	inOrder := true
	var previous []byte
	for c, chunk := range b.chunks {
		for offset := 0; offset < len(chunk); {
			k, v, end := bounds(chunk[offset:])
			key := chunk[offset+k : offset+v]
			inOrder = inOrder && bytes.Compare(previous, key) <= 0
			o.entries = append(o.entries, entry{sortPrefix(key), uint32(c), uint32(offset)})
			previous, offset = key, offset+end
		}
	}
	if !inOrder {
		o.scratch = slices.Grow(o.scratch[:0], b.count)[:b.count]
		o.radix(o.entries, 0)
	}
}

// radix sorts entries whose keys agree before depth and whose prefixes start there.
func (o *ordering) radix(entries []entry, depth int) {
	for len(entries) > insertionMax {
		var differing uint64
		for _, e := range entries {
			differing |= e.prefix ^ entries[0].prefix
		}
		if differing != 0 {
			o.distribute(entries, depth, uint(max(bits.Len64(differing)-8, 0)))
			return
		}
		if !continues(entries[0].prefix) {
			return
		}
		depth += prefixBytes
		for i := range entries {
			entries[i].prefix = sortPrefix(o.key(entries[i])[depth:])
		}
	}
	o.insert(entries, depth)
}

// distribute orders entries by the digit at shift, then sorts those of each digit.
func (o *ordering) distribute(entries []entry, depth int, shift uint) {
	var places [256]uint32
	for _, e := range entries {
		places[byte(e.prefix>>(shift&63))]++
	}
	var start uint32
	for digit, count := range &places {
		places[digit], start = start, start+count
	}
	scratch := o.scratch[:len(entries)]
	for _, e := range entries {
		digit := byte(e.prefix >> (shift & 63))
		scratch[places[digit]] = e
		places[digit]++
	}
	copy(entries, scratch)
	start = 0
	for _, end := range &places {
		if end-start > 1 {
			o.radix(entries[start:end], depth)
		}
		start = end
	}
}

func (o *ordering) insert(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			left := entries[j-1]
			if left.prefix < e.prefix || left.prefix == e.prefix && !o.tailAfter(left, e, depth) {
				break
			}
			entries[j] = left
		}
		entries[j] = e
	}
}

// tailAfter reports whether a's key follows b's, given equal prefixes.
func (o *ordering) tailAfter(a, b entry, depth int) bool {
	return continues(a.prefix) && bytes.Compare(o.key(a)[depth:], o.key(b)[depth:]) > 0
}

func (o *ordering) key(e entry) []byte {
	b := o.chunks[e.chunk][e.offset:]
	k, v, _ := bounds(b)
	return b[k:v]
}

func (o *ordering) Err() error { return nil }

func (o *ordering) Next() (key, value []byte, ok bool) {
	if o.next >= len(o.entries) {
		return nil, nil, false
	}
	if o.next%lookAhead == 0 { // load the coming records together, so that their cache misses overlap
		var touched byte
		for _, e := range o.entries[o.next:min(o.next+lookAhead, len(o.entries))] {
			chunk := o.chunks[e.chunk]
			touched += chunk[e.offset] + chunk[min(int(e.offset)+64, len(chunk)-1)]
		}
		o.touched = touched
	}
	e := o.entries[o.next]
	o.next++
	b := o.chunks[e.chunk][e.offset:]
	k, v, end := bounds(b)
	return b[k:v], b[v:end], true
}
