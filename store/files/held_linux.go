package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// advertise adds a lock that Held can see: on Linux, nothing can ask about an flock without taking it.
func advertise(file *os.File) {
	_ = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) // the flock is the one that guards
}
