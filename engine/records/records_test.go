package records

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/parts"
)

type pair struct{ key, value string }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drain(t testing.TB, src Source) (all []pair) {
	t.Helper()
	for key, value, ok := src.Next(); ok; key, value, ok = src.Next() {
		all = append(all, pair{string(key), string(value)})
	}
	must(t, src.Err())
	return all
}

// randomKey favours shared prefixes, zero bytes and lengths around a word.
func randomKey(r *rand.Rand) []byte {
	key := []byte([]string{"", "", "shared/", "a long shared prefix/", strings.Repeat("x", 200)}[r.IntN(5)])
	for range r.IntN(10) {
		key = append(key, "\x00\x01a\xff"[r.IntN(4)])
	}
	return key
}

func read(sections []files.Section) Source {
	return Concat(len(sections), func(i int) (Source, error) { return Open(sections[i]) })
}

func number(f float64) []byte { return AppendNumber(nil, f) }

func tuple(fields ...[]byte) []byte {
	v := []byte{byte(Tuple)}
	for _, field := range fields {
		v = AppendField(v, field)
	}
	return v
}

func TestByteOrderIsValueOrder(t *testing.T) {
	text := func(s string) []byte { return AppendString(nil, s) }
	ascending := [][]byte{
		nil, AppendBoolean(nil, false), AppendBoolean(nil, true),
		number(math.Inf(-1)), number(-1e300), number(-2), number(-1.5), number(-5e-324), number(0),
		number(5e-324), number(1), number(2), number(10), number(1 << 53), number(math.Inf(1)),
		tuple(number(2)), tuple(number(2), text("a")), tuple(number(10)), tuple(text("a"), text("z")), tuple(text("a\x00")),
		text(""), text("\x00"), text("\x05"), text("\x06"), text("10"), text("2"), text("a"), text("a\x00"), text("é"),
	}
	for i := 1; i < len(ascending); i++ {
		a, b := ascending[i-1], ascending[i]
		if bytes.Compare(a, b) >= 0 || bytes.Compare(AppendDescending(nil, a), AppendDescending(nil, b)) <= 0 {
			t.Errorf("%q and %q are out of order", a, b)
		}
		first, rest := CutField(tuple(a, b)[1:])
		if second, _ := CutField(rest); !bytes.Equal(first, a) || !bytes.Equal(second, b) {
			t.Errorf("the tuple of %q and %q reads back as %q and %q", a, b, first, second)
		}
		if got := Unranked(AppendRanked(nil, a, b)); !bytes.Equal(got, b) {
			t.Errorf("%q ranked by %q reads back as %q", b, a, got)
		}
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 20000 {
		f := []float64{math.Float64frombits(r.Uint64()), float64(r.Int64() >> r.IntN(64)), -r.Float64() * 1e7}[i%3]
		if math.IsNaN(f) {
			continue
		}
		text := string(AppendNumberText(nil, f))
		parsed, _ := strconv.ParseFloat(text, 64)
		if NumberOf(number(f)) != f || parsed != f || f == math.Trunc(f) && strings.Contains(text, ".") {
			t.Fatalf("%v is decoded as %v and written as %s", f, NumberOf(number(f)), text)
		}
	}
}

func TestParseNumber(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	good := []string{" 12 ", "+3", "-0.5", ".5", "5.", "007", "1e3", "-inf", "9007199254740992", "1000000000000000000000"}
	for range 5000 {
		good = append(good, strconv.FormatFloat(r.NormFloat64()*1e5, 'f', r.IntN(14), 64))
	}
	for _, text := range good {
		want, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if got, err := ParseNumber([]byte(text)); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-", ".", "1,5", "1.2.3", "1 000", "0x1p4", "1_000", "$5", "1e999", "9007199254740993"} {
		if got, err := ParseNumber([]byte(text)); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func writeFile(t *testing.T, o Options, added []pair) files.Section {
	t.Helper()
	var file bytes.Buffer
	out := NewOutput(&file, o, nil, false)
	defer out.Close()
	for _, p := range added {
		must(t, out.Add([]byte(p.key), []byte(p.value)))
	}
	must(t, out.Finish())
	path := filepath.Join(t.TempDir(), "records")
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	return files.Section{Name: "records", Path: path, Length: int64(file.Len())}
}

func concatenate(dst []byte, group *Groups) ([]byte, error) {
	for value, ok := group.NextValue(); ok; value, ok = group.NextValue() {
		dst = append(dst, value...)
	}
	return dst, nil
}

// expected does with plain slices what a shuffle with these options should.
func expected(o Options, added []pair) (want []pair) {
	if o.Sort || o.Combine != nil || o.Fold != 0 {
		slices.SortStableFunc(added, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	}
	for _, p := range added {
		if o.Fold == Count {
			p.value = string(number(1))
		}
		last := len(want) - 1
		switch {
		case last < 0 || want[last].key != p.key || o.Combine == nil && o.Fold == 0:
			want = append(want, p)
		case o.Combine != nil:
			want[last].value += p.value
		default:
			a, b := NumberOf([]byte(want[last].value)), NumberOf([]byte(p.value))
			want[last].value = string(number(map[Fold]float64{Sum: a + b, Count: a + b, Min: min(a, b), Max: max(a, b)}[o.Fold]))
		}
	}
	return want
}

func TestShuffleMatchesPlainSlices(t *testing.T) {
	kinds := []Options{{}, {Sort: true}, {Combine: concatenate}, {Fold: Sum}, {Fold: Min}, {Fold: Max}, {Fold: Count}}
	for seed := range 56 {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		o := kinds[seed%len(kinds)]
		o.Partitions, o.Memory = 1+r.IntN(4), []int{0, 20 << 10}[seed%2]
		added := make([][]pair, o.Partitions)
		var producers []files.Section
		store := NewStore(o)
		for range 1 + r.IntN(5) {
			var produced []pair
			for range r.IntN(3) * r.IntN(2000) {
				key, value := randomKey(r), number(float64(r.IntN(2000)-1000))
				produced = append(produced, pair{string(key), string(value)})
				i := HashPartition(key, o.Partitions)
				added[i] = append(added[i], pair{string(key), string(value)})
			}
			producers = append(producers, writeFile(t, o, produced))
		}
		total := 0
		for i := range o.Partitions {
			got := drain(t, consume(t, producers, i, store))
			if want := expected(o, added[i]); !slices.Equal(got, want) {
				t.Fatalf("seed %d, partition %d: %d records differ from the %d expected", seed, i, len(got), len(want))
			}
			total += len(got)
		}
		if whole := drain(t, read(producers)); store.Combine == nil && len(whole) != total {
			t.Fatalf("seed %d: the whole files hold %d records, their partitions %d", seed, len(whole), total)
		}
	}
}

func consume(t *testing.T, producers []files.Section, i int, like *Store) Source {
	t.Helper()
	var sections []files.Section
	for _, producer := range producers {
		section, err := parts.Select(producer, i)
		must(t, err)
		sections = append(sections, section)
	}
	if !like.Sort {
		return read(sections)
	}
	src, err := OpenSorted(sections, 0)
	must(t, err)
	if like.Combine != nil {
		return Combine(src, like.Combine)
	}
	return src
}

func TestRecordLargerThanTheMemory(t *testing.T) {
	huge := strings.Repeat("v", 1<<20)
	want := []pair{{"a", "1"}, {"b" + huge, huge}, {"c", "3"}}
	file := writeFile(t, Options{Sort: true, Memory: 4096}, []pair{want[2], want[1], want[0]})
	if got := drain(t, read([]files.Section{file})); !slices.Equal(got, want) {
		t.Error("the records changed")
	}
}

func TestBadRecordFilesAreRefused(t *testing.T) {
	var added []pair
	for i := range 20 {
		added = append(added, pair{fmt.Sprint("key", i), "value"})
	}
	whole := writeFile(t, Options{Sort: true, Partitions: 2}, added)
	for want, section := range map[string]files.Section{
		"cut short":          whole.Slice(0, 10),
		"several partitions": whole,
		"format 9":           files.InMemory("x", []byte(Magic+"\x09\x01")),
	} {
		src, err := OpenSorted([]files.Section{section}, 0)
		if err == nil {
			err = Copy(NewSampler(1), src)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRangesFollowKeyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for n := 1; n < 40; n++ {
		sampler := NewSampler(100)
		for range 500 {
			must(t, sampler.Add(randomKey(r), nil))
		}
		bounds := Bounds(sampler.Keys, n)
		partition := ByRange(bounds)
		for range 300 {
			key, want := randomKey(r), 0
			for want < len(bounds) && bytes.Compare(bounds[want], key) <= 0 {
				want++
			}
			if got, _ := partition(key); got != want {
				t.Fatalf("%q went to %d of %d, want %d", key, got, n, want)
			}
		}
	}
}

func TestTableMatchesAMap(t *testing.T) {
	r, table, want := rand.New(rand.NewPCG(4, 4)), NewTable(), map[string]uint64{}
	for range 20000 {
		key := randomKey(r)
		if r.IntN(2) == 0 {
			key = slices.Clip(key)
		} else {
			key = append(key, "other bytes after the key"...)[:len(key)]
		}
		count, known := want[string(key)]
		if got, found := table.Get(key); found != known || got != count {
			t.Fatalf("%q has %d, want %d", key, got, count)
		}
		value, _ := table.Put(key)
		*value++
		want[string(key)]++
	}
	if table.Len() != len(want) {
		t.Errorf("%d keys, want %d", table.Len(), len(want))
	}
}

func BenchmarkSum(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	zipf := rand.NewZipf(r, 1.1, 1, 1<<20)
	var text []byte
	for range 1 << 22 {
		text = append(strconv.AppendUint(append(text, 'w'), zipf.Uint64(), 26), ' ')
	}
	words := bytes.Fields(text)
	store := NewStore(Options{Fold: Sum, Partitions: 8})
	for i := 0; b.Loop(); i++ {
		_ = store.AddNumber(words[i%len(words)], 1)
	}
}

func BenchmarkSort(b *testing.B) {
	const size, count = 100, 500_000
	text := make([]byte, size*count)
	for i := range text {
		text[i] = 'a' + byte(rand.IntN(26))
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		store := NewStore(Options{Sort: true})
		for line := range slices.Chunk(text, size) {
			_ = store.Add(line, nil)
		}
		must(b, store.WritePart(NewSampler(1), 0))
		store.Close()
	}
}
