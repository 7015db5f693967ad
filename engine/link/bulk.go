package link

import (
	"bufio"
	"sync"
	"time"
)

// batchSize is how much Bulk hands to the connection at once, which idles briefly after each batch.
const batchSize = 4 * MaxFrame

// Bulk is a buffered writer for much data. It reads and compresses one batch while the last is sent.
type Bulk struct {
	*bufio.Writer
	batches batches
}

type batches struct {
	frames           *Frames
	packer           packer
	filling, leaving []byte
	gathered         int // in filling, before compression
	sending          sync.WaitGroup
	took             time.Duration // to send leaving
	err              error
}

var bulks = sync.Pool{New: func() any { return &Bulk{Writer: bufio.NewWriterSize(nil, MaxFrame)} }}

// Bulk takes the place of Write until End is called.
func (f *Frames) Bulk() *Bulk {
	b := bulks.Get().(*Bulk)
	b.batches = batches{frames: f, filling: b.batches.filling[:0], leaving: b.batches.leaving}
	b.Reset(&b.batches)
	return b
}

// End sends what is left. The writer must not be used again.
func (b *Bulk) End() error {
	defer bulks.Put(b)
	err := b.Flush()
	if err == nil {
		err = b.batches.send()
	}
	if b.batches.sending.Wait(); err != nil {
		return err
	}
	return b.batches.err
}

func (b *batches) Write(p []byte) (int, error) {
	for taken := 0; taken < len(p); taken += MaxFrame {
		payload := p[taken:min(taken+MaxFrame, len(p))]
		b.filling = b.packer.pack(b.filling, payload)
		if b.gathered += len(payload); b.gathered >= batchSize {
			if err := b.send(); err != nil {
				return taken, err
			}
		}
	}
	return len(p), nil
}

func (b *batches) send() error {
	if b.sending.Wait(); b.err != nil {
		return b.err
	}
	if b.took > 0 {
		b.packer.linkRate = float64(len(b.leaving)) / b.took.Seconds()
	}
	b.filling, b.leaving, b.gathered = b.leaving[:0], b.filling, 0
	b.sending.Go(func() {
		b.frames.writing.Lock()
		defer b.frames.writing.Unlock()
		began := time.Now()
		_, b.err = b.frames.conn.Write(b.leaving)
		b.took = time.Since(began)
	})
	return nil
}
