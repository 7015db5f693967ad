package history

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

func sample() *Done {
	big := wire.Source{Kind: wire.Blob, Name: "sub/big", Size: 1 << 33, ID: blob.ID{Hash: blob.Hash{7}, Owner: 9}, Executable: true}
	return &Done{Key: blob.Hash{1}, Inputs: blob.Hash{2}, Name: "map", Worker: "w1", Attempts: 2, Result: &wire.Result{
		Seconds: 1.5, Value: []byte("v"), Counters: []wire.Measure{{Name: "rows", Value: 3}},
		Outputs: []wire.Source{wire.InlineSource("", []byte("hi")), wire.Group(wire.Directory, "dir", []wire.Source{big})},
	}}
}

// version1 is the sample, then a remembered value, as format 1 stores them. Every release must read it.
const version1 = "010100000000000000000000000000000002000000000000000000000000000000036d617002773102000000000000f83f01760104726f77730000000000000840020000026869036469720201077375622f62696781070000000000000000000000000000000000000000000009808080802002036461790178"

func TestVersion1IsRead(t *testing.T) {
	records, _ := hex.DecodeString(version1)
	h := New()
	if err := h.Replay(records); err != nil {
		t.Fatalf("%v; the present encoding is %x", err, AppendRemember(AppendDone(nil, sample()), "day", []byte("x")))
	}
	done := h.Done[blob.Hash{1}]
	if done == nil || !bytes.Equal(AppendDone(nil, done), AppendDone(nil, sample())) || string(h.Remembered["day"]) != "x" {
		t.Fatalf("got %+v and %q; the present encoding is %x", done, h.Remembered, AppendRemember(AppendDone(nil, sample()), "day", []byte("x")))
	}
	if big := done.Result.Outputs[1].Members[0]; big.Size != 1<<33 || big.ID.Owner != 9 || !big.Executable {
		t.Errorf("got %+v", big)
	}
}

func TestRedoVoidsOnlyEarlierResultsOfItsName(t *testing.T) {
	other, later := sample(), sample()
	other.Key, other.Name, later.Key = blob.Hash{3}, "reduce", blob.Hash{4}
	h := New()
	if err := h.Replay(AppendDone(AppendRedo(AppendDone(AppendDone(nil, sample()), other), "map"), later)); err != nil {
		t.Fatal(err)
	}
	if len(h.Done) != 2 || h.Done[other.Key] == nil || h.Done[later.Key] == nil {
		t.Errorf("got %v", h.Done)
	}
}

func TestACutRecordIsNeverUsed(t *testing.T) {
	record := AppendDone(nil, sample())
	for size := 1; size < len(record); size++ {
		if h := New(); h.Replay(record[:size]) == nil || len(h.Done) > 0 {
			t.Fatalf("%d of %d bytes were accepted", size, len(record))
		}
	}
}

func FuzzReplay(f *testing.F) {
	f.Add(AppendRemember(AppendDone(nil, sample()), "day", []byte("x")))
	f.Fuzz(func(t *testing.T, records []byte) {
		h := New()
		_ = h.Replay(records) // what it accepted before an error must be sound too
		for _, done := range h.Done {
			if err := New().Replay(AppendDone(nil, done)); err != nil {
				t.Error(err)
			}
		}
	})
}
