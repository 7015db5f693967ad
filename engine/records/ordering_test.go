package records

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSortsKeysOfEveryShape(t *testing.T) {
	const count = 2000
	r := rand.New(rand.NewPCG(6, 6))
	shapes := map[string]func(i int) string{
		"short":  func(int) string { return strconv.Itoa(r.IntN(3000))[1:] },
		"random": func(int) string { return string(number(r.NormFloat64())) },
		"cyrillic": func(int) string {
			return string([]rune{'а' + r.Int32N(32), 'а' + r.Int32N(2), 'я', 'я', 'а' + r.Int32N(32)})
		},
		"sorted":   func(i int) string { return fmt.Sprintf("%020d", i/2) },
		"reversed": func(i int) string { return fmt.Sprintf("%020d", count-i/2) },
		"nested":   func(int) string { return strings.Repeat("\x00", r.IntN(300)) },
		"paths": func(int) string {
			return fmt.Sprint("a shared start/", r.IntN(5), "/and a shared middle/", r.IntN(500))
		},
		"repeated": func(int) string { return strconv.Itoa(r.IntN(30)) + " and the same long tail" },
		"skewed":   func(int) string { return "one key that is most of them" + strconv.Itoa(r.IntN(100)/90*r.IntN(100)) },
		"one stray": func(i int) string {
			return "a start that all keys share but one"[:map[bool]int{true: 9, false: 35}[i == count-1]] + strconv.Itoa(r.IntN(99))
		},
	}
	for name, key := range shapes {
		for _, withValues := range []bool{false, true} {
			added := make([]pair, count)
			for i := range added {
				if added[i].key = key(i); withValues {
					added[i].value = strconv.Itoa(i)
				}
			}
			for _, memory := range []int{0, 100 << 10} {
				o := Options{Sort: true, Memory: memory}
				got, err := Open(writeFile(t, o, added))
				if must(t, err); !slices.Equal(drain(t, got), expected(o, slices.Clone(added))) {
					t.Errorf("%s keys, values %v, memory %d: the order is wrong", name, withValues, memory)
				}
			}
		}
	}
}

func TestCountsWhetherOrNotKeysRepeat(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for _, vocabularies := range [][]int{{50}, {1e9}, {1e9, 50}, {50, 1e9, 3000}} {
		o := Options{Fold: Count, Memory: 256 << 10}
		store := NewStore(o)
		var added []pair
		for _, vocabulary := range vocabularies {
			for range 30 {
				var text []byte
				var bounds []int
				for range r.IntN(600) {
					n := r.IntN(vocabulary)
					word := strings.Repeat("w", n%20) + strconv.Itoa(n)
					bounds, added = append(bounds, len(text), len(text)+len(word)), append(added, pair{key: word})
					text = append(text, word...)
				}
				must(t, store.CountEach(slices.Clip(bytes.Clone(text)), bounds))
			}
		}
		got, err := store.Part(0)
		if must(t, err); !slices.Equal(drain(t, got), expected(o, added)) {
			t.Errorf("vocabularies of %v words: the counts are wrong", vocabularies)
		}
		store.Close()
	}
}
