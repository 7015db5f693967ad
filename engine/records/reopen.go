package records

import (
	"io"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/store/files"
)

// reopened reads a section of a file without keeping it open, so that any number
// of them can be merged and an abandoned Reader needs no closing. It uses bare
// system calls because a wide shuffle does this for every producer and consumer.
type reopened files.Section

func (s reopened) ReadAt(b []byte, offset int64) (n int, err error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Open(s.Path, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: s.Path, Err: err}
	}
	defer unix.Close(fd)
	for n < len(b) {
		read, err := uninterrupted(func() (int, error) { return unix.Pread(fd, b[n:], s.Offset+offset+int64(n)) })
		if err != nil {
			return n, &fs.PathError{Op: "read", Path: s.Path, Err: err}
		}
		if read == 0 {
			return n, io.ErrUnexpectedEOF
		}
		n += read
	}
	return n, nil
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR {
			return n, err
		}
	}
}
