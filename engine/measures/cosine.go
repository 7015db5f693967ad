package measures

import "math"

// lanes is how many columns are summed side by side, so that the additions need not wait for each other.
const lanes = 4

// cosine is the cosine of the angle between two vectors, and 0 if either is zero.
func cosine(rows, columns []Item) Scorer {
	a, aSquares := vectors(rows)
	b, bSquares := vectors(columns)
	groups := make([][][lanes]float64, (len(b)+lanes-1)/lanes)
	for j, vector := range b {
		if j%lanes == 0 {
			groups[j/lanes] = make([][lanes]float64, len(vector))
		}
		for i, x := range vector {
			groups[j/lanes][i][j%lanes] = x
		}
	}
	dots := make([]float64, lanes*len(groups))
	return func(row int, scores []float64) {
		first := len(b) - len(scores)
		for g := first / lanes; g < len(groups); g++ {
			dotGroup(a[row], groups[g], dots[lanes*g:])
		}
		for j := range scores {
			if squares := aSquares[row] * bSquares[first+j]; squares > 0 {
				scores[j] = max(min(dots[first+j]/math.Sqrt(squares), 1), -1)
			} else {
				scores[j] = 0
			}
		}
	}
}

// dotGroup converts each product, which forbids a fused multiply-add: every machine must give the same bits.
func dotGroup(vector []float64, group [][lanes]float64, dots []float64) {
	var p, q, r, s float64
	group = group[:len(vector)]
	for i, x := range vector {
		y := &group[i]
		p, q, r, s = p+float64(x*y[0]), q+float64(x*y[1]), r+float64(x*y[2]), s+float64(x*y[3])
	}
	dots[0], dots[1], dots[2], dots[3] = p, q, r, s
}

// vectors also returns their squared lengths. Each is scaled by a power of two, which is exact, so that none overflows.
func vectors(items []Item) (all [][]float64, squares []float64) {
	all, squares = make([][]float64, len(items)), make([]float64, len(items))
	for i := range items {
		vector, _ := items[i].vector() // Width has checked it
		largest := 0.0
		for _, x := range vector {
			largest = max(largest, math.Abs(x))
		}
		_, exponent := math.Frexp(largest)
		for k, x := range vector {
			vector[k] = math.Ldexp(x, -exponent)
			squares[i] += float64(vector[k] * vector[k])
		}
		all[i] = vector
	}
	return all, squares
}
