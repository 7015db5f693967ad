package records

import "fmt"

// Fold is a built-in way to combine the numbers of a key.
type Fold uint8

// The zero Fold combines nothing.
const (
	Sum Fold = iota + 1
	Min
	Max
	Count // counts values of any kind; partial counts combine by Sum
)

// FoldNames lists the folds in the order of their constants.
var FoldNames = []string{"sum", "min", "max", "count"}

func (f Fold) String() string { return FoldNames[f-1] }

func (f Fold) apply(a, b float64) float64 {
	switch f {
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	default:
		return a + b
	}
}

// operand returns what the encoded value contributes to the fold. A string must spell a number.
func (f Fold) operand(value []byte) (float64, error) {
	switch {
	case f == Count:
		return 1, nil
	case KindOf(value) == Number:
		return NumberOf(value), nil
	case KindOf(value) == String:
		n, err := ParseNumber(StringOf(value))
		if err != nil {
			return 0, fmt.Errorf("%s: %w", f, err)
		}
		return n, nil
	default:
		return 0, fmt.Errorf("%s needs numbers, but got %s", f, Describe(value))
	}
}

// Combine is the fold as a Combiner.
func (f Fold) Combine(dst []byte, group *Groups) ([]byte, error) {
	var total float64
	for first := true; ; first = false {
		value, ok := group.NextValue()
		if !ok {
			return AppendNumber(dst, total), nil
		}
		n, err := f.operand(value)
		if err != nil {
			return dst, err
		}
		if first {
			total = n
		} else {
			total = f.apply(total, n)
		}
	}
}

// partial returns the fold that combines f's results.
func (f Fold) partial() Fold {
	if f == Count {
		return Sum
	}
	return f
}
