package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserve spares the file system its accounting for each block. A failure shows in the write, if it matters.
func reserve(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

// startWriteBack does not wait. A failure shows in the sync.
func startWriteBack(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
