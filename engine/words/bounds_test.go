package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestBoundsFindsRunsOfLetters(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "Z", " ", "@[`{", "word", strings.Repeat("x", 64), "é", "\u0301", "€", "\xff",
		"слово", "漢字", "×", "𐐀", "😀", "\xc1\x81", "\xe0\x90\xb0", "\xed\xa0\x80", "\xf4\xb8\x80", "\xe6\xbc", "\xd0", "\xb0"}
	for round := range 600 {
		var whole strings.Builder
		for range r.IntN([]int{10, 100, 100, 8000}[round%4]) {
			whole.WriteString(pieces[r.IntN([]int{6, 12, len(pieces)}[round%3])])
		}
		want := strings.FieldsFunc(whole.String(), func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M) })
		var got []string
		for text := []byte(whole.String() + "beyond")[:whole.Len()]; len(text) > 0; {
			bounds, done := Bounds(nil, text)
			for word := range slices.Chunk(bounds, 2) {
				got = append(got, string(text[word[0]:word[1]]))
			}
			text = text[done:]
		}
		if !slices.Equal(got, want) {
			t.Fatalf("round %d: the words of %.200q differ", round, whole.String())
		}
	}
}
