package library

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
)

const radiansPerDegree = math.Pi / 180

// Unary and Binary are the functions of math that take one number or two, and give one.
var (
	Unary = map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt,
		"exp": math.Exp, "log": math.Log, "log10": number.Log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / radiansPerDegree },
		"rad": func(x float64) float64 { return x * radiansPerDegree },
	}
	Binary = map[string]func(a, b float64) float64{
		"atan2": math.Atan2, "fmod": math.Mod, "mod": math.Mod, "pow": number.Pow,
		"ldexp": func(x, e float64) float64 { return math.Ldexp(x, number.Int(e)) },
	}
)

var mathFunctions = func() []function {
	all := []function{
		{"frexp", frexp}, {"max", extreme(Max)}, {"min", extreme(Min)}, {"modf", modf},
		{"random", random}, {"randomseed", randomSeed},
	}
	for name, f := range Unary {
		all = append(all, function{name, unary(f)})
	}
	for name, f := range Binary {
		all = append(all, function{name, binary(f)})
	}
	slices.SortFunc(all, func(a, b function) int { return strings.Compare(a.name, b.name) })
	return all
}()

func openMath(t *interp.Thread) *lua.LTable {
	Seed(t, 0)
	library := newTable(t, mathFunctions)
	setField(library, "huge", lua.LNumber(math.Inf(1)))
	setField(library, "pi", lua.LNumber(math.Pi))
	return library
}

func unary(f func(float64) float64) func(*interp.Thread) int {
	return func(t *interp.Thread) int { return t.Push(t.Number(f(t.CheckNumber(1)))) }
}

func binary(f func(a, b float64) float64) func(*interp.Thread) int {
	return func(t *interp.Thread) int { return t.Push(t.Number(f(t.CheckNumber(1), t.CheckNumber(2)))) }
}

// Max is math.max of two numbers. Of equals, or with a NaN, it keeps the first.
func Max(best, x float64) float64 { return Choose(x > best, x, best) }

// Min is math.min of two numbers.
func Min(best, x float64) float64 { return Choose(x < best, x, best) }

// Choose returns a if first, or else b. It goes through integers, for which the compiler needs no branch.
func Choose(first bool, a, b float64) float64 {
	chosen, other := math.Float64bits(b), math.Float64bits(a)
	if first {
		chosen = other
	}
	return math.Float64frombits(chosen)
}

func extreme(better func(best, x float64) float64) func(*interp.Thread) int {
	return func(t *interp.Thread) int {
		best := t.CheckNumber(1)
		for n := 2; n <= len(t.Args()); n++ {
			best = better(best, t.CheckNumber(n))
		}
		return t.Push(t.Number(best))
	}
}

func frexp(t *interp.Thread) int {
	fraction, exponent := math.Frexp(t.CheckNumber(1))
	return t.PushAll(t.Number(fraction), t.Int(exponent))
}

func modf(t *interp.Thread) int {
	whole, fraction := math.Modf(t.CheckNumber(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return t.PushAll(t.Number(whole), t.Number(fraction))
}

// Random is math.random without arguments.
func Random(t *interp.Thread) float64 { return float64(hostOf(t).random.Uint64()>>11) / (1 << 53) }

func random(t *interp.Thread) int {
	count := len(t.Args())
	if count == 0 {
		return t.Push(t.Number(Random(t)))
	}
	draw, low := hostOf(t).random.Uint64(), 1
	switch count {
	case 1:
	case 2:
		low = t.CheckInt(1)
	default:
		t.Fail("wrong number of arguments")
	}
	high := t.CheckInt(count)
	if low > high {
		t.ArgError(count, "interval is empty")
	}
	offset, _ := bits.Mul64(draw, uint64(high-low+1))
	return t.Push(t.Int(low + int(offset)))
}

func randomSeed(t *interp.Thread) int {
	Seed(t, uint64(t.CheckInt(1)))
	return 0
}
