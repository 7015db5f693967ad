package measures

import "math/bits"

// levenshtein counts the insertions, deletions and substitutions between two
// sequences, by Myers' method: a word holds the differences between 64
// neighbouring cells of the usual table, and a few operations advance them all.
func levenshtein(rows, columns []Item) Scorer {
	var symbols alphabet
	a, b := symbols.spell(rows), symbols.spell(columns)
	matches := make([]uint64, symbols.size)
	total := 0
	for _, column := range b {
		total += len(column)
	}
	edges := make([]uint8, total)
	return func(row int, scores []float64) {
		texts := b[len(b)-len(scores):]
		for j, text := range texts {
			scores[j] = float64(len(text))
		}
		for i := range edges {
			edges[i] = rises
		}
		for pattern := a[row]; len(pattern) > 0; {
			strip := pattern[:min(len(pattern), 64)]
			pattern = pattern[len(strip):]
			for i, symbol := range strip {
				matches[symbol] |= 1 << i
			}
			edge := edges
			for j, text := range texts {
				scores[j] += float64(crossStrip(matches, len(strip), text, edge))
				edge = edge[len(text):]
			}
			for _, symbol := range strip {
				matches[symbol] = 0
			}
		}
	}
}

// rises marks a step of +1 along the edge between two strips; 2 marks one of -1.
const rises = 1

// crossStrip fills a strip of the table, up to 64 rows high. It replaces the steps along the
// strip's upper edge by those along its lower one, and returns how much its last column grows.
func crossStrip(matches []uint64, height int, text []int32, edge []uint8) int {
	up, down := ^uint64(0), uint64(0) // the rows at which the current column rises, and falls
	edge = edge[:len(text)]
	for j, symbol := range text {
		riseIn, fallIn := uint64(edge[j]&rises), uint64(edge[j]>>1)
		match := matches[symbol] | fallIn
		level := ((match&up + up) ^ up) | match | down // cells equal to their upper left neighbour
		rise, fall := down|^(level|up), up&level
		edge[j] = uint8(rise>>63 | fall>>63<<1)
		rise, fall = rise<<1|riseIn, fall<<1|fallIn
		up, down = fall|^(level|rise), rise&level
	}
	inStrip := ^uint64(0) >> (64 - height)
	return bits.OnesCount64(up&inStrip) - bits.OnesCount64(down&inStrip)
}
