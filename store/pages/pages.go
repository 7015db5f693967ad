// Package pages allocates memory in huge pages, where the system has them.
package pages

import "unsafe"

// Huge is the size of a huge page.
const Huge = 2 << 20

// Scattered returns a slice of n items that will be read at random. Huge pages
// spare most such reads a walk through the page tables.
func Scattered[T any](n int) []T {
	items := make([]T, n)
	wantHuge(wholePages(unsafe.Pointer(unsafe.SliceData(items)), n*int(unsafe.Sizeof(items[0]))))
	return items
}

// Grown returns items with room for n more, for a slice that will be read at random.
func Grown[T any](items []T, n int) []T {
	if n <= cap(items)-len(items) {
		return items
	}
	return regrown(items, n)
}

func regrown[T any](items []T, n int) []T {
	larger := Scattered[T](max(len(items)+n, 2*cap(items)))
	return larger[:copy(larger, items)]
}

// One returns a single page.
func One() *[Huge]byte {
	const size = 2*Huge - 1
	page := wholePages(unsafe.Pointer(new([size]byte)), size)
	wantHuge(page)
	return (*[Huge]byte)(page)
}

func wholePages(start unsafe.Pointer, size int) []byte {
	skipped := int(-uintptr(start) % Huge)
	if size < skipped+Huge {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Add(start, skipped)), (size-skipped)/Huge*Huge)
}
