package number

import "math"

// Apply computes a operator b, for one of + - * / % and ^.
func Apply(operator byte, a, b float64) float64 {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	case '%':
		return Mod(a, b)
	}
	return Pow(a, b)
}

// Mod is the % operator, exactly as the manual defines it.
func Mod(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply-add
}

// Pow is the ^ operator. math.Pow loses a bit at each squaring, so that 10^23
// is not 1e23 and 1.01^365 is wrong in its fourteenth digit; this works in
// twice the precision and rounds once.
func Pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	rough := math.Pow(x, y)
	if size := math.Abs(rough); y == 0.5 || size == 1 || !(size > 0x1p-1022 && size < math.MaxFloat64) {
		return rough
	}
	if n := int(y); float64(n) == y && n > 0 && n <= 64 && math.Abs(rough) > 1e-280 {
		return wide{x, 0}.power(n).hi
	}
	return math.Copysign(wideExp(wideLog(math.Abs(x)).mul(wide{y, 0})), rough)
}

// Log10 is exact at powers of ten, where math.Log10(1000) is just under 3.
func Log10(x float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log10(x)
	}
	return wideLog(x).mul(wide{0.4342944819032518, 1.098319650216765e-17}).hi
}

// wide is the unevaluated sum hi+lo, which carries about 106 bits.
type wide struct{ hi, lo float64 }

var ln2 = wide{0.6931471805599453, 2.3190468138462996e-17}

func normalize(hi, lo float64) wide {
	sum := hi + lo
	return wide{sum, lo - (sum - hi)}
}

func (a wide) add(b wide) wide {
	sum := a.hi + b.hi
	part := sum - a.hi
	return normalize(sum, (a.hi-(sum-part))+(b.hi-part)+a.lo+b.lo)
}

func (a wide) mul(b wide) wide {
	product := float64(a.hi * b.hi)
	return normalize(product, math.FMA(a.hi, b.hi, -product)+a.hi*b.lo+a.lo*b.hi)
}

func (a wide) power(n int) wide {
	result := wide{1, 0}
	for {
		if n&1 != 0 {
			result = result.mul(a)
		}
		if n >>= 1; n == 0 {
			return result
		}
		a = a.mul(a)
	}
}

// expm1 returns e^a-1 for |a| < 1: a short series for a/256, doubled eight times.
func (a wide) expm1() wide {
	a = wide{a.hi / 256, a.lo / 256}
	x := a.hi
	tail := x * (1.0/6 + x*(1.0/24+x*(1.0/120+x*(1.0/720+x/5040))))
	sum := a.add(a.mul(a).mul(normalize(0.5, tail)))
	for range 8 {
		sum = sum.mul(sum.add(wide{2, 0}))
	}
	return sum
}

func wideExp(a wide) float64 {
	twos := math.Round(a.hi / ln2.hi)
	return math.Ldexp(a.add(ln2.mul(wide{-twos, 0})).expm1().add(wide{1, 0}).hi, int(twos))
}

// wideLog refines math.Log by one step of Newton's method.
func wideLog(x float64) wide {
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, twos = fraction*2, twos-1
	}
	guess := math.Log(fraction)
	step := wide{-guess, 0}.expm1().mul(wide{fraction, 0}).add(wide{fraction - 1, 0})
	return step.add(wide{guess, 0}).add(ln2.mul(wide{float64(twos), 0}))
}
