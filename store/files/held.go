package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// Held reports whether some process has the Lock named by path. It never takes
// the lock, so asking keeps nobody out.
func Held(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return false, &os.PathError{Op: "test the lock", Path: path, Err: err}
	}
	return lock.Type != unix.F_UNLCK, nil
}
