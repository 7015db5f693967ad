// Package parts defines the index that ends a partitioned file, so that one
// partition can be read or shipped without knowing what is in it.
//
// The file is its partitions back to back, then the offset at which each ends
// (8 bytes, little-endian), their count (4 bytes) and a versioned mark.
package parts

import (
	"encoding/binary"
	"fmt"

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

// Select returns partition i, counted from 0, of a partitioned file.
func Select(whole files.Section, i int) (files.Section, error) {
	r, err := whole.Open()
	if err != nil {
		return files.Section{}, err
	}
	defer r.Close()
	notPartitioned := func() (files.Section, error) {
		return files.Section{}, fmt.Errorf("%s is not a partitioned output", whole.Name)
	}

	var buf [16]byte
	if _, err := r.ReadAt(buf[:trailerSize], whole.Length-trailerSize); err != nil || string(buf[4:trailerSize]) != mark {
		return notPartitioned()
	}
	count := int64(binary.LittleEndian.Uint32(buf[:]))
	index := whole.Length - trailerSize - 8*count
	if i < 0 || int64(i) >= count {
		return files.Section{}, fmt.Errorf("%s has only %d partitions", whole.Name, count)
	}
	buf = [16]byte{}
	if i == 0 {
		_, err = r.ReadAt(buf[8:], index)
	} else {
		_, err = r.ReadAt(buf[:], index+8*int64(i-1))
	}
	start, end := int64(binary.LittleEndian.Uint64(buf[:])), int64(binary.LittleEndian.Uint64(buf[8:]))
	if err != nil || start < 0 || start > end || end > index {
		return notPartitioned()
	}
	return whole.Slice(start, end-start), nil
}
