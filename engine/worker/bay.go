package worker

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/store/files"
)

// fence is a line that the worker writes to a status pipe to learn that all before it were read.
const fence = "\x00fence"

// bay is a directory and a status pipe, which programs use one after another.
type bay struct {
	dir, work string
	pipe      *os.File
	meter     atomic.Pointer[outcome.Meter]
	fenced    chan struct{}
}

// newPlace makes a directory in the job's scratch space, with the given ones in it.
func (s *session) newPlace(prefix string, inside ...string) (string, error) {
	dir, err := os.MkdirTemp(s.depot.Scratch, prefix)
	for _, name := range inside {
		if err == nil {
			err = os.Mkdir(filepath.Join(dir, name), 0o777)
		}
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (s *session) takeBay() (*bay, error) {
	if b := borrow(s, &s.bays); b != nil {
		return b, nil
	}
	dir, err := s.newPlace("program-", "work")
	if err != nil {
		return nil, err
	}
	b := &bay{dir: dir, work: filepath.Join(dir, "work"), fenced: make(chan struct{}, 1)}
	status := filepath.Join(dir, "status")
	if err := unix.Mkfifo(status, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: status, Err: err}
	}
	// Held open for writing too, it never ends and never makes a writer wait to open it.
	if b.pipe, err = os.OpenFile(status, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	go b.listen()
	return b, nil
}

func (b *bay) listen() {
	defer close(b.fenced)
	lines := bufio.NewReader(b.pipe)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		if text := string(line); strings.HasPrefix(text, fence) {
			b.fenced <- struct{}{}
		} else if meter := b.meter.Load(); meter != nil {
			meter.Obey(text)
		}
	}
}

// settle returns once every status line written so far has been applied.
func (b *bay) settle() {
	if _, err := b.pipe.WriteString("\n" + fence + "\n"); err == nil {
		<-b.fenced
	}
}

func (s *session) returnBay(b *bay) {
	b.meter.Store(nil)
	if _, err := os.Lstat(b.pipe.Name()); err != nil || outcome.Clear(b.work) != nil {
		b.close()
		return
	}
	restore(s, &s.bays, b)
}

func (b *bay) close() {
	_, _ = b.pipe.WriteString("\n") // where a pipe cannot be polled, only a line ends the read
	b.pipe.Close()
	_ = files.RemoveAll(b.dir) // it goes with the job at the latest
}
