package measures

import "math/bits"

const stripHeight = 64

// levenshtein counts the insertions, deletions and substitutions between two
// sequences, by Myers' method: a word holds the differences between 64
// neighbouring cells of the usual table, and a few operations advance them all.
func levenshtein(rows, columns []Item) Scorer {
	var symbols alphabet
	a, b := symbols.spell(rows), symbols.spell(columns)
	matches := make([][2]uint64, symbols.size) // where each symbol is in two strips of the row
	var edges []uint8
	return func(row int, scores []float64) {
		texts, total := b[len(b)-len(scores):], 0
		for j, text := range texts {
			scores[j], total = float64(len(text)), total+len(text)
		}
		tall := len(a[row]) > 2*stripHeight
		if tall {
			edges = append(edges[:0], make([]uint8, total)...)
		}
		for pattern := a[row]; len(pattern) > 0; {
			height := min(len(pattern), stripHeight)
			if !tall {
				height = len(pattern)
			}
			for i, symbol := range pattern[:height] {
				matches[symbol][i/stripHeight] |= 1 << (i % stripHeight)
			}
			edge := edges
			for j, text := range texts {
				switch {
				case tall:
					scores[j] += float64(crossStrip(matches, text, edge).growth(height))
					edge = edge[len(text):]
				case height > stripHeight:
					upper, lower := crossTwoStrips(matches, text)
					scores[j] += float64(upper.growth(stripHeight) + lower.growth(height-stripHeight))
				default:
					scores[j] += float64(crossOnlyStrip(matches, text).growth(height))
				}
			}
			for _, symbol := range pattern[:height] {
				matches[symbol] = [2]uint64{}
			}
			pattern = pattern[height:]
		}
	}
}

// A column is one of a strip of the table: the rows at which it rises, and falls.
type column struct{ up, down uint64 }

var firstColumn = column{up: ^uint64(0)}

func (c column) growth(height int) int {
	inStrip := ^uint64(0) >> (stripHeight - height)
	return bits.OnesCount64(c.up&inStrip) - bits.OnesCount64(c.down&inStrip)
}

// across returns the rows in which the step to the next column is no rise, and in which it is a fall.
func (c column) across(match uint64) (noRise, fall uint64) {
	sum := match&c.up + c.up
	return (sum | (match | c.up)) &^ c.down, c.up&^sum | c.up&match
}

// next returns the next column, given the steps to it in the row above each.
func (c column) next(match, noRise, fall uint64) column {
	level := match | c.down
	return column{fall | noRise&^level, level &^ noRise}
}

// crossOnlyStrip returns the last column of a table of one strip, whose upper edge always rises.
func crossOnlyStrip(matches [][2]uint64, text []int32) column {
	c := firstColumn
	for _, symbol := range text {
		match := matches[symbol][0]
		noRise, fall := c.across(match)
		c = c.next(match, noRise<<1, fall<<1)
	}
	return c
}

// crossTwoStrips is faster than one after the other, as neither waits for its own last step.
func crossTwoStrips(matches [][2]uint64, text []int32) (upper, lower column) {
	upper, lower = firstColumn, firstColumn
	for _, symbol := range text {
		match := &matches[symbol]
		noRise, fall := upper.across(match[0])
		upper = upper.next(match[0], noRise<<1, fall<<1)
		noRiseIn, fallIn := noRise>>63, fall>>63
		noRise, fall = lower.across(match[1] | fallIn)
		lower = lower.next(match[1], noRise<<1+noRiseIn, fall<<1+fallIn)
	}
	return upper, lower
}

// crossStrip replaces the steps along a strip's upper edge by those along its
// lower one. In a step, bit 0 says that it is no rise, and bit 1 that it is a fall.
func crossStrip(matches [][2]uint64, text []int32, edge []uint8) column {
	c := firstColumn
	edge = edge[:len(text)]
	for j, symbol := range text {
		match, noRiseIn, fallIn := matches[symbol][0], uint64(edge[j]&1), uint64(edge[j]>>1)
		noRise, fall := c.across(match | fallIn)
		edge[j] = uint8(noRise>>63 | fall>>63<<1)
		c = c.next(match, noRise<<1+noRiseIn, fall<<1+fallIn)
	}
	return c
}
