package formats

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/store/files"
)

type cutter func(string, *io.SectionReader, Options, int64) (Cuts, error)

// inPieces cuts a file at size, or not at all if that is 0, and reads each piece.
func inPieces(cut cutter, name, content string, o Options, size int64, read func(Piece, Options) error) error {
	whole := files.InMemory(name, []byte(content))
	var cuts Cuts
	if size > 0 {
		var err error
		if cuts, err = cut(name, io.NewSectionReader(strings.NewReader(content), 0, whole.Length), o, size); err != nil {
			return err
		}
	}
	if cuts.Offsets == nil {
		return read(Piece{Section: whole}, o)
	}
	for i, end := range cuts.Offsets[1:] {
		start := cuts.Offsets[i]
		before := func() []files.Section { return []files.Section{whole.Slice(0, start)} }
		if err := read(Piece{whole.Slice(start, end-start), start, before}, cuts.Options); err != nil {
			return err
		}
	}
	return nil
}

func readLines(name, content string, o Options, size int64) (all []string, err error) {
	err = inPieces(CutLines, name, content, o, size, func(piece Piece, o Options) error {
		lines, err := OpenLines(piece, o)
		if err != nil {
			return err
		}
		for line, ok := lines.Next(); ok; line, ok = lines.Next() {
			all = append(all, string(line))
		}
		return lines.Err()
	})
	return all, err
}

// readCSV returns each row as name=field pairs.
func readCSV(content string, o Options, size int64) (rows []string, err error) {
	err = inPieces(CutCSV, "t.csv", content, o, size, func(piece Piece, o Options) error {
		c, err := OpenCSV(piece, o)
		if err != nil {
			return err
		}
		for c.Next() {
			var row []string
			for i := range c.Width() {
				row = append(row, strings.Trim(c.Label(i), `"`)+"="+string(c.Field(i)))
			}
			rows = append(rows, strings.Join(row, " "))
		}
		return c.Err()
	})
	return rows, err
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	w.Close()
	return b.String()
}

func utf16(text string, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text)
	return encoded
}

var sizes = []int64{0, 1, 2, 3, 8, 21, 1000}

func expect(t *testing.T, label string, got []string, err error, want []string, wantErr string) {
	t.Helper()
	if wantErr != "" {
		if err == nil || !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%.80q: got error %v, want %q", label, err, wantErr)
		}
	} else if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%.80q: got %.80q, %v; want %.80q", label, got, err, want)
	}
}

func TestLines(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	packed := string(encoder.EncodeAll([]byte("a\nb\n"), nil))
	long := strings.Repeat("x", 3*blockSize)
	for _, c := range []struct {
		name, content string
		o             Options
		want          []string
		err           string
	}{
		{content: ""},
		{content: utf8Mark},
		{name: "t.gz"},
		{content: "\n\n", want: []string{"", ""}},
		{content: utf8Mark + "a\r\n\r\nb\rc\nd", want: []string{"a", "", "b\rc", "d"}},
		{content: "a\n" + utf8Mark + "b\n\xff\xfe\x00\n", want: []string{"a", utf8Mark + "b", "\xff\xfe\x00"}},
		{content: "a\n" + long + "\nb", want: []string{"a", long, "b"}},
		{content: "title\n\na\nb\n", o: Options{Skip: 2}, want: []string{"a", "b"}},
		{content: "a\rb\r", err: "carriage return alone"},
		{content: utf8Mark + "a\rb\r" + long, err: "carriage return alone"},
		{content: "a\r" + long + "\nb", want: []string{"a\r" + long, "b"}},
		{content: "title", o: Options{Skip: 2}},
		{content: utf16("é\r\nb", unicode.UseBOM), want: []string{"é", "b"}},
		{content: "caf\xe9\nb\n", o: Options{Encoding: "windows-1252"}, want: []string{"café", "b"}},
		{name: "t.gz", content: gzipped("a\nb") + gzipped("c\n"+long), want: []string{"a", "bc", long}},
		{name: "t.zst", content: packed + packed, want: []string{"a", "b", "a", "b"}},
		{name: "t.gz", content: strings.TrimSuffix(gzipped("a\nb\n"), "\x00\x00"), err: "t.gz:3: the compressed data is truncated"},
		{name: "t.gz", content: "\x1f", err: "t.gz: the compressed data is truncated"},
		{name: "t.zst", content: packed[:len(packed)-2], err: "truncated"},
		{name: "t.gz", content: "this is plain text\n", err: "t.gz: gzip: invalid header"},
		{name: "t", content: gzipped("a\n"), err: "t: this is gzip data"},
	} {
		for _, size := range sizes {
			got, err := readLines(c.name, c.content, c.o, size)
			expect(t, c.content, got, err, c.want, c.err)
		}
	}
}

