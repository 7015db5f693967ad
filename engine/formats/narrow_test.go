package formats

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNarrowKeepsWholeRecords(t *testing.T) {
	narrowed := 0
	for seed := range uint64(300) {
		r, content, ends := rand.New(rand.NewPCG(seed, 0)), "a,b\n", map[int64]bool{4: true}
		for range 1 + r.IntN(200) {
			content += "1,\"" + strings.Repeat("x\n", r.IntN(1<<r.IntN(6))) + "\"\n"
			ends[int64(len(content))] = true
		}
		file := io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
		cuts, err := CutCSV("t.csv", file, Options{}, 1+r.Int64N(1000))
		if err != nil {
			t.Fatal(err)
		}
		i := r.IntN(len(cuts.Offsets) - 1)
		start, end, err := cuts.Narrow(file, i, r.Int64N(1000), 1+r.Int64N(100))
		if err != nil || !ends[start] || !ends[end] || start >= end || start < cuts.Offsets[i] || end > cuts.Offsets[i+1] {
			t.Fatalf("seed %d: %d to %d of %v: %v", seed, start, end, cuts.Offsets[i:i+2], err)
		}
		if start > cuts.Offsets[i] && end < cuts.Offsets[i+1] {
			narrowed++
		}
	}
	if narrowed < 30 {
		t.Errorf("only %d pieces lost both ends", narrowed)
	}
}
