package records

import (
	"math/bits"
	"slices"
)

const (
	prefixBytes  = 7
	insertionMax = 16
	maxDigitBits = 12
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

// radix is a stable sort of entries by their prefixes, most significant digit first.
type radix struct {
	scratch []entry
	places  []uint32 // a stack, with a table for each digit under way
}

func (r *radix) sort(entries []entry) {
	if len(entries) > insertionMax {
		var differing uint64
		for _, e := range entries {
			differing |= e.prefix ^ entries[0].prefix
		}
		if differing == 0 {
			return
		}
		r.distribute(entries, differing)
	}
	insert(entries)
}

// distribute leaves each entry within insertionMax of its place.
func (r *radix) distribute(entries []entry, differing uint64) {
	d, width := digitOf(differing, min(bits.Len(uint(len(entries)))+1, maxDigitBits))
	below := len(r.places)
	r.places = append(r.places, make([]uint32, 1<<width)...)
	r.scratch = slices.Grow(r.scratch[:0], len(entries))
	places, scratch := r.places[below:], r.scratch[:len(entries)]
	for i, e := range entries {
		places[d.of(e.prefix)]++
		scratch[i] = e
	}
	var start, most uint32
	for i, count := range places {
		places[i], start, most = start, start+count, most|count
	}
	for _, e := range scratch {
		place := &places[d.of(e.prefix)]
		entries[*place] = e
		*place++
	}
	if start = 0; most > insertionMax {
		for _, end := range places {
			if end-start > insertionMax {
				r.sort(entries[start:end])
			}
			start = end
		}
	}
	r.places = r.places[:below]
}

// A digit joins up to three runs of a prefix's bits. It leaves out the bits between them, in which
// all entries agree: about half of those of decimal numbers, or of text in most alphabets.
type digit struct {
	shifts [3]uint8
	masks  [3]uint32
}

// digitOf takes the highest of the differing bits, up to limit of them.
func digitOf(differing uint64, limit int) (d digit, width int) {
	var lows, widths [len(d.shifts)]int
	for i := 0; i < len(lows) && differing != 0; i++ {
		high := bits.Len64(differing)
		widths[i] = min(bits.LeadingZeros64(^(differing << (64 - high))), limit-width)
		lows[i], width = high-widths[i], width+widths[i]
		differing &= 1<<lows[i] - 1
	}
	rest := width
	for i, w := range widths {
		rest -= w
		d.shifts[i], d.masks[i] = uint8(lows[i]-rest), (1<<w-1)<<rest
	}
	return d, width
}

func (d *digit) of(prefix uint64) uint32 {
	return uint32(prefix>>(d.shifts[0]&63))&d.masks[0] | uint32(prefix>>(d.shifts[1]&63))&d.masks[1] | uint32(prefix>>(d.shifts[2]&63))&d.masks[2]
}

func insert(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		if entries[i-1].prefix <= e.prefix {
			continue
		}
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
