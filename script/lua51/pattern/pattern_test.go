package pattern

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// unoptimized returns p without any of its shortcuts.
func unoptimized(p *Pattern) *Pattern {
	plain := &Pattern{Anchored: p.Anchored, items: slices.Clone(p.items), err: p.err}
	for i := range plain.items {
		plain.items[i].possessive, plain.items[i].follow, plain.items[i].stop = false, nil, -1
	}
	return plain
}

func FuzzShortcutsChangeNothing(f *testing.F) {
	for _, seed := range []string{"%S+", "^(%w+)=(.-)$", "[^,]*,?()", "%f[%a]%b()", "(a+)b%1", "a[", "%s*x?$"} {
		f.Add(seed, "aab=a (b), x")
	}
	f.Fuzz(func(t *testing.T, source, subject string) {
		if len(source) > 16 || len(subject) > 20 { // matching is exponential at worst
			return
		}
		var got, want Captures
		p := Compile(source)
		start, end, err := p.Find(subject, 0, &got)
		wantStart, wantEnd, wantErr := unoptimized(p).Find(subject, 0, &want)
		if start != wantStart || end != wantEnd || err != wantErr || start >= 0 && got != want {
			t.Errorf("got %d, %d, %v, want %d, %d, %v", start, end, err, wantStart, wantEnd, wantErr)
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	var cache Cache
	for n := range 2 * cacheLimit {
		source := string(rune(1000+n)) + "$"
		if start, _, _ := cache.Get(source).Find("x"+strings.TrimSuffix(source, "$"), 0, &Captures{}); start != 1 {
			t.Fatalf("%q matched at %d", source, start)
		}
	}
	if len(cache.all) > cacheLimit {
		t.Errorf("%d patterns are cached", len(cache.all))
	}
}

func TestRunsAreTheFields(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), Compile("%S+")
	for range 2000 {
		var text string
		for range random.IntN(12) {
			text += strings.Repeat([]string{" ", "x"}[random.IntN(2)], []int{1, 2, 31, 32, 64}[random.IntN(5)])
		}
		runs, _ := p.Runs(text)
		for _, want := range append(strings.Fields(text), "", "") {
			if got := runs.Next(); got != want {
				t.Fatalf("%q gave %q, want %q", text, got, want)
			}
		}
	}
}
