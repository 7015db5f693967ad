package measures

import "slices"

// jaccard is the share of their distinct words that two items have in common.
// An index from each word to its columns makes words that are not shared cost nothing.
func jaccard(rows, columns []Item) Scorer {
	var words alphabet
	a, b := words.sets(rows), words.sets(columns)
	holders, sizes := make([][]int32, words.size), make([]int32, len(b))
	for column, set := range b {
		sizes[column] = int32(len(set))
		for _, word := range set {
			holders[word] = append(holders[word], int32(column))
		}
	}
	shared := make([]int32, len(b))
	return func(row int, scores []float64) {
		first := len(b) - len(scores)
		clear(shared)
		for _, word := range a[row] {
			for _, column := range holders[word] {
				shared[column]++
			}
		}
		size := int32(len(a[row]))
		for j, common := range shared[first:] {
			if either := size + sizes[first+j] - common; either > 0 {
				scores[j] = float64(common) / float64(either)
			} else {
				scores[j] = 1 // two empty sets are equal
			}
		}
	}
}

func (a *alphabet) sets(items []Item) [][]int32 {
	sets := make([][]int32, len(items))
	for i := range items {
		set := a.numbers(items[i].words())
		slices.Sort(set)
		sets[i] = slices.Compact(set)
	}
	return sets
}
