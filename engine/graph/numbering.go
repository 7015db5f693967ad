package graph

import (
	"github.com/tfengine/tfengine/engine/keymap"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/pages"
)

// arrayBytes is for ids that are small numbers, as those of most edge lists are.
const arrayBytes = 16 << 20

// numbering numbers ids from 0, in the order in which they are first seen.
type numbering struct {
	*names
	keys    *keymap.Map
	waiting *keymap.Batch
	scratch []byte
}

func numberingOf(known *names) *numbering {
	n := &numbering{names: known, keys: keymap.New(arrayBytes)}
	n.waiting = n.keys.NewBatch()
	for i := range known.len() {
		if n.await(known.at(i)) || i == known.len()-1 {
			n.waiting.Number()
		}
	}
	return n
}

// of returns the number of an id, which it adds if it is new.
func (n *numbering) of(id []byte) int {
	number := int(n.keys.Number(records.EncodeString(&n.scratch, id))) - 1
	if number == n.len() {
		n.add(id)
	}
	return number
}

func (n *numbering) find(id []byte) (number int, found bool) {
	number = int(n.keys.Find(records.EncodeString(&n.scratch, id))) - 1
	return number, number >= 0
}

// await holds an id for appendWaiting, and reports whether that must be called now.
func (n *numbering) await(id []byte) bool { return n.waiting.Add(records.EncodeString(&n.scratch, id)) }

// appendWaiting appends what `of` returns for each id that waits, in less time.
func (n *numbering) appendWaiting(numbers words) words {
	numbers = pages.Grown(numbers, 4*n.waiting.Len())
	for i, number := range n.waiting.Number() {
		if int(number) > n.len() {
			n.add(records.StringOf(n.waiting.Key(i)))
		}
		numbers = numbers.with(int(number) - 1)
	}
	return numbers
}
