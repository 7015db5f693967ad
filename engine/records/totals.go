package records

import "math"

// totals folds numbers by key as they arrive. Short keys wait in a batch whose
// slots are all loaded before any is changed, so that the cache misses overlap.
type totals struct {
	*Table
	fold    Fold
	waiting int
	batch   [64]slot
	touched uint64 // keeps the early loads from being optimised away
}

// add reports whether the table may have grown.
func (t *totals) add(key []byte, n float64) bool {
	if len(key) > maxInlineKey {
		value, added := t.Put(key)
		t.update(value, added, n)
		return added
	}
	lo, hi := pack(key)
	t.batch[t.waiting] = slot{lo, hi, math.Float64bits(n)}
	if t.waiting++; t.waiting < len(t.batch) {
		return false
	}
	t.flush()
	return true
}

func (t *totals) flush() {
	batch, slots := t.batch[:t.waiting], t.slots
	var touched uint64
	for i := range batch {
		touched += slots[mix(batch[i].lo, batch[i].hi)&uint64(len(slots)-1)].hi
	}
	for i := range batch {
		value, added := t.putShort(batch[i].lo, batch[i].hi)
		t.update(value, added, math.Float64frombits(batch[i].value))
	}
	t.touched, t.waiting = touched, 0
}

func (t *totals) update(value *uint64, added bool, n float64) {
	if !added {
		n = t.fold.apply(math.Float64frombits(*value), n)
	}
	*value = math.Float64bits(n)
}
