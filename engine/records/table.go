package records

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"runtime"

	"github.com/tfengine/tfengine/store/pages"
)

const (
	maxInlineKey = 15
	longKeyMark  = 0xff << 56
	slotSize     = 24
	firstSlots   = 256
)

// A slot holds a short key itself, so that finding it costs one cache miss:
// its bytes, zero-padded, with its length plus one as the last byte of hi.
// For a long key lo is its hash, and hi is longKeyMark plus its place in
// Table.long. An empty slot has hi == 0.
type slot struct{ lo, hi, value uint64 }

// Table maps keys to 64-bit values by open addressing. It holds no pointers
// for the garbage collector to follow. The zero Table is not usable.
type Table struct {
	slots []slot
	long  []byte // long keys, each after its length
	count int
}

// NewTable returns an empty table.
func NewTable() *Table { return &Table{slots: make([]slot, firstSlots)} }

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Size returns the bytes that the keys need: their slots at the highest load, and the long keys.
func (t *Table) Size() int { return 2*slotSize*t.count + len(t.long) }

// Clear removes every key and keeps the memory.
func (t *Table) Clear() {
	clear(t.slots)
	t.long, t.count = t.long[:0], 0
}

// Put returns the place of key's value, valid until the next Put. A key that
// was not there is added with the value 0.
func (t *Table) Put(key []byte) (value *uint64, added bool) { return t.PutProbed(ProbeOf(key), key) }

func (t *Table) putLong(hash uint64, key []byte) (value *uint64, added bool) {
	s := t.findLong(hash, key)
	if s.hi != 0 {
		return &s.value, false
	}
	hi := longKeyMark | uint64(len(t.long))
	t.long = append(binary.LittleEndian.AppendUint32(pages.Grown(t.long, 4+len(key)), uint32(len(key))), key...)
	return t.fill(s, hash, hi), true
}

// Get returns key's value.
func (t *Table) Get(key []byte) (value uint64, found bool) {
	s := t.find(ProbeOf(key), key)
	return s.value, s.hi != 0
}

// All yields every key, valid for that step, with its value. Sort them before
// putting them into another Table: in this order they would pile up in it.
func (t *Table) All() iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		var short [16]byte
		for i, s := range t.slots {
			if i%firstSlots == 0 && len(t.long) > 0 {
				t.loadLongKeys(t.slots[i : i+firstSlots])
			}
			var key []byte
			switch {
			case s.hi == 0:
				continue
			case s.hi >= longKeyMark:
				key = t.longKey(s.hi)
			default:
				binary.LittleEndian.PutUint64(short[:], s.lo)
				binary.LittleEndian.PutUint64(short[8:], s.hi)
				key = short[:short[15]-1]
			}
			if !yield(key, s.value) {
				return
			}
		}
	}
}

// loadLongKeys lets their cache misses overlap.
func (t *Table) loadLongKeys(slots []slot) {
	var touched byte
	for _, s := range slots {
		_, short := bits.Sub64(s.hi, longKeyMark, 0)
		touched += t.long[s.hi&^longKeyMark&(short-1)]
	}
	runtime.KeepAlive(touched)
}

func (t *Table) putShort(lo, hi uint64) (value *uint64, added bool) {
	s := t.findShort(lo, hi)
	if s.hi != 0 {
		return &s.value, false
	}
	return t.fill(s, lo, hi), true
}

func (t *Table) findShort(lo, hi uint64) *slot {
	mask := uint64(len(t.slots) - 1)
	for i := mix(lo, hi); ; i++ {
		if s := &t.slots[i&mask]; (s.lo^lo)|(s.hi^hi) == 0 || s.hi == 0 {
			return s
		}
	}
}

func (t *Table) findLong(hash uint64, key []byte) *slot {
	mask := uint64(len(t.slots) - 1)
	for i := hash; ; i++ {
		s := &t.slots[i&mask]
		if s.hi == 0 || s.lo == hash && s.hi >= longKeyMark && bytes.Equal(t.longKey(s.hi), key) {
			return s
		}
	}
}

func (t *Table) longKey(hi uint64) []byte {
	b := t.long[hi&^longKeyMark:]
	return b[4 : 4+binary.LittleEndian.Uint32(b)]
}

// fill gives the empty slot s to a new key, or another slot if the table must grow first.
func (t *Table) fill(s *slot, lo, hi uint64) *uint64 {
	if t.count++; 2*t.count > len(t.slots) {
		old := t.slots
		t.slots = pages.Scattered[slot](2 * len(old))
		for _, moved := range old {
			if moved.hi != 0 {
				*t.vacancy(moved.lo, moved.hi) = moved
			}
		}
		s = t.vacancy(lo, hi)
	}
	s.lo, s.hi = lo, hi
	return &s.value
}

func (t *Table) vacancy(lo, hi uint64) *slot {
	i, mask := lo, uint64(len(t.slots)-1)
	if hi < longKeyMark {
		i = mix(lo, hi)
	}
	for t.slots[i&mask].hi != 0 {
		i++
	}
	return &t.slots[i&mask]
}

// pack returns the two words that stand for a short key in a slot.
func pack(key []byte) (lo, hi uint64) {
	le, n := binary.LittleEndian, uint(len(key))
	switch {
	case cap(key) >= 16:
		return packPadded((*[16]byte)(key[:16]), len(key))
	case n >= 8:
		lo, hi = le.Uint64(key), le.Uint64(key[n-8:])>>(128-8*n)
	case n >= 4:
		lo = uint64(le.Uint32(key)) | uint64(le.Uint32(key[n-4:]))<<(8*(n-4))
	case n > 0:
		lo = uint64(key[0]) | uint64(key[n/2])<<(8*(n/2)) | uint64(key[n-1])<<(8*(n-1))
	}
	return lo, hi | uint64(n+1)<<56
}

// packPadded packs the first n bytes of b with no branch on n, which is hard to predict.
func packPadded(b *[16]byte, n int) (lo, hi uint64) {
	mask := &keyMasks[n&maxInlineKey]
	return binary.LittleEndian.Uint64(b[:]) & mask[0], binary.LittleEndian.Uint64(b[8:])&mask[1] | uint64(n+1)<<56
}

var keyMasks = func() (masks [maxInlineKey + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{^(math.MaxUint64 << (8 * n)), math.MaxUint64 >> (128 - 8*n)}
	}
	return masks
}()

// mix hashes a short key.
func mix(lo, hi uint64) uint64 {
	a, b := bits.Mul64(lo^0x9e3779b97f4a7c15, hi^0xc2b2ae3d27d4eb4f)
	a, b = bits.Mul64(a^b, 0xd6e8feb86659fd93)
	return a ^ b
}
