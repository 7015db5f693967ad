// Package parts defines the index that ends a partitioned file, so that one
// partition can be read or shipped without knowing what is in it.
//
// The file is its partitions back to back, then the offset at which each ends
// (8 bytes, little-endian), their count (4 bytes) and a versioned mark.
package parts

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tfengine/tfengine/store/files"
)

const (
	mark        = "tfparts1"
	trailerSize = int64(4 + len(mark))
)

// AppendIndex appends the index of partitions that end at the given offsets.
func AppendIndex(dst []byte, ends []int64) []byte {
	for _, end := range ends {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(end))
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(ends))), mark...)
}

// File is a partitioned file that is open.
type File struct {
	*files.Reader
	Count int
	name  string
	index int64
}

// Open reads how many partitions a file has. The caller closes it.
func Open(whole files.Section) (*File, error) {
	r, err := whole.Open()
	if err != nil {
		return nil, err
	}
	var trailer [trailerSize]byte
	_, err = r.ReadAt(trailer[:], whole.Length-trailerSize)
	count := int64(binary.LittleEndian.Uint32(trailer[:]))
	f := &File{Reader: r, Count: int(count), name: whole.Name, index: whole.Length - trailerSize - 8*count}
	if err != nil || string(trailer[4:]) != mark || f.index < 0 {
		r.Close()
		return nil, f.notPartitioned()
	}
	return f, nil
}

func (f *File) notPartitioned() error { return fmt.Errorf("%s is not a partitioned output", f.name) }

// Offsets returns where up to n partitions start, from first on, and where the last of them ends.
func (f *File) Offsets(first, n int) ([]int64, error) {
	if first < 0 || first >= f.Count {
		return nil, fmt.Errorf("%s has only %d partitions", f.name, f.Count)
	}
	offsets := make([]int64, min(n, f.Count-first)+1)
	encoded, unstored := make([]byte, 8*len(offsets)), max(1-first, 0) // the index has no entry for the start of the file
	_, err := f.ReadAt(encoded[8*unstored:], f.index+8*int64(first-1+unstored))
	for i := range offsets {
		offsets[i] = int64(binary.LittleEndian.Uint64(encoded[8*i:]))
	}
	if err != nil || offsets[0] < 0 || !slices.IsSorted(offsets) || offsets[len(offsets)-1] > f.index {
		return nil, f.notPartitioned()
	}
	return offsets, nil
}

// Select returns partition i, counted from 0, of a partitioned file.
func Select(whole files.Section, i int) (files.Section, error) {
	f, err := Open(whole)
	if err != nil {
		return files.Section{}, err
	}
	defer f.Close()
	offsets, err := f.Offsets(i, 1)
	if err != nil {
		return files.Section{}, err
	}
	return whole.Slice(offsets[0], offsets[1]-offsets[0]), nil
}