func TestCSV(t *testing.T) {
	clean := []string{"a=1 b=2", "a=3 b=4"}
	for _, c := range []struct {
		content string
		o       Options
		want    []string
		err     string
	}{
		{content: ""},
		{content: "a,b"},
		{content: "a,b\n1,2\n3,4", want: clean},
		{content: utf8Mark + "\"a\",b\r\n1,\"2\"\r\n\r\n3,4\r\n", want: clean},
		{content: "\n a ; b \n1;2\n;\n  \n3;4\n", want: clean},
		{content: "sep=;\na;b\n1;2\n3;4\n", want: clean},
		{content: utf16("a\tb\r\n1\t2\r\n3\t4\r\n", unicode.UseBOM), want: clean},
		{content: "Report\n\na;b\n1;2\n3;4\n", o: Options{Skip: 1}, want: clean},
		{content: "1,2\n3,4\n", o: Options{Names: []string{"a", "b"}}, want: clean},
		{content: "a,b\n1,2\n9\n\"x\"y,\"\n\"\n3,4\n", o: Options{SkipBad: true}, want: clean},
		{content: "1,2\n3,4\n", o: Options{NoHeader: true}, want: []string{"1=1 2=2", "1=3 2=4"}},
		{content: "a,b\n5\" disk,\"x\n\"\"y\"\"\"\n007,\n", want: []string{"a=5\" disk b=x\n\"y\"", "a=007 b="}},
		{content: "a,b\n\"x,y\"z\n", o: Options{NoQuotes: true}, want: []string{`a="x b=y"z`}},
		{content: "a\nx;y\nz\nw\n", want: []string{"a=x;y", "a=z", "a=w"}},
		{content: "a,b\n\"x\ny\",2\n3\n", err: `t.csv:4: column "b": the row has 1 fields`},
		{content: "1,2\n3,4\n5,6,7\n", o: Options{NoHeader: true}, err: "t.csv:3: column 3: the row has 3 fields"},
		{content: "Report\na,b\n1,2\n", err: "set skip"},
		{content: "Report\na;b\n1;2\n", err: "set skip"},
		{content: "Report,\na,b\n1,2\n", err: "t.csv:2: column 2: the header has no name"},
		{content: "a,b\n1,2\n3,\"4\n5,6\n", o: Options{SkipBad: true}, err: `t.csv:3: column "b": a quoted field is never closed`},
		{content: "a,b\n1,2\n\"3\"x,4\n", err: `t.csv:3: column "a": text follows`},
		{content: "x;1,5\ny;2,5\n", o: Options{Names: []string{"n", "v"}}, err: "t.csv:1: both ',' and ';' could"},
		{content: "1,5;2,5", o: Options{NoHeader: true}, err: "set separator"},
		{content: "name;price, eur\nx;1,5\n", err: "set separator"},
		{content: "a;b\n1,5;2,5\n", want: []string{"a=1,5 b=2,5"}},
		{content: "a,a\n1,2\n", err: `t.csv:1: column 2: the header names "a" twice`},
		{content: "a,b\r1,2\r", err: "carriage return alone"},
		{content: utf16("a,b\n1,2\n", unicode.IgnoreBOM), err: "set encoding"},
	} {
		for _, size := range sizes {
			got, err := readCSV(c.content, c.o, size)
			expect(t, c.content, got, err, c.want, c.err)
		}
	}
}

