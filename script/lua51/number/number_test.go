package number

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestPowRoundsCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, n := random.NormFloat64()*3, random.IntN(300)-150
		exact := new(big.Rat).SetFloat64(x)
		power := big.NewInt(int64(max(n, -n)))
		exact.SetFrac(new(big.Int).Exp(exact.Num(), power, nil), new(big.Int).Exp(exact.Denom(), power, nil))
		if n < 0 {
			exact.Inv(exact)
		}
		if want, _ := exact.Float64(); math.Abs(want) > 1e-300 && Pow(x, float64(n)) != want {
			t.Errorf("%v^%d = %v, want %v", x, n, Pow(x, float64(n)), want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"12.50", " -0x1p4\r", "1e999", "nan", "1_0", "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		ParseBase(s, 2+len(s)%35)
		got, ok := Parse(s)
		if want, err := strconv.ParseFloat(s, 64); ok && err == nil && got != want && !math.IsNaN(want) {
			t.Errorf("%q reads as %v, want %v", s, got, want)
		}
		if _, readable := Parse(String(got)); !readable {
			t.Errorf("%q cannot be read back", String(got))
		}
	})
}

func FuzzSpec(f *testing.F) {
	for _, seed := range []string{"#08.3g", "-5d", "+.0e", "#x", "c"} {
		f.Add(seed, 1234.5)
	}
	f.Fuzz(func(t *testing.T, format string, x float64) {
		spec, _, err := ParseSpec(format)
		if err != nil {
			return
		}
		if text := spec.AppendNumber([]byte("a"), x); text[0] != 'a' || len(text) <= spec.width {
			t.Errorf("%q of %v gives %q", format, x, text)
		}
	})
}
