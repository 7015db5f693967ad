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
	prefixes := make([]uint64, len(bounds))
	for i, bound := range bounds {
		prefixes[i] = sortPrefix(bound)
	}
	return func(key []byte) (int, error) {
		p := sortPrefix(key)
		low := countBelow(prefixes, p)
		if low == len(prefixes) || prefixes[low] != p {
			return low, nil
		}
		for high := countBelow(prefixes, p+1); low < high; {
			if middle := (low + high) / 2; bytes.Compare(bounds[middle], key) <= 0 {
				low = middle + 1
			} else {
				high = middle
			}
		}
		return low, nil
	}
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
