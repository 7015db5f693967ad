package rows

import (
	"slices"

	"github.com/tfengine/tfengine/engine/keymap"
)

// A queue holds copies of rows of one shape, until their keys are looked up together.
type queue struct {
	keys   *keymap.Batch
	copies keymap.Copies
	shape  *Shape
	cells  [][]byte
	row    Row
}

// enqueue returns what adds rows to q, and calls empty whenever no more fit and at the end.
func (r *Run) enqueue(q *queue, key Keyer, empty func() error) Push {
	flush := func() error {
		at := r.at
		r.at = nil // the source has moved on
		if err := empty(); err != nil {
			return err
		}
		r.at, q.cells = at, q.cells[:0]
		q.copies.Reset()
		return nil
	}
	r.AtEnd(flush)
	return func(row *Row) error {
		k, err := key(row)
		if err == nil && row.Shape != q.shape {
			err = flush()
			q.shape = row.Shape
		}
		if err != nil {
			return err
		}
		for _, cell := range row.Cells {
			q.cells = append(q.cells, q.copies.Of(cell))
		}
		if q.keys.Add(k) || q.copies.Many() {
			return flush()
		}
		return nil
	}
}

func (q *queue) at(i int) *Row {
	width := len(q.shape.Names)
	q.row.Shape, q.row.Cells = q.shape, q.cells[i*width:][:width]
	return &q.row
}

// Unseen drops rows whose key has come before, as far as memory allows.
func (r *Run) Unseen(key Keyer, next Push) Push {
	seen := r.newMap()
	q := &queue{keys: seen.NewBatch()}
	return r.enqueue(q, key, func() error {
		known := uint32(seen.Len())
		for i, number := range q.keys.Number() {
			if number > known {
				known = number
				if err := next(q.at(i)); err != nil {
					return err
				}
			}
		}
		if seen.Size() > r.Storage.Memory/2 {
			seen.Clear()
		}
		return nil
	})
}

func (r *Run) newMap() *keymap.Map { return keymap.New(r.Storage.Memory / 8) }

// A lookup joins rows with an Index.
type lookup struct {
	queue
	index       *Index
	indexIsLeft bool
	join        *Join
	absent      *Row
	chain       []uint32
}

// Lookup joins each row with those that the index has for its key. The index is the
// right side, or the left if indexIsLeft; the rows in it that match nothing are never kept.
func (r *Run) Lookup(j *Join, key Keyer, index *Index, indexIsLeft bool) Push {
	l := &lookup{keys: index.keys.NewBatch(), index: index, indexIsLeft: indexIsLeft, join: j, absent: index.reader.absent()}
	return r.enqueue(&l.queue, key, l.matchAll)
}

func (l *lookup) matchAll() (err error) {
	places := l.keys.Find()
	l.index.load(places)
	for i, place := range places {
		switch {
		case l.index.previous(place) != 0:
			err = l.matchChain(l.at(i), l.keys.Key(i), place)
		case place != 0:
			err = l.pair(l.at(i), l.index.row(l.keys.Key(i), place))
		case l.join.KeepLeft:
			err = l.pair(l.at(i), l.absent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// matchChain pairs a row with several, in the order in which they were stored.
func (l *lookup) matchChain(row *Row, key []byte, last uint32) error {
	for l.chain = l.chain[:0]; last != 0; last = l.index.previous(last) {
		l.chain = append(l.chain, last)
	}
	for _, place := range slices.Backward(l.chain) {
		if err := l.pair(row, l.index.row(key, place)); err != nil {
			return err
		}
	}
	return nil
}

func (l *lookup) pair(row, match *Row) error {
	if l.indexIsLeft {
		row, match = match, row
	}
	return l.join.push(row, match)
}
