package specialise

import "math"

// column holds a number for each turn. An index or a constant is only a line, until all its numbers are asked for.
type column struct {
	numbers     *[maxTurns + 1]float64
	isLine      bool
	isWhole     bool // a line of small integers, which add up exactly
	first, step float64
	filled      int // how many numbers are the line's
}

func sameBits(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }

// isSmallInteger is false for -0.
func isSmallInteger(x float64) bool { return sameBits(x, float64(int32(x))) }

// setLine keeps the numbers if the line is the same as in the last batch, as it usually is. Only integers may have a step.
func (c *column) setLine(first, step float64) {
	if !c.isLine || !sameBits(first, c.first) || step != c.step {
		c.isLine, c.isWhole, c.first, c.step, c.filled = true, isSmallInteger(first) && isSmallInteger(step), first, step, 0
	}
}

func (c *column) isFixed() bool { return c.isLine && c.step == 0 }

// counts reports whether the numbers go up in ones, from at least 1.
func (c *column) counts() bool { return c.isLine && c.step == 1 && c.first >= 1 }

func (c *column) at(turn int) float64 {
	if !c.isLine {
		return c.numbers[turn]
	} else if c.step == 0 {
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
	if c.isLine && c.filled < turns {
		c.fill(turns)
	}
	return c.numbers[:turns]
}

func (c *column) fill(turns int) {
	for numbers := c.room(); c.filled < turns; c.filled++ {
		numbers[c.filled] = c.at(c.filled)
	}
}

// output returns the numbers, for a pass to fill.
func (c *column) output(turns int) []float64 {
	c.isLine, c.isWhole = false, false
	return c.room()[:turns]
}
