package columnar

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/rows"
	"github.com/tfengine/tfengine/store/files"
)

type typed struct {
	ID    uint64    `parquet:"id"`
	Name  *string   `parquet:"name,optional,dict"`
	Price int64     `parquet:"price,decimal(2:18)"`
	Day   int32     `parquet:"day,date"`
	At    time.Time `parquet:"at,timestamp(millisecond)"`
	Tags  []string  `parquet:"tags,list"`
}

var flat = rows.Choice{Columns: []string{"id", "name", "price", "day", "at"}}

// sampleFile has a row group for each row.
func sampleFile(t *testing.T) []byte {
	var file bytes.Buffer
	at := time.Date(2024, 2, 29, 13, 5, 0, 250e6, time.UTC)
	list := []typed{{1, new("007"), -1250, 1, at, nil}, {1<<63 + 1, nil, 5, -1, at, []string{"a"}}}
	if err := parquet.Write(&file, list, parquet.MaxRowsPerRowGroup(1)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readText(file []byte, reading Reading) (string, error) {
	var text []byte
	err := Read(rows.NewRun(records.Options{}), files.InMemory("t.parquet", file), reading, func(row *rows.Row) (err error) {
		text, err = rows.Tabbed(records.Text{})(text, row)
		text = append(text, '\n')
		return err
	})
	return string(text), err
}

func TestReadsTypesInShares(t *testing.T) {
	for share, want := range []string{
		"1\t007\t-12.5\t1970-01-02\t2024-02-29 13:05:00.25\n",
		"9223372036854775809\t\t0.05\t1969-12-31\t2024-02-29 13:05:00.25\n",
		"",
	} {
		got, err := readText(sampleFile(t), Reading{Choice: flat, Texts: []string{"id"}, Share: share, Shares: 3})
		if got != want || err != nil {
			t.Errorf("share %d: got %q, %v; want %q", share, got, err, want)
		}
	}
}

func TestRefusesWhatItCannotHold(t *testing.T) {
	for want, choice := range map[string]rows.Choice{
		`t.parquet: row 2: column "id": 9223372036854775809 has more digits`: flat,
		`t.parquet: column "tags": lists`:                                    {},
		`there is no column "x"`:                                             {Columns: []string{"x"}},
	} {
		if _, err := readText(sampleFile(t), Reading{Choice: choice, Shares: 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTruncatedFilesAreErrors(t *testing.T) {
	file, r := sampleFile(t), rand.New(rand.NewPCG(1, 1))
	for range 50 {
		cut := r.IntN(len(file))
		if _, err := readText(file[:cut], Reading{Choice: flat, Texts: []string{"id"}, Shares: 1}); err == nil {
			t.Errorf("no error for the first %d bytes", cut)
		}
	}
}
