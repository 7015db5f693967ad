package measures

import "math/bits"

// hamming counts the places at which two sequences differ. Each 64 places are
// stored as one word for each bit of a symbol's number, so that DNA takes two.
func hamming(rows, columns []Item) Scorer {
	var symbols alphabet
	a, b := symbols.spell(rows), symbols.spell(columns)
	planes := bits.Len32(uint32(max(symbols.size, 2) - 1))
	planes += planes % 2 // they are compared two at a time
	stride := planes * ((len(a[0]) + 63) / 64)
	packedRows, packedColumns := pack(a, planes, stride), pack(b, planes, stride)
	return func(row int, scores []float64) {
		x, rest := packedRows[row*stride:][:stride], packedColumns[len(packedColumns)-len(scores)*stride:]
		if planes == 2 {
			differInTwoPlanes(x, rest, scores)
			return
		}
		for j := range scores {
			scores[j] = float64(differ(x, rest[j*stride:], planes))
		}
	}
}

func pack(sequences [][]int32, planes, stride int) []uint64 {
	packed := make([]uint64, len(sequences)*stride)
	for i, sequence := range sequences {
		for place, symbol := range sequence {
			group := packed[i*stride+place/64*planes:][:planes]
			for plane := range group {
				group[plane] |= uint64(symbol>>plane&1) << (place % 64)
			}
		}
	}
	return packed
}

func differ(x, y []uint64, planes int) (count int) {
	y = y[:len(x)]
	var different uint64
	for i, left := 1, planes; i < len(x); i += 2 {
		different |= (x[i-1] ^ y[i-1]) | (x[i] ^ y[i])
		if left -= 2; left == 0 {
			count, different, left = count+bits.OnesCount64(different), 0, planes
		}
	}
	return count
}

func differInTwoPlanes(x, columns []uint64, scores []float64) {
	for j := range scores {
		y, count := columns[:len(x)], 0
		for i := 1; i < len(x); i += 2 {
			count += bits.OnesCount64((x[i-1] ^ y[i-1]) | (x[i] ^ y[i]))
		}
		scores[j], columns = float64(count), columns[len(x):]
	}
}
