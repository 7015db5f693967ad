// Package matrix keeps the cells of a block of a matrix, or the best of them,
// and joins blocks into rows.
//
// A block is records whose key is a row's number. For a full matrix the value is
// a tuple of that row's cells; for a Selection there is a tuple of column and
// score for each cell that is kept. Rows and columns count from 1.
package matrix

import (
	"github.com/tfengine/tfengine/engine/records"
)

// Block takes the cells of some rows. Each row must get its cells in the order of their columns.
type Block struct {
	Selection *Selection // nil keeps every cell
	sink      records.Sink
	firstRow  int

	cells  [][]byte      // by row, without a Selection
	best   [][]candidate // by row, with Selection.Top
	floors []float64     // by row: a merit that is no higher cannot be among the best

	key, value, number []byte
	err                error
}

// NewBlock returns a block that adds its records to sink, at the latest in Finish.
func NewBlock(firstRow, rows int, selection *Selection, sink records.Sink) *Block {
	b := &Block{Selection: selection, sink: sink, firstRow: firstRow}
	if selection == nil {
		b.cells = make([][]byte, rows)
	} else {
		b.best, b.floors = make([][]candidate, rows), noFloors(rows)
	}
	return b
}

// AddCell adds an encoded value to a block without a Selection.
func (b *Block) AddCell(row int, cell []byte) {
	cells := &b.cells[row-b.firstRow]
	if *cells == nil {
		*cells = []byte{byte(records.Tuple)}
	}
	*cells = records.AppendField(*cells, cell)
}

// Add adds a number.
func (b *Block) Add(row, column int, score float64) {
	if b.Selection == nil {
		b.number = records.AppendNumber(b.number[:0], score)
		b.AddCell(row, b.number)
	} else if b.Selection.admits(row, column, score) {
		b.offer(row, column, score)
	}
}

// AddAcross adds the scores of one row, from a column on.
func (b *Block) AddAcross(row, column int, scores []float64) {
	s := b.Selection
	if s == nil {
		for j, score := range scores {
			b.Add(row, column+j, score)
		}
		return
	}
	floor, sign, least, most := &b.floors[row-b.firstRow], s.sign(), s.Min, s.Max
	for j, score := range scores {
		if !(sign*score <= *floor) && score >= least && score <= most {
			b.Add(row, column+j, score)
		}
	}
}

// AddDown adds the scores of one column, from a row on.
func (b *Block) AddDown(row, column int, scores []float64) {
	s := b.Selection
	if s == nil {
		for i, score := range scores {
			b.Add(row+i, column, score)
		}
		return
	}
	floors, sign, least, most := b.floors[row-b.firstRow:][:len(scores)], s.sign(), s.Min, s.Max
	for i, score := range scores {
		if !(sign*score <= floors[i]) && score >= least && score <= most {
			b.Add(row+i, column, score)
		}
	}
}

func (b *Block) emit(row int, value []byte) {
	if b.err == nil {
		b.key = records.AppendNumber(b.key[:0], float64(row))
		b.err = b.sink.Add(b.key, value)
	}
}

func (b *Block) emitScore(row, column int, score float64) {
	b.value = append(b.value[:0], byte(records.Tuple))
	for _, n := range [2]float64{float64(column), score} {
		b.number = records.AppendNumber(b.number[:0], n)
		b.value = records.AppendField(b.value, b.number)
	}
	b.emit(row, b.value)
}

// Finish adds what the block holds to its sink.
func (b *Block) Finish() error {
	for i, cells := range b.cells {
		if cells != nil {
			b.emit(b.firstRow+i, cells)
		}
	}
	for i := range b.best {
		b.trim(i)
		for _, c := range b.best[i] {
			b.emitScore(b.firstRow+i, c.column, b.Selection.sign()*c.merit)
		}
	}
	return b.err
}
