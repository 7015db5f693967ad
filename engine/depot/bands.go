package depot

import (
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/parts"
)

const (
	// bandsFrom is the number of producers from which a shuffle is read in bands.
	bandsFrom    = 16
	bandsBudget  = 96 << 20
	mostBandSize = 128 << 10
	// leastBandWidth is how many partitions a band must hold to be worth keeping.
	leastBandWidth = 4
)

// bands keeps runs of neighbouring partitions in memory. The consumers of a wide
// shuffle each want a few bytes of every producer's blob, and run roughly in
// order, so one read of a blob serves many of them.
type bands struct {
	mu    sync.Mutex
	blobs map[blob.ID]*banded
	size  int
}

// banded has two bands of a blob, so that consumers on either side of a border do not evict each other's.
type banded struct {
	width int // partitions in a band; 0 if they are too large
	held  [2]band
}

type band struct {
	first   int
	offsets []int64
	content []byte // nil if the band is too large
}

func (b *band) size() int { return 8*len(b.offsets) + len(b.content) }

// fromBand returns the partition that a leaf stands for, if it is small. Others
// of a reading, and all faults, are left to the ordinary way of opening.
func (d *Depot) fromBand(leaf *wire.Source, among int) (files.Section, bool) {
	if among < bandsFrom || leaf.Kind != wire.Blob || leaf.View.Part <= 0 || leaf.View.Ranged {
		return files.Section{}, false
	}
	i := leaf.View.Part - 1
	b, known := d.bands.find(leaf.ID, i)
	if !known {
		var width int
		var err error
		if b, width, err = d.readBand(leaf, i, min(bandsBudget/3/among, mostBandSize)); err != nil {
			return files.Section{}, false
		}
		d.bands.keep(leaf.ID, width, b)
	}
	if i -= b.first; b.content == nil || i < 0 || i+1 >= len(b.offsets) {
		return files.Section{}, false
	}
	start, end := b.offsets[i]-b.offsets[0], b.offsets[i+1]-b.offsets[0]
	return files.InMemory(leaf.Name, b.content[start:end:end]), true
}

// readBand reads about size bytes around partition i.
func (d *Depot) readBand(leaf *wire.Source, i, size int) (b band, width int, err error) {
	began := time.Now()
	whole, err := d.stored(leaf)
	if err != nil {
		return b, 0, err
	}
	file, err := parts.Open(whole)
	if err != nil {
		return b, 0, err
	}
	defer file.Close()
	width = int(int64(size) * int64(file.Count) / whole.Length)
	if width < leastBandWidth || whole.Length > int64(file.Count)*wire.InlineLimit {
		return b, 0, nil
	}
	b.first = i - i%width
	if b.offsets, err = file.Offsets(b.first, width); err != nil {
		return b, 0, err
	}
	if length := b.offsets[len(b.offsets)-1] - b.offsets[0]; length <= 2*int64(size) {
		b.content = make([]byte, length)
		_, err = file.ReadAt(b.content, b.offsets[0])
	}
	if err == nil && d.Blobs.DamagedSince(leaf.ID, began) {
		err = blob.ErrMissing
	}
	return b, width, err
}

// find reports whether it is known what to do for partition i of a blob.
func (c *bands) find(id blob.ID, i int) (band, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	of := c.blobs[id]
	if of == nil || of.width == 0 {
		return band{}, of != nil
	}
	b := &of.held[i/of.width%2]
	return *b, b.offsets != nil && b.first == i-i%of.width
}

func (c *bands) keep(id blob.ID, width int, b band) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blobs == nil || c.size > bandsBudget {
		c.blobs, c.size = map[blob.ID]*banded{}, 0
	}
	if c.blobs[id] == nil {
		c.blobs[id] = &banded{}
	}
	of := c.blobs[id]
	if of.width = width; width > 0 {
		held := &of.held[b.first/width%2]
		c.size += b.size() - held.size()
		*held = b
	}
}

func (c *bands) forget(id blob.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if of := c.blobs[id]; of != nil {
		c.size -= of.held[0].size() + of.held[1].size()
		delete(c.blobs, id)
	}
}