func TestRandomCSVReadsBackAtAnySize(t *testing.T) {
	for seed := range 40 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		var content strings.Builder
		var want []string
		content.WriteString("n,text\n")
		for n := range 30 + seed/39*120_000 { // the last file spans several buffers
			var text string
			for range r.IntN(8) {
				text += []string{`"`, ",", "\n", "\r\n", "é", "word", "¢¬Ê"}[r.IntN(7)]
			}
			want = append(want, fmt.Sprintf("n=%d text=%s", n, text))
			if strings.ContainsAny(text, ",\n") || strings.HasPrefix(text, `"`) || r.IntN(4) == 0 {
				text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			fmt.Fprintf(&content, "%d,%s%s", n, text, []string{"\n", "\r\n"}[r.IntN(2)])
		}
		for _, size := range []int64{0, 1 + r.Int64N(int64(len(want))), scanSize + 1 + r.Int64N(scanSize)} {
			got, err := readCSV(content.String(), Options{}, size)
			expect(t, fmt.Sprint("seed ", seed), got[:min(len(got), len(want)+1)], err, want, "")
		}
	}
}

func TestAQuotedFieldLongerThanTheBuffer(t *testing.T) {
	for _, part := range []string{"x\n", "x\n\"\n"} {
		text := strings.Repeat(part, blockSize)
		content := "a,b\n1,\"" + strings.ReplaceAll(text, `"`, `""`) + "\"\n3,4\n"
		for _, size := range []int64{0, scanSize + 2} {
			got, err := readCSV(content, Options{}, size)
			expect(t, part, got, err, []string{"a=1 b=" + text, "a=3 b=4"}, "")
			_, err = readCSV(content+"5\n", Options{}, size)
			expect(t, part, nil, err, nil, fmt.Sprintf("t.csv:%d:", strings.Count(content, "\n")+1))
		}
	}
}

func TestMalformedCSVIsSkippedAlikeAtAnySize(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		content := "a,b\n1,2\n"
		for range 30 {
			content += string("\",\nx\r"[r.IntN(5)])
		}
		want, wantErr := readCSV(content, Options{SkipBad: true}, 0)
		got, err := readCSV(content, Options{SkipBad: true}, 1)
		if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("%q: in pieces %q, %v; whole %q, %v", content, got, err, want, wantErr)
		}
	}
}

func piece(content string) Piece { return Piece{Section: files.InMemory("t", []byte(content))} }

func TestFields(t *testing.T) {
	lines, err := OpenLines(piece("# edges\n% more\n1 2\n\n  a#b\t c  0.5 # why\r\n"), Options{})
	var got []string
	for fields, ok := lines.NextFields(nil); ok; fields, ok = lines.NextFields(fields) {
		got = append(got, string(bytes.Join(fields, []byte("|"))))
	}
	expect(t, "fields", got, err, []string{"1|2", "a#b|c|0.5"}, "")
}

func TestJSONLines(t *testing.T) {
	j, _ := OpenJSONLines(piece(`{"b":[1],"x":{"a":0},"a":"\u00e9"}`+"\n\n"+`{"a":1.50}`+"\n"+`{"a":}`), Options{}, []string{"a", "b"})
	var got []string
	for j.Next() {
		_, a := j.Field(0)
		_, b := j.Field(1)
		got = append(got, string(a)+"|"+string(b))
	}
	expect(t, "objects", got, nil, []string{"é|[1]", "1.50|"}, "")
	expect(t, "error", nil, j.Err(), nil, "t:4: the line is not one JSON value")
}

func BenchmarkCSV(b *testing.B) {
	p := piece("id,customer,amount,day\n" + strings.Repeat("1234567,c81723,129.95,2024-03-01\n", 1<<20))
	b.SetBytes(p.Length)
	for b.Loop() {
		c, _ := OpenCSV(p, Options{})
		for c.Next() {
			_, _ = records.ParseNumber(c.Field(2))
		}
	}
}
