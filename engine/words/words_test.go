package words

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func all(text string) []string {
	found := []string{}
	for start, end := Next(text, 0); start < end; start, end = Next(text, end) {
		found = append(found, text[start:end])
	}
	return found
}

// plainMap is strings.Map, except that it keeps invalid bytes.
func plainMap(change func(rune) rune, text string) string {
	var out strings.Builder
	for i, r := range text {
		if _, size := utf8.DecodeRuneInString(text[i:]); r == utf8.RuneError && size == 1 {
			out.WriteByte(text[i])
		} else {
			out.WriteRune(change(r))
		}
	}
	return out.String()
}

func compare(t *testing.T, text string) {
	t.Helper()
	want := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	if got := all(text); !slices.Equal(got, want) {
		t.Fatalf("the words of %q are %q, want %q", text, got, want)
	}
	if got, want := Lower(text), plainMap(unicode.ToLower, text); got != want || string(AppendLower(nil, []byte(text))) != want {
		t.Fatalf("Lower(%q) = %q, want %q", text, got, want)
	}
	if got, want := Upper(text), plainMap(unicode.ToUpper, text); got != want {
		t.Fatalf("Upper(%q) = %q, want %q", text, got, want)
	}
}

func TestRandomTextAgreesWithTheStandardLibrary(t *testing.T) {
	pieces := []string{" ", "a", "Z", "lowercase", "UPPER", "é", "e\u0301", "Ⱥ", "İ", "हिन्दी", "𐐀", "😀", "—", "\ufffd", "\xe2\x82"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text []byte
		for range random.IntN(12) {
			if random.IntN(3) == 0 {
				text = append(text, byte(random.Uint32()))
			} else {
				text = append(text, pieces[random.IntN(len(pieces))]...)
			}
		}
		compare(t, string(text))
	}
}

func TestEveryCharacterOfTheFirstTwoPlanes(t *testing.T) {
	for r := range rune(2 * planeSize) {
		compare(t, "ab"+string(r)+"cdefgh")
	}
}

func BenchmarkLowerAndSplit(b *testing.B) {
	line := "It is a truth universally acknowledged, that a single man in possession of a good fortune,"
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		text := Lower(line)
		for start, end := Next(text, 0); start < end; {
			start, end = Next(text, end)
		}
	}
}
