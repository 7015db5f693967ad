package records

import (
	"math"

	"github.com/zeebo/xxh3"
)

const (
	batchSize = 256
	// longBatchSize is smaller because each long key costs two cache misses and a copy.
	longBatchSize, longBatchBytes = 32, 64 << 10
)

// totals folds numbers by key. Keys wait in batches, so that the cache misses of many overlap.
type totals struct {
	*Table
	fold Fold

	short   [batchSize]slot // keys with their operands
	homes   [batchSize]uint32
	waiting int

	longs    []longKey
	longText []byte
	touched  uint64 // keeps the early loads from being optimised away
}

type longKey struct {
	hash    uint64
	end     int // in longText
	operand float64
}

// add reports whether the table may have grown.
func (t *totals) add(key []byte, n float64) bool {
	if len(key) > maxInlineKey {
		return t.addLong(key, n)
	}
	lo, hi := pack(key)
	t.short[t.waiting] = slot{lo, hi, math.Float64bits(n)}
	if t.waiting++; t.waiting < batchSize {
		return false
	}
	t.flushShort()
	return true
}

// addEach is add for the keys text[bounds[0]:bounds[1]], text[bounds[2]:bounds[3]] and so on.
func (t *totals) addEach(text []byte, bounds []int, n float64) {
	operand, roomy := math.Float64bits(n), text[:cap(text)]
	for len(bounds) >= 2 {
		free := t.short[t.waiting:]
		i := 0
		for ; i < len(free) && 2*i+1 < len(bounds); i++ {
			start, end := bounds[2*i], bounds[2*i+1]
			if uint(end-start) > maxInlineKey || start+16 > len(roomy) {
				break
			}
			lo, hi := packPadded((*[16]byte)(roomy[start:]), end-start)
			free[i] = slot{lo, hi, operand}
		}
		if bounds, t.waiting = bounds[2*i:], t.waiting+i; t.waiting == batchSize {
			t.flushShort()
		} else if len(bounds) >= 2 {
			t.add(text[bounds[0]:bounds[1]], n)
			bounds = bounds[2:]
		}
	}
}

func (t *totals) addLong(key []byte, n float64) bool {
	t.longText = append(t.longText, key...)
	t.longs = append(t.longs, longKey{xxh3.Hash(key), len(t.longText), n})
	if len(t.longs) < longBatchSize && len(t.longText) < longBatchBytes {
		return false
	}
	t.flushLong()
	return true
}

func (t *totals) flush() {
	t.flushShort()
	t.flushLong()
}

func (t *totals) flushShort() {
	batch, slots := t.short[:t.waiting], t.slots
	homes := t.homes[:len(batch)]
	for i := range batch {
		homes[i] = uint32(mix(batch[i].lo, batch[i].hi)) & uint32(len(slots)-1)
	}
	var touched uint64
	for _, home := range homes {
		touched += slots[home].hi
	}
	adds := t.fold == Sum || t.fold == Count
	for i := range batch {
		key, n := &batch[i], math.Float64frombits(batch[i].value)
		if s := &slots[homes[i]]; (s.lo^key.lo)|(s.hi^key.hi) == 0 && adds {
			s.value = math.Float64bits(math.Float64frombits(s.value) + n)
			continue
		}
		value, added := t.putShort(key.lo, key.hi)
		t.update(value, added, n)
		slots = t.slots // if they have grown, the homes are only wrong guesses
	}
	t.touched, t.waiting = touched, 0
}

func (t *totals) flushLong() {
	var marks [longBatchSize]uint64
	for i, key := range t.longs {
		marks[i] = t.slots[key.hash&uint64(len(t.slots)-1)].hi
	}
	for _, mark := range marks[:len(t.longs)] {
		if mark >= longKeyMark {
			t.touched += uint64(t.long[mark&^longKeyMark])
		}
	}
	start := 0
	for _, key := range t.longs {
		value, added := t.putLong(key.hash, t.longText[start:key.end])
		t.update(value, added, key.operand)
		start = key.end
	}
	t.longs, t.longText = t.longs[:0], t.longText[:0]
}

func (t *totals) update(value *uint64, added bool, n float64) {
	if !added {
		n = t.fold.apply(math.Float64frombits(*value), n)
	}
	*value = math.Float64bits(n)
}
