package rows

import (
	"slices"
	"testing"

	"github.com/tfengine/tfengine/engine/records"
)

func TestDistinctTellsApartRowsWithOneFingerprint(t *testing.T) {
	store := records.NewStore(records.Options{Sort: true})
	defer store.Close()
	colliding := func(*Row) ([]byte, error) { return []byte{byte(records.Opaque), 7}, nil }
	w, shape := NewWriter(store, colliding), &Shape{Form: Strict, Names: []string{"name"}}
	for _, name := range []string{"b", "a", "b", "c", "a", "c"} {
		if err := w.Push(&Row{shape, [][]byte{[]byte(name)}}); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := store.Part(0)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = NewReader(stored).Distinct(Identity(records.Text{}), func(row *Row) error {
		got = append(got, string(row.Cells[0]))
		return nil
	})
	if want := []string{"b", "a", "c"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
