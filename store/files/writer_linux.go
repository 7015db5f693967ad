package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// These are only hints. A failure that matters shows in a write or in the sync.

func allot(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

func bypassCache(file *os.File, bypass bool) {
	flags := 0
	if bypass {
		flags = unix.O_DIRECT
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
}

func startWriteBack(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
