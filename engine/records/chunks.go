package records

import (
	"math/bits"
	"sync"
)

const (
	minChunk     = 1 << 10
	maxChunk     = 256 << 10
	readiedAhead = 8 << 10
)

// chunkPools holds free chunks by the bit length of their size. Reusing them
// across tasks saves zeroing and page faults.
var chunkPools [bits.UintSize]sync.Pool

func newChunk(size int) []byte {
	if chunk, ok := chunkPools[bits.Len(uint(size))].Get().(*[]byte); ok {
		return *chunk
	}
	return make([]byte, 0, size)
}

// chunkSizeFor returns a power of two small enough that the partly filled
// chunk of every partition wastes little of the memory.
func chunkSizeFor(memory, partitions int) int {
	size := min(max(memory/partitions/8, minChunk), maxChunk)
	return 1 << (bits.Len(uint(size)) - 1)
}

// A bucket holds the records of one partition in file form. No record spans chunks.
type bucket struct {
	chunks [][]byte
	count  int
	ready  int // how much of the last chunk has been cleared
}

// add stores a record and returns the number of bytes newly allocated.
func (b *bucket) add(key, value []byte, chunkSize int) (allocated int) {
	need, last := len(key)+len(value)+maxLengths, len(b.chunks)-1
	if last < 0 || need > cap(b.chunks[last])-len(b.chunks[last]) {
		if need > chunkSize {
			b.chunks = append(b.chunks, make([]byte, 0, need))
		} else {
			b.chunks = append(b.chunks, newChunk(chunkSize))
		}
		last, b.ready = last+1, 0
		allocated = cap(b.chunks[last])
	}
	if c := b.chunks[last]; len(c)+need > b.ready {
		// Clearing brings the space into the cache at once. The processor does not follow the writes to many buckets.
		b.ready = min(len(c)+need+readiedAhead, cap(c))
		clear(c[len(c):b.ready])
	}
	b.chunks[last] = appendRecord(b.chunks[last], key, value)
	b.count++
	return allocated
}

func (b *bucket) release(chunkSize int) {
	for _, chunk := range b.chunks {
		if cap(chunk) == chunkSize {
			empty := chunk[:0]
			chunkPools[bits.Len(uint(chunkSize))].Put(&empty)
		}
	}
	*b = bucket{}
}

// arrivals yields a bucket's records in the order they were added.
type arrivals struct {
	chunks [][]byte
	unread []byte
}

func (a *arrivals) Err() error { return nil }

func (a *arrivals) Next() (key, value []byte, ok bool) {
	if len(a.unread) == 0 {
		if len(a.chunks) == 0 {
			return nil, nil, false
		}
		a.unread, a.chunks = a.chunks[0], a.chunks[1:]
	}
	b := a.unread
	k, v, end := bounds(b)
	a.unread = b[end:]
	return b[k:v], b[v:end], true
}
