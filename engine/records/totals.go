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
	fold   Fold
	folded int // how many numbers went into the table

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

// repeats returns the share of the numbers whose key was there already.
func (t *totals) repeats() float64 { return 1 - float64(t.Len())/float64(t.folded) }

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

// addEach is add for the keys text[bounds[0]:bounds[1]], text[bounds[2]:bounds[3]] and so on, whose bounds ascend.
func (t *totals) addEach(text []byte, bounds []int, n float64) {
	for len(bounds) >= 2 && bounds[len(bounds)-2]+16 > cap(text) { // too near the end for packPadded
		t.add(text[bounds[len(bounds)-2]:bounds[len(bounds)-1]], n)
		bounds = bounds[:len(bounds)-2]
	}
	for len(bounds) >= 2 {
		batch := bounds[:min(len(bounds), 2*(batchSize-t.waiting))]
		bounds = bounds[len(batch):]
		if t.addShort(text[:cap(text)], batch, math.Float64bits(n)) < len(batch)/2 {
			t.addOnlyLong(text, batch, n)
		}
		if t.waiting > batchSize/2 {
			t.flushShort()
		}
	}
}

// isLong is 1 or 0. Where short and long keys mix, a branch on it would be mispredicted.
func isLong(length int) int { return int(uint(maxInlineKey-length) >> 63) }

// addShort returns how many of the keys are short. The batch must have room for all.
func (t *totals) addShort(text []byte, bounds []int, operand uint64) int {
	free, taken := t.short[t.waiting:], 0
	for i := 1; i < len(bounds); i += 2 {
		start, end := bounds[i-1], bounds[i]
		lo, hi := packPadded((*[16]byte)(text[start:start+16]), end-start)
		free[taken] = slot{lo, hi, operand}
		taken += 1 - isLong(end-start)
	}
	t.waiting += taken
	return taken
}

func (t *totals) addOnlyLong(text []byte, bounds []int, n float64) {
	var places [batchSize]uint16
	count := 0
	for i := 1; i < len(bounds); i += 2 {
		places[count] = uint16(i)
		count += isLong(bounds[i] - bounds[i-1])
	}
	for _, i := range places[:count] {
		t.addLong(text[bounds[i-1]:bounds[i]], n)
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
	t.touched, t.waiting, t.folded = touched, 0, t.folded+len(batch)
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
	t.longs, t.longText, t.folded = t.longs[:0], t.longText[:0], t.folded+len(t.longs)
}

func (t *totals) update(value *uint64, added bool, n float64) {
	if !added {
		n = t.fold.apply(math.Float64frombits(*value), n)
	}
	*value = math.Float64bits(n)
}
