package records

import "github.com/zeebo/xxh3"

// A Probe is a key made ready for a Table, so that many can be looked up together.
type Probe struct{ lo, hi uint64 }

// ProbeOf packs a short key, or hashes a long one.
func ProbeOf(key []byte) Probe {
	if len(key) > maxInlineKey {
		return Probe{xxh3.Hash(key), longKeyMark}
	}
	lo, hi := pack(key)
	return Probe{lo, hi}
}

// Load reads ahead what the probes lead to, so that the cache misses overlap.
// Keep the result, or the reads are optimised away.
func (t *Table) Load(probes []Probe) (touched uint64) {
	const cachedSlots = 1 << 12
	if len(t.slots) <= cachedSlots {
		return 0
	}
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for _, p := range probes {
		home := p.lo
		if p.hi < longKeyMark {
			home = mix(p.lo, p.hi)
		}
		touched += slots[home&mask].lo + slots[(home+1)&mask].value
	}
	for i := 0; i < len(probes) && len(t.long) > 0; i++ {
		if s := &slots[probes[i].lo&mask]; s.lo == probes[i].lo && s.hi >= longKeyMark {
			at := int(s.hi &^ longKeyMark)
			touched += uint64(t.long[at] + t.long[min(at+cacheLine, len(t.long)-1)])
		}
	}
	return touched
}

// PutProbed is Put for a key and its Probe.
func (t *Table) PutProbed(p Probe, key []byte) (value *uint64, added bool) {
	if p.hi < longKeyMark {
		return t.putShort(p.lo, p.hi)
	}
	return t.putLong(p.lo, key)
}

// GetProbed returns the value of a key, given its Probe, or else 0.
func (t *Table) GetProbed(p Probe, key []byte) uint64 { return t.find(p, key).value }

func (t *Table) find(p Probe, key []byte) *slot {
	if p.hi < longKeyMark {
		return t.findShort(p.lo, p.hi)
	}
	return t.findLong(p.lo, key)
}
