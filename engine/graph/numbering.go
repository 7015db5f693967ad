package graph

import "github.com/tfengine/tfengine/engine/records"

// smallIDs bounds the ids that index an array. Most edge lists number their
// vertices, and an array is a tenth the size of a hash table, so it stays in the cache.
const smallIDs = 1 << 22

// numbering numbers ids in the order in which they are first seen.
type numbering struct {
	*names
	small  []uint32 // by the id's value: its number plus one
	others *records.Table
}

func numberingOf(known *names) *numbering {
	n := &numbering{names: known, others: records.NewTable()}
	for i := range known.len() {
		n.put(known.at(i), i)
	}
	return n
}

// smallValue reads an id that is a small number, written without leading zeros.
func smallValue(id []byte) (value int, ok bool) {
	if len(id) == 0 || len(id) > 7 || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for _, digit := range id {
		if digit-'0' > 9 {
			return 0, false
		}
		value = value*10 + int(digit-'0')
	}
	return value, value < smallIDs
}

// put returns the number of an id. A new one gets next.
func (n *numbering) put(id []byte, next int) int {
	value, isSmall := smallValue(id)
	if !isSmall {
		number, added := n.others.Put(id)
		if added {
			*number = uint64(next)
		}
		return int(*number)
	}
	if value >= len(n.small) {
		n.small = append(n.small, make([]uint32, value+1-len(n.small))...)
	}
	if n.small[value] == 0 {
		n.small[value] = uint32(next + 1)
	}
	return int(n.small[value] - 1)
}

// of returns the number of an id, which it adds if it is new.
func (n *numbering) of(id []byte) int {
	number := n.put(id, n.len())
	if number == n.len() {
		n.add(id)
	}
	return number
}

func (n *numbering) find(id []byte) (number int, found bool) {
	value, isSmall := smallValue(id)
	if !isSmall {
		stored, found := n.others.Get(id)
		return int(stored), found
	}
	if value >= len(n.small) {
		return 0, false
	}
	return int(n.small[value]) - 1, n.small[value] > 0
}
