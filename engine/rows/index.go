package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	linkSize  = 4
	batchSize = 64
	// entryReach is how far into an entry the next steps usually read.
	entryReach = 48
)

// Index holds the small side of a join in memory. Unlike a records.Table it is
// made at its final size and keeps several rows for a key, in a third of the space.
type Index struct {
	reader *Reader
	// An entry is the offset of its key's next entry or 0, then its key and its value as cells.
	entries []byte
	// A slot is 32 bits of a key's hash above the offset of its first entry, or 0.
	slots   []uint64
	shift   uint
	touched uint64 // keeps the early loads from being optimised away
}

// NewIndex loads stored rows under their keys. Size is about how many bytes they take.
func NewIndex(reader *Reader, size int64) (*Index, error) {
	x := &Index{reader: reader, entries: scattered[byte](int(min(size+size/4+64, math.MaxInt32)))[:1]}
	var offsets []uint32
	for key, value, ok := reader.Next(); ok; key, value, ok = reader.Next() {
		if len(x.entries) > math.MaxInt32 {
			return nil, errors.New("the rows to look up are over 2 GiB; join by merging instead")
		}
		if len(key) > 0 {
			offsets = append(offsets, uint32(len(x.entries)))
			x.entries = appendCell(appendCell(append(x.entries, 0, 0, 0, 0), key), value)
		}
	}
	width := bits.Len(uint(len(offsets)*3/2 + 1))
	x.slots, x.shift = scattered[uint64](1<<width), uint(64-width)
	for end := len(offsets); end > 0; end -= batchSize { // backwards, which leaves each chain in order
		x.insert(offsets[max(end-batchSize, 0):end])
	}
	return x, reader.Err()
}

func (x *Index) key(offset uint32) []byte {
	key, _ := cutCell(x.entries[offset+linkSize:])
	return key
}

func (x *Index) insert(offsets []uint32) {
	var hashes [batchSize]uint64
	for i, offset := range offsets {
		hashes[i] = xxh3.Hash(x.key(offset))
	}
	x.loadSlots(hashes[:len(offsets)])
	for i := len(offsets) - 1; i >= 0; i-- {
		slot := x.find(hashes[i], x.key(offsets[i]))
		binary.LittleEndian.PutUint32(x.entries[offsets[i]:], uint32(*slot))
		*slot = hashes[i]<<32 | uint64(offsets[i])
	}
}

// loadSlots reads ahead, so that the cache misses of a batch overlap.
func (x *Index) loadSlots(hashes []uint64) {
	var touched uint64
	for _, hash := range hashes {
		touched += x.slots[hash>>x.shift]
	}
	x.touched = touched
}

// loadEntries is loadSlots for the entries that the slots lead to.
func (x *Index) loadEntries(hashes []uint64) {
	var offsets [batchSize]uint32
	for i, hash := range hashes {
		offsets[i] = uint32(x.slots[x.candidate(hash, hash>>x.shift)])
	}
	var touched byte
	for _, offset := range offsets[:len(hashes)] {
		touched += x.entries[offset] + x.entries[min(int(offset)+entryReach, len(x.entries)-1)]
	}
	x.touched = uint64(touched)
}

// candidate returns the first slot from i on that is empty or has this hash.
func (x *Index) candidate(hash, i uint64) uint64 {
	for mask := uint64(len(x.slots) - 1); ; i++ {
		if slot := x.slots[i&mask]; slot>>32 == uint64(uint32(hash)) || slot == 0 {
			return i & mask
		}
	}
}

func (x *Index) find(hash uint64, key []byte) *uint64 {
	for i := hash >> x.shift; ; i++ {
		i = x.candidate(hash, i)
		if slot := &x.slots[i]; *slot == 0 || bytes.Equal(x.key(uint32(*slot)), key) {
			return slot
		}
	}
}

// A lookup joins rows with an Index, a batch at a time.
type lookup struct {
	*Index
	run     *Run
	join    *Join
	pair    func(row, match *Row) error
	absent  *Row
	row     Row
	waiting []byte // the key and the cells of each row of the batch
	hashes  []uint64
}

// Lookup joins each row with those that the index has for its key. The index is the
// right side, or the left if indexIsLeft; the rows in it that match nothing are never kept.
func (r *Run) Lookup(j *Join, key Keyer, index *Index, indexIsLeft bool) Push {
	l := &lookup{Index: index, run: r, join: j, pair: j.push, absent: index.reader.absent()}
	if indexIsLeft {
		l.pair = func(row, match *Row) error { return j.push(match, row) }
	}
	r.AtEnd(l.flush)
	return func(row *Row) error {
		k, err := key(row)
		if err == nil && (row.Shape != l.row.Shape || len(l.hashes) == batchSize || len(l.waiting) > 1<<20) {
			err = l.flush()
			l.row.Shape, l.row.Cells = row.Shape, append(l.row.Cells[:0], row.Cells...)
		}
		if err != nil {
			return err
		}
		waiting := appendCell(l.waiting, k)
		for _, cell := range row.Cells {
			waiting = appendCell(waiting, cell)
		}
		l.waiting, l.hashes = waiting, append(l.hashes, xxh3.Hash(k))
		return nil
	}
}

func (l *lookup) flush() error {
	at, rest, hashes := l.run.at, l.waiting, l.hashes
	l.run.at, l.waiting, l.hashes = nil, rest[:0], hashes[:0] // the source has moved on
	l.loadSlots(hashes)
	l.loadEntries(hashes)
	for _, hash := range hashes {
		var key []byte
		key, rest = cutCell(rest)
		for i := range l.row.Cells {
			l.row.Cells[i], rest = cutCell(rest)
		}
		if err := l.match(uint32(*l.find(hash, key))); err != nil {
			return err
		}
	}
	l.run.at = at
	return nil
}

func (l *lookup) match(offset uint32) error {
	if offset == 0 && l.join.KeepLeft {
		return l.pair(&l.row, l.absent)
	}
	for ; offset != 0; offset = binary.LittleEndian.Uint32(l.entries[offset:]) {
		key, rest := cutCell(l.entries[offset+linkSize:])
		value, _ := cutCell(rest)
		if err := l.pair(&l.row, l.reader.Row(key, value)); err != nil {
			return err
		}
	}
	return nil
}
