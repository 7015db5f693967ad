package files

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/tfengine/tfengine/store/pages"
)

const (
	blockSize    = pages.Huge
	queuedBlocks = 4
	sectorSize   = 4 << 10 // what is written past the cache must be a multiple of this
)

// A disk takes a huge page in one piece.
var blocks = sync.Pool{New: func() any { return pages.One() }}

// direct appends to a file in the background, past the page cache.
type direct struct {
	file    *os.File
	filling *[blockSize]byte
	filled  int
	queue   chan []byte // the starts of blocks
	stopped chan struct{}
	err     error // set before stopped is closed
}

// newDirect starts at the end of file, which is a multiple of sectorSize.
func newDirect(file *os.File) *direct {
	d := &direct{file: file, queue: make(chan []byte, queuedBlocks), stopped: make(chan struct{})}
	d.filling = blocks.Get().(*[blockSize]byte)
	go d.run()
	return d
}

func (d *direct) run() {
	defer close(d.stopped)
	bypassCache(d.file, true)
	defer bypassCache(d.file, false)
	for block := range d.queue {
		n, err := d.file.Write(block[:len(block)-len(block)%sectorSize])
		// The last bytes may not fill a sector, and not every file system that offers to bypass the cache can.
		if err == nil && n < len(block) || errors.Is(err, syscall.EINVAL) {
			bypassCache(d.file, false)
			_, err = d.file.Write(block[n:])
		}
		blocks.Put((*[blockSize]byte)(block[:blockSize]))
		if d.err = err; err != nil {
			return
		}
	}
}

// take copies as much of p as fits the present block.
func (d *direct) take(p []byte) (int, error) {
	n := copy(d.filling[d.filled:], p)
	if d.filled += n; d.filled == blockSize {
		select {
		case d.queue <- d.filling[:]:
			d.filling, d.filled = blocks.Get().(*[blockSize]byte), 0
		case <-d.stopped:
			return n, d.err
		}
	}
	return n, nil
}

func (d *direct) end() error {
	select {
	case d.queue <- d.filling[:d.filled]:
	case <-d.stopped:
	}
	close(d.queue)
	<-d.stopped
	return d.err
}
