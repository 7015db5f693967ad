package specialise

import "math"

// column holds a number for each turn, in the cheapest form. It has them as numbers once they are asked for.
type column struct {
	form        form
	isWhole     bool // a line of small integers, which add up exactly
	first, step float64
	filled      int // how many numbers have been made of the other form
	numbers     *[maxTurns + 1]float64
	bytes       *[maxTurns + 8]byte // which may be read a word at a time
}

type form uint8

const (
	asNumbers form = iota
	asLine         // an index or a constant
	asBytes
)

// byteValues is quicker than a conversion.
var byteValues = func() (all [256]float64) {
	for code := range all {
		all[code] = float64(code)
	}
	return all
}()

func sameBits(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }

// isSmallInteger is false for -0.
func isSmallInteger(x float64) bool { return sameBits(x, float64(int32(x))) }

// setLine keeps the numbers if the line is the same as in the last batch, as it usually is. Only integers may have a step.
func (c *column) setLine(first, step float64) {
	if c.form != asLine || !sameBits(first, c.first) || step != c.step {
		c.form, c.isWhole, c.first, c.step, c.filled = asLine, isSmallInteger(first) && isSmallInteger(step), first, step, 0
	}
}

func (c *column) isFixed() bool { return c.form == asLine && c.step == 0 }

func (c *column) isFixedByte() bool {
	return c.isFixed() && sameBits(c.first, byteValues[byte(int(c.first))])
}

// counts reports whether the numbers go up in ones, from at least 1.
func (c *column) counts() bool { return c.form == asLine && c.step == 1 && c.first >= 1 }

func (c *column) at(turn int) float64 {
	switch {
	case c.form == asNumbers:
		return c.numbers[turn]
	case c.form == asBytes:
		return byteValues[c.bytes[turn]]
	case c.step == 0:
		return c.first
	}
	return c.first + float64(turn)*c.step
}

func (c *column) room() *[maxTurns + 1]float64 {
	if c.numbers == nil {
		c.numbers = new([maxTurns + 1]float64)
	}
	return c.numbers
}

func (c *column) all(turns int) []float64 {
	if c.filled < turns {
		c.fill(turns)
	}
	return c.numbers[:turns]
}

func (c *column) fill(turns int) {
	numbers := c.room()[:turns]
	if c.filled = turns; c.form == asBytes {
		for i, code := range c.bytes[:len(numbers)] {
			numbers[i] = byteValues[code]
		}
		return
	}
	x, step := c.first, c.step
	if step == 0 {
		step = negativeZero
	}
	for i := range numbers {
		numbers[i] = x + float64(i)*step
	}
}

// output returns the numbers, for a pass to fill.
func (c *column) output(turns int) []float64 {
	c.form, c.isWhole, c.filled = asNumbers, false, math.MaxInt
	return c.room()[:turns]
}

func (c *column) outputBytes(turns int) []byte {
	if c.form, c.isWhole, c.filled = asBytes, false, 0; c.bytes == nil {
		c.bytes = new([maxTurns + 8]byte)
	}
	return c.bytes[:turns]
}
