package rows

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// scattered returns a slice of n items that will be read at random. A large one
// asks for huge pages, which spare most reads a walk through the page tables.
func scattered[T any](n int) []T {
	items := make([]T, n)
	start := unsafe.Pointer(unsafe.SliceData(items))
	size, skipped := n*int(unsafe.Sizeof(items[0])), int(-uintptr(start)%hugePage)
	if whole := (size - skipped) / hugePage * hugePage; whole > 0 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, skipped)), whole), unix.MADV_HUGEPAGE) // only a hint
	}
	return items
}
