package matrix

import (
	"errors"

	"github.com/tfengine/tfengine/engine/records"
)

// ErrNotBlock says that records are not those of a block.
var ErrNotBlock = errors.New("these records are not a block of such a matrix")

// Join adds whole rows to sink, as one block. The source is blocks merged by row, from left to right.
func Join(source records.Source, selection *Selection, sink records.Sink) error {
	groups := records.NewGroups(source)
	for key, ok := groups.NextKey(); ok; key, ok = groups.NextKey() {
		if records.KindOf(key) != records.Number {
			return ErrNotBlock
		}
		if err := joinRow(int(records.NumberOf(key)), groups, selection, sink); err != nil {
			return err
		}
	}
	return groups.Err()
}

func joinRow(row int, pieces *records.Groups, selection *Selection, sink records.Sink) error {
	b := NewBlock(row, 1, selection, sink)
	for piece, ok := pieces.NextValue(); ok; piece, ok = pieces.NextValue() {
		switch {
		case records.KindOf(piece) != records.Tuple:
			return ErrNotBlock
		case selection == nil && b.cells[0] == nil:
			b.cells[0] = append(b.cells[0], piece...)
		case selection == nil:
			b.cells[0] = append(b.cells[0], piece[1:]...)
		default:
			column, rest := records.CutField(piece[1:])
			score, _ := records.CutField(rest)
			if records.KindOf(column) != records.Number || records.KindOf(score) != records.Number {
				return ErrNotBlock
			}
			b.Add(row, int(records.NumberOf(column)), records.NumberOf(score))
		}
	}
	return b.Finish()
}
