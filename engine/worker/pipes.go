package worker

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/store/files"
)

// nothing stands for a descriptor that is closed. poll passes over it.
const nothing = -1

// What pipes polls, in order.
const (
	stdoutPipe = iota
	stderrPipe
	statusPipe
	exitNotice
)

var devNull = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// pipes moves the bytes of one program. The goroutine that waits for the program
// does the reading too: for a short one, waking others would cost more than it does.
type pipes struct {
	child   [3]int
	polled  [exitNotice + 1]unix.PollFd
	to      [exitNotice]io.Writer
	buffer  []byte
	printed int64 // bytes read from stdout

	stdin, feeder *os.File
	feeding       sync.WaitGroup
	feedErr       error
}

// connect makes a program's pipes. The caller closes them, also after an error.
func (b *bay) connect(stdin []files.Section, stdout, stderr io.Writer) (p *pipes, err error) {
	p = &pipes{child: [3]int{nothing, nothing, nothing}, to: [...]io.Writer{stdout, stderr, &b.lines}, buffer: b.buffer}
	for i := range p.polled {
		p.polled[i] = unix.PollFd{Fd: nothing, Events: unix.POLLIN}
	}
	p.polled[statusPipe].Fd = int32(b.status)
	for i := range statusPipe {
		ends, err := process.Pipe()
		if err != nil {
			return p, err
		}
		p.polled[i].Fd, p.child[1+i] = int32(ends[0]), ends[1]
	}
	return p, p.feed(stdin)
}

func (p *pipes) feed(sections []files.Section) (err error) {
	if len(sections) == 0 {
		empty, err := devNull()
		p.child[0] = int(empty.Fd())
		return err
	}
	if p.stdin, p.feeder, err = os.Pipe(); err != nil {
		return err
	}
	p.child[0] = int(p.stdin.Fd())
	p.feeding.Go(func() {
		defer p.feeder.Close()
		// A program need not read all of its input.
		if err := files.Copy(p.feeder, sections...); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrDeadlineExceeded) {
			p.feedErr = err
		}
	})
	return nil
}

// pump waits at most patience for something to read, copies it, and reports whether there was any.
func (p *pipes) pump(patience time.Duration) (copied bool) {
	for {
		if _, err := unix.Poll(p.polled[:], int(patience.Milliseconds())); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	for i, to := range p.to {
		if p.polled[i].Revents == 0 {
			continue
		}
		n, err := unix.Read(int(p.polled[i].Fd), p.buffer)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if n > 0 {
			_, err = to.Write(p.buffer[:n])
			if copied = true; i == stdoutPipe {
				p.printed += int64(n)
			}
		}
		// Closing ends a program whose output cannot be kept; the writer has the error.
		if n <= 0 || err != nil {
			p.shut(i)
		}
	}
	return copied
}

func (p *pipes) shut(i int) {
	if fd := int(p.polled[i].Fd); fd != nothing && i != statusPipe { // that one is the bay's
		_ = unix.Close(fd) // nothing was written to it
	}
	p.polled[i] = unix.PollFd{Fd: nothing}
}

// await pumps until the group's first process has ended.
func (p *pipes) await(group *process.Group) process.Exit {
	const longestPause = 100 * time.Millisecond
	p.polled[exitNotice].Fd = int32(group.ExitNotice())
	defer p.shut(exitNotice)
	defer p.closeChild()
	// Until then, the ends of the outputs would be a second reason to wake.
	if p.polled[exitNotice].Fd == nothing {
		p.closeChild()
	}
	process.Glance(p.polled[:]) // many programs end this soon
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		if p.polled[exitNotice].Fd != nothing || p.isHeld() {
			p.pump(longestPause)
			pause = time.Millisecond / 2
		} else {
			p.pump(pause)
		}
		if exit, ended := group.Ended(); ended {
			return exit
		}
	}
}

// isHeld reports whether some process may still print.
func (p *pipes) isHeld() bool {
	return slices.ContainsFunc(p.polled[:statusPipe], func(output unix.PollFd) bool { return output.Fd != nothing })
}

func (p *pipes) closeChild() {
	for i := 1; i < len(p.child); i++ {
		if p.child[i] != nothing {
			_ = unix.Close(p.child[i]) // nothing was written to it here
			p.child[i] = nothing
		}
	}
	if p.stdin != nil {
		p.stdin.Close()
	}
}

// finish takes the bytes on their way, once the child's group is dead. A
// process that left the group may hold a pipe, and write to it, for ever.
func (p *pipes) finish() error {
	const largestPipe = 1 << 20
	for reads := 0; reads < largestPipe/len(p.buffer) && p.pump(0); reads++ {
	}
	p.stopFeeding()
	return p.feedErr
}

func (p *pipes) stopFeeding() {
	if p.feeder != nil {
		_ = p.feeder.SetDeadline(time.Now()) // fails only if it is closed already
		p.feeding.Wait()
	}
}

func (p *pipes) close() {
	p.closeChild()
	p.shut(stdoutPipe)
	p.shut(stderrPipe)
	p.stopFeeding()
}
