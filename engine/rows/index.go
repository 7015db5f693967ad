package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/tfengine/tfengine/engine/keymap"
	"github.com/tfengine/tfengine/store/pages"
)

const (
	linkSize = 4
	// entryReach is how far into an entry the next steps usually read.
	entryReach = 48
	// firstEntry is the least place that is an offset in Index.entries, not a number in Index.common.
	firstEntry = 1024
)

// Index holds the small side of a join in memory.
type Index struct {
	reader *Reader
	keys   *keymap.Map // gives the place of a key's last row
	// An entry is the place of its key's previous row or 0, then a stored row as a cell.
	entries []byte
	common  []commonRow
	numbers *keymap.Map // of the common rows, by their stored form
	touched byte        // keeps the early loads from being optimised away
}

// A commonRow is kept decoded, and once for all the keys that have it. A table of attributes often has few others.
type commonRow struct {
	Row
	keyCells []int
}

// NewIndex loads stored rows under their keys. Size is about how many bytes they take.
func NewIndex(reader *Reader, size int64) (*Index, error) {
	x := &Index{reader: reader, keys: keymap.New(int(size)), common: make([]commonRow, 1), numbers: keymap.New(0)}
	x.entries = make([]byte, firstEntry)
	var copies keymap.Copies
	var values [keymap.BatchSize][]byte
	batch, add := x.keys.NewBatch(), func(i int, previous uint32) uint32 { return x.add(values[i], previous) }
	for key, value, ok := reader.Next(); ok; key, value, ok = reader.Next() {
		if len(key) == 0 {
			continue
		}
		if values[batch.Len()] = copies.Of(value); batch.Add(key) || copies.Many() {
			batch.Update(add)
			copies.Reset()
		}
		if len(x.entries) > math.MaxInt32 {
			return nil, errors.New("the rows to look up are over 2 GiB; join by merging instead")
		}
	}
	batch.Update(add)
	return x, reader.Err()
}

// add keeps a row and returns its place.
func (x *Index) add(value []byte, previous uint32) uint32 {
	const longestCommon = 256
	if previous == 0 && len(x.common) < firstEntry && len(value) > 0 && len(value) <= longestCommon {
		number := x.numbers.Number(value)
		if int(number) == len(x.common) {
			x.common = append(x.common, newCommonRow(x.reader.Row(sameAsKey, value)))
		}
		return number
	}
	place, entries := uint32(len(x.entries)), pages.Grown(x.entries, linkSize+binary.MaxVarintLen32+len(value))
	x.entries = appendCell(binary.LittleEndian.AppendUint32(entries, previous), value)
	return place
}

func newCommonRow(row *Row) commonRow {
	common := commonRow{Row: *NewRow(row.Shape)}
	for i, cell := range row.Cells {
		if common.Cells[i] = bytes.Clone(cell); bytes.Equal(cell, sameAsKey) {
			common.keyCells = append(common.keyCells, i)
		}
	}
	return common
}

// load reads the entries at these places ahead, so that the cache misses overlap.
func (x *Index) load(places []uint32) {
	if len(x.entries) == firstEntry {
		return
	}
	var touched byte
	for _, place := range places {
		touched += x.entries[place] + x.entries[min(int(place)+entryReach, len(x.entries)-1)]
	}
	x.touched = touched
}

func (x *Index) previous(place uint32) uint32 {
	if place < firstEntry {
		return 0
	}
	return binary.LittleEndian.Uint32(x.entries[place:])
}

func (x *Index) row(key []byte, place uint32) *Row {
	if place >= firstEntry {
		value, _ := cutCell(x.entries[place+linkSize:])
		return x.reader.Row(key, value)
	}
	common := &x.common[place]
	for _, i := range common.keyCells {
		common.Cells[i] = key
	}
	return &common.Row
}
