package measures

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func plainHamming(x, y string) (distance float64) {
	b := []rune(y)
	for i, r := range []rune(x) {
		if r != b[i] {
			distance++
		}
	}
	return distance
}

func plainLevenshtein(x, y string) float64 {
	b := []rune(y)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, r := range []rune(x) {
		next := []int{i + 1}
		for j := range b {
			replaced := row[j]
			if r != b[j] {
				replaced++
			}
			next = append(next, min(replaced, row[j+1]+1, next[j]+1))
		}
		row = next
	}
	return float64(row[len(b)])
}

func plainJaccard(x, y string) float64 {
	distinct := func(text string) float64 {
		return float64(len(slices.Compact(slices.Sorted(strings.FieldsSeq(text)))))
	}
	either := distinct(x + " " + y)
	if either == 0 {
		return 1
	}
	return (distinct(x) + distinct(y) - either) / either
}

func plainCosine(x, y string) float64 {
	dot := func(x, y string) (sum float64) {
		for i, field := range strings.Fields(x) {
			p, _ := strconv.ParseFloat(field, 64)
			q, _ := strconv.ParseFloat(strings.Fields(y)[i], 64)
			sum += p * q
		}
		return sum
	}
	if dot(x, x) == 0 || dot(y, y) == 0 {
		return 0
	}
	return dot(x, y) / math.Sqrt(dot(x, x)) / math.Sqrt(dot(y, y))
}

func randomItems(random *rand.Rand, count int, symbols []string, length func() int) []Item {
	items := make([]Item, count)
	for i := range items {
		for range length() {
			items[i].Text += symbols[random.IntN(len(symbols))]
		}
	}
	return items
}

func TestMeasuresAgreeWithTheirDefinitions(t *testing.T) {
	plain := map[string]func(x, y string) float64{
		"hamming": plainHamming, "levenshtein": plainLevenshtein, "jaccard": plainJaccard, "cosine": plainCosine,
	}
	letters := strings.Split("ACGT é漢abcdefghijklmnopqrstuvwxyz", "")
	lengths := []int{0, 1, 2, 7, 63, 64, 65, 128, 150}
	for _, measure := range All {
		random := rand.New(rand.NewPCG(1, 2))
		for range 60 {
			symbols := letters[:1+random.IntN(1+random.IntN(len(letters)))]
			length := func() int { return lengths[random.IntN(len(lengths))] }
			if fixed := length(); measure.Unit != "" {
				length = func() int { return fixed }
			}
			if measure.Name == "cosine" {
				symbols = []string{"0 ", "1 ", "-2.5 ", "1e3 "}
			}
			rows, columns := randomItems(random, 3, symbols, length), randomItems(random, 1+random.IntN(9), symbols, length)
			score := measure.Prepare(rows, columns)
			for i, row := range rows {
				first := random.IntN(len(columns))
				scores := make([]float64, len(columns)-first)
				score(i, scores)
				for j, column := range columns[first:] {
					if want := plain[measure.Name](row.Text, column.Text); !(math.Abs(scores[j]-want) < 1e-12) {
						t.Fatalf("%s(%q, %q) = %v, want %v", measure.Name, row.Text, column.Text, scores[j], want)
					}
				}
			}
		}
	}
}

func TestCosineOfHugeAndTinyVectors(t *testing.T) {
	scores := make([]float64, 2)
	cosine([]Item{{Text: "3e300,4e300"}}, []Item{{Text: "3e-300; 4e-300"}, {Text: "1 0"}})(0, scores)
	if !(math.Abs(scores[0]-1) < 1e-12 && math.Abs(scores[1]-0.6) < 1e-12) {
		t.Fatalf("got %v, want 1 and 0.6", scores)
	}
}

func BenchmarkMeasures(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	symbols := map[string][]string{"jaccard": strings.Split("abcdefghijkl    ", ""), "cosine": {"1 ", "-2 ", "0.5 "}}
	for _, measure := range All {
		if symbols[measure.Name] == nil {
			symbols[measure.Name] = []string{"A", "C", "G", "T"}
		}
		items := randomItems(random, 1000, symbols[measure.Name], func() int { return 100 })
		b.Run(measure.Name, func(b *testing.B) {
			score, scores := measure.Prepare(items, items), make([]float64, len(items))
			for i := 0; i < b.N; i += len(items) {
				score(i/len(items)%len(items), scores)
			}
		})
	}
}
