package rows

import (
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/words"
)

// Words pushes each word of a column as an item. If all that next does is to count its
// items in counts, it is given only the first, by which it learns their type.
func Words(column *Column, next Push, counts *records.Store) Push {
	word := NewRow(Value)
	var found []int
	var direct bool
	return EachText(column, func(text []byte) error {
		var done int
		for ; len(text) > 0; text = text[done:] {
			found, done = words.Bounds(found, text)
			bounds := found
			for ; len(bounds) >= 2 && !direct; bounds, direct = bounds[2:], counts != nil {
				word.Cells[0] = text[bounds[0]:bounds[1]] // a word is its own encoding
				if err := next(word); err != nil {
					return err
				}
			}
			if direct {
				if err := counts.CountEach(text, bounds); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
