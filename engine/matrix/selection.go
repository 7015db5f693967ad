package matrix

import (
	"cmp"
	"math"
	"slices"
)

// Selection says which cells are kept. It never keeps a NaN.
type Selection struct {
	Min, Max   float64
	Top        int  // if not 0, only this many of each row: the best, and among equals the first
	Lowest     bool // the lowest scores are the best
	NoDiagonal bool
}

// A candidate's merit is its score, negated if the lowest is the best.
type candidate struct {
	column int
	merit  float64
}

func (s *Selection) sign() float64 {
	if s.Lowest {
		return -1
	}
	return 1
}

func (s *Selection) admits(row, column int, score float64) bool {
	return score >= s.Min && score <= s.Max && (row != column || !s.NoDiagonal)
}

// noFloors returns floors that nothing is below, not even minus infinity.
func noFloors(rows int) []float64 { return slices.Repeat([]float64{math.NaN()}, rows) }

func (b *Block) offer(row, column int, score float64) {
	s, i := b.Selection, row-b.firstRow
	if s.Top == 0 {
		b.emitScore(row, column, score)
	} else if merit := s.sign() * score; !(merit <= b.floors[i]) {
		if b.best[i] = append(b.best[i], candidate{column, merit}); len(b.best[i]) >= 2*s.Top {
			b.trim(i)
		}
	}
}

// trim sorts a row's candidates and drops all but the best.
func (b *Block) trim(i int) {
	best, top := b.best[i], b.Selection.Top
	slices.SortFunc(best, func(x, y candidate) int {
		if x.merit == y.merit {
			return x.column - y.column
		}
		return cmp.Compare(y.merit, x.merit)
	})
	if top > 0 && len(best) >= top {
		b.best[i], b.floors[i] = best[:top], best[top-1].merit
	}
}
