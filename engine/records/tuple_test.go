package records

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFieldsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for range 2000 {
		a, b := randomKey(r), randomKey(r)
		first, rest := CutField(tuple(a, b)[1:])
		second, rest := CutField(slices.Clip(rest))
		if !bytes.Equal(first, a) || !bytes.Equal(second, b) || len(rest) > 0 || !bytes.Equal(Unranked(AppendRanked(nil, a, b)), b) {
			t.Fatalf("%q and %q read back as %q and %q", a, b, first, second)
		}
	}
}
