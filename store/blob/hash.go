package blob

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// Hash identifies content: its 128-bit XXH3. It guards against accidents, not
// against whoever holds the cluster key.
type Hash [16]byte

// Sum hashes content.
func Sum(content []byte) Hash { return xxh3.Hash128(content).Bytes() }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Uint64 returns the first half of the hash.
func (h Hash) Uint64() uint64 { return binary.BigEndian.Uint64(h[:]) }

// MarshalBinary lets encoders treat a hash as a unit, not as 16 numbers.
func (h Hash) MarshalBinary() ([]byte, error) { return h[:], nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (h *Hash) UnmarshalBinary(data []byte) error {
	copy(h[:], data)
	return nil
}

// ID names a blob. Equal bytes from two owners are two blobs, so that dropping
// one task's output never removes what another has just made.
type ID struct {
	Hash  Hash
	Owner uint64
}

// IDSize is the length of an ID in binary.
const IDSize = len(Hash{}) + 8

// AppendTo appends the ID in binary.
func (id ID) AppendTo(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(append(dst, id.Hash[:]...), id.Owner)
}

func (id ID) String() string { return hex.EncodeToString(id.AppendTo(nil)) }

// MarshalBinary returns the ID in binary.
func (id ID) MarshalBinary() ([]byte, error) { return id.AppendTo(nil), nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (id *ID) UnmarshalBinary(data []byte) error {
	if len(data) != IDSize {
		return errors.New("not a blob ID")
	}
	id.Owner = binary.BigEndian.Uint64(data[copy(id.Hash[:], data):])
	return nil
}

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// SumFile hashes the content of a file.
func SumFile(path string) (Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return Hash{}, err
	}
	defer file.Close()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	hasher := xxh3.New()
	_, err = io.CopyBuffer(hasher, struct{ io.Reader }{file}, buffer[:])
	return hasher.Sum128().Bytes(), err
}
