package worker

import (
	"bytes"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/store/files"
)

// bay is a directory and a status pipe, which programs use one after another.
type bay struct {
	dir, work, statusPath string
	status                int // the descriptor
	lines                 statusLines
	buffer                []byte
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
		_, _ = unix.Read(b.status, b.buffer) // what an earlier task's stray said is not this one's
		return b, nil
	}
	dir, err := s.newPlace("program-", "work")
	if err != nil {
		return nil, err
	}
	b := &bay{dir: dir, work: filepath.Join(dir, "work"), statusPath: filepath.Join(dir, "status"), buffer: make([]byte, 64<<10)}
	if err = unix.Mkfifo(b.statusPath, 0o600); err == nil {
		// Held open for writing too, it never ends and never makes a writer wait to open it.
		b.status, err = unix.Open(b.statusPath, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: b.statusPath, Err: err}
	}
	return b, nil
}

func (s *session) returnBay(b *bay) {
	if _, err := os.Lstat(b.statusPath); err != nil || outcome.Clear(b.work) != nil {
		b.close()
		return
	}
	restore(s, &s.bays, b)
}

func (b *bay) close() {
	_ = unix.Close(b.status)   // nothing was written to it here
	_ = files.RemoveAll(b.dir) // it goes with the job at the latest
}

// statusLines gives a meter the lines of the status pipe.
type statusLines struct {
	meter   *outcome.Meter
	partial []byte
}

func (s *statusLines) Write(p []byte) (int, error) {
	const longest = 4 << 10
	for line := range bytes.Lines(p) {
		s.partial = append(s.partial, line[:min(len(line), longest-len(s.partial))]...)
		if line[len(line)-1] == '\n' {
			s.flush()
		}
	}
	return len(p), nil
}

func (s *statusLines) flush() {
	s.meter.Obey(string(s.partial))
	s.partial = s.partial[:0]
}
