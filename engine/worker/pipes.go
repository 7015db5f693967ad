package worker

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tfengine/tfengine/store/files"
)

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pipes connects a child's descriptors, in order, and moves their bytes.
type pipes struct {
	child, own []*os.File
	outputs    sync.WaitGroup
	feeding    sync.WaitGroup
	feedErr    error
	printed    atomic.Int64 // bytes read from stdout
}

func (p *pipes) input(sections []files.Section) error {
	if len(sections) == 0 {
		return p.open(os.DevNull)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	p.child, p.own = append(p.child, r), append(p.own, w)
	p.feeding.Go(func() {
		defer w.Close()
		// A program need not read all of its input.
		if err := files.Copy(w, sections...); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrDeadlineExceeded) {
			p.feedErr = err
		}
	})
	return nil
}

func (p *pipes) open(path string) error {
	file, err := os.Open(path)
	if err == nil {
		p.child = append(p.child, file)
	}
	return err
}

func (p *pipes) output(to io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	p.child, p.own = append(p.child, w), append(p.own, r)
	from := counted{r, new(atomic.Int64)}
	if len(p.child) == 2 {
		from.bytes = &p.printed
	}
	p.outputs.Go(func() {
		// Closing ends a program whose output cannot be kept; the writer has the error.
		defer r.Close()
		buffer := copyBuffers.Get().(*[64 << 10]byte)
		defer copyBuffers.Put(buffer)
		if _, err := io.CopyBuffer(to, from, buffer[:]); errors.Is(err, os.ErrDeadlineExceeded) {
			copyBuffered(to, r, buffer[:])
		}
	})
	return nil
}

type counted struct {
	io.Reader
	bytes *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

// copyBuffered copies what a pipe holds now, without waiting for more.
func copyBuffered(to io.Writer, pipe *os.File, buffer []byte) {
	const largestPipe = 1 << 20
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			for range largestPipe / len(buffer) {
				if n, _ := syscall.Read(int(fd), buffer); n > 0 {
					_, _ = to.Write(buffer[:n])
				}
			}
		})
	}
}

func (p *pipes) closeChild() {
	for _, file := range p.child {
		file.Close()
	}
	p.child = nil
}

// drained is closed when no process holds the outputs any more.
func (p *pipes) drained() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		p.outputs.Wait()
		close(done)
	}()
	return done
}

// finish waits for the bytes on their way, once the child's group is dead. A
// process that left the group may hold a pipe for ever.
func (p *pipes) finish() error {
	for _, file := range p.own {
		_ = file.SetDeadline(time.Now()) // fails only if it is closed already
	}
	p.outputs.Wait()
	p.feeding.Wait()
	return p.feedErr
}

func (p *pipes) close() {
	p.closeChild()
	for _, file := range p.own {
		file.Close()
	}
	p.outputs.Wait()
	p.feeding.Wait()
}
