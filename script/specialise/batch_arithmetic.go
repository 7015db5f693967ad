package specialise

import (
	"math"

	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/number"
)

var arithmetic = map[action]func(x, y float64) float64{
	add:        func(x, y float64) float64 { return x + y },
	subtract:   func(x, y float64) float64 { return x - y },
	multiply:   func(x, y float64) float64 { return x * y },
	divide:     func(x, y float64) float64 { return x / y },
	modulo:     number.Mod,
	minimum:    library.Min,
	maximum:    library.Max,
	negate:     func(x, _ float64) float64 { return -x },
	floor:      func(x, _ float64) float64 { return math.Floor(x) },
	absolute:   func(x, _ float64) float64 { return math.Abs(x) },
	squareRoot: func(x, _ float64) float64 { return math.Sqrt(x) },
}

// calculate is the pass for arithmetic. The commonest kinds have loops of their own.
func (t *term) calculate(turns int) {
	if x, y := t.x, t.y; x.isWhole && y.isWhole && (t.does == add || t.does == subtract || t.does == floor) {
		t.setLine(t.apply(x.first, y.first), t.apply(x.step, y.step))
		return
	}
	out := t.output(turns)
	switch x, y := t.x.all(turns)[:len(out)], t.y.all(turns)[:len(out)]; t.does {
	case add:
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case subtract:
		for i := range out {
			out[i] = x[i] - y[i]
		}
	case multiply:
		for i := range out {
			out[i] = x[i] * y[i]
		}
	case minimum:
		for i := range out {
			out[i] = library.Min(x[i], y[i])
		}
	case absolute:
		for i := range out {
			out[i] = math.Abs(x[i])
		}
	default:
		for i := range out {
			out[i] = t.apply(x[i], y[i])
		}
	}
}
