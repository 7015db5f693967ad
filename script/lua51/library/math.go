package library

import (
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
)

const radiansPerDegree = math.Pi / 180

var mathFunctions = []function{
	{"abs", unary(math.Abs)},
	{"acos", unary(math.Acos)},
	{"asin", unary(math.Asin)},
	{"atan", unary(math.Atan)},
	{"atan2", binary(math.Atan2)},
	{"ceil", unary(math.Ceil)},
	{"cos", unary(math.Cos)},
	{"cosh", unary(math.Cosh)},
	{"deg", unary(func(x float64) float64 { return x / radiansPerDegree })},
	{"exp", unary(math.Exp)},
	{"floor", unary(math.Floor)},
	{"fmod", binary(math.Mod)},
	{"frexp", frexp},
	{"ldexp", binary(func(x, e float64) float64 { return math.Ldexp(x, number.Int(e)) })},
	{"log", unary(math.Log)},
	{"log10", unary(number.Log10)},
	{"max", extreme(1)},
	{"min", extreme(-1)},
	{"mod", binary(math.Mod)},
	{"modf", modf},
	{"pow", binary(number.Pow)},
	{"rad", unary(func(x float64) float64 { return x * radiansPerDegree })},
	{"random", random},
	{"randomseed", randomSeed},
	{"sin", unary(math.Sin)},
	{"sinh", unary(math.Sinh)},
	{"sqrt", unary(math.Sqrt)},
	{"tan", unary(math.Tan)},
	{"tanh", unary(math.Tanh)},
}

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

func extreme(sign float64) func(*interp.Thread) int {
	return func(t *interp.Thread) int {
		best := t.CheckNumber(1)
		for n := 2; n <= len(t.Args()); n++ {
			if x := t.CheckNumber(n); sign*x > sign*best {
				best = x
			}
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

func random(t *interp.Thread) int {
	draw, low, count := hostOf(t).random.Uint64(), 1, len(t.Args())
	switch count {
	case 0:
		return t.Push(t.Number(float64(draw>>11) / (1 << 53)))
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
