package records

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Partitioner returns the partition of an encoded key, counting from 0.
type Partitioner func(key []byte) (int, error)

// HashPartition returns which of n partitions key belongs to by default.
func HashPartition(key []byte, n int) int {
	const seed = 0x7466 // not Table's hash, so that one partition still fills a Table evenly
	i, _ := bits.Mul64(xxh3.HashSeed(key, seed), uint64(n))
	return int(i)
}

// ByHash spreads keys evenly over n partitions.
func ByHash(n int) Partitioner {
	return func(key []byte) (int, error) { return HashPartition(key, n), nil }
}

// ByRange makes len(bounds)+1 partitions in key order. Each of the sorted
// bounds is the least key of a partition after the first.
func ByRange(bounds [][]byte) Partitioner {
	if len(bounds) == 0 {
		return func([]byte) (int, error) { return 0, nil }
	}
	return newRanges(bounds).find
}

// ranges finds most keys' partitions by looking up a few of their bits: those
// that follow what all bounds have in common.
type ranges struct {
	bounds   [][]byte
	common   []byte
	prefixes []uint64 // of what follows it
	shift    uint
	below    [rangeCells + 1]int32 // how many prefixes are below each cell
}

const (
	rangeCellBits = 11
	rangeCells    = 1 << rangeCellBits
)

func newRanges(bounds [][]byte) *ranges {
	first, last := bounds[0], bounds[len(bounds)-1]
	r := &ranges{bounds: bounds}
	if n := commonLength(first, last); n >= prefixBytes/2 {
		r.common = first[:n]
	}
	for _, bound := range bounds {
		r.prefixes = append(r.prefixes, sortPrefix(bound[len(r.common):]))
	}
	r.shift = uint(max(bits.Len64(r.prefixes[len(bounds)-1]-r.prefixes[0])-rangeCellBits, 0))
	for _, p := range r.prefixes {
		r.below[r.cell(p)+1]++
	}
	for i := range rangeCells {
		r.below[i+1] += r.below[i]
	}
	return r
}

func (r *ranges) cell(prefix uint64) uint64 {
	above, under := bits.Sub64(prefix, r.prefixes[0], 0)
	cell := above & (under - 1) >> (r.shift & 63)
	_, over := bits.Sub64(rangeCells-1, cell, 0)
	return (cell | -over) & (rangeCells - 1) // min would branch
}

func (r *ranges) find(key []byte) (int, error) {
	if len(r.common) > 0 && !bytes.HasPrefix(key, r.common) {
		if bytes.Compare(key, r.common) < 0 {
			return 0, nil
		}
		return len(r.bounds), nil
	}
	p := sortPrefix(key[len(r.common):])
	cell := r.cell(p)
	low, high := int(r.below[cell]), int(r.below[cell+1])
	if low == high {
		return low, nil
	}
	near := r.prefixes[low:high]
	for low, high = low+countBelow(near, p), low+countBelow(near, p+1); low < high; {
		if middle := (low + high) / 2; bytes.Compare(r.bounds[middle], key) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, nil
}

// countBelow is a binary search without branches, which random keys would mispredict.
func countBelow(sorted []uint64, x uint64) int {
	low := 0
	for n := len(sorted); n > 0; n /= 2 {
		_, below := bits.Sub64(sorted[low+n/2], x, 0)
		low += (n - n/2) & -int(below)
	}
	return low
}

// Bounds returns n-1 bounds for ByRange that share the sampled keys evenly.
// It sorts the sample, which must not be empty.
func Bounds(sample [][]byte, n int) [][]byte {
	slices.SortFunc(sample, bytes.Compare)
	bounds := make([][]byte, n-1)
	for i := range bounds {
		bounds[i] = sample[(i+1)*len(sample)/n]
	}
	return bounds
}
