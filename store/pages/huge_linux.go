package pages

import "golang.org/x/sys/unix"

func wantHuge(memory []byte) {
	if len(memory) > 0 {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only a hint
	}
}
