package parts

import (
	"testing"

	"github.com/tfengine/tfengine/store/files"
)

func sample() []byte { return AppendIndex([]byte("onethree"), []int64{3, 3, 8}) }

func TestSelect(t *testing.T) {
	for i, want := range []string{"one", "", "three"} {
		if got, err := Select(files.InMemory("f", sample()), i); err != nil || string(got.Bytes) != want {
			t.Errorf("partition %d: %q, %v", i, got.Bytes, err)
		}
	}
	if _, err := Select(files.InMemory("f", sample()), 3); err == nil {
		t.Error("a fourth partition was found")
	}
}

func FuzzSelect(f *testing.F) {
	f.Add(sample(), 1)
	f.Fuzz(func(t *testing.T, content []byte, i int) {
		if part, err := Select(files.InMemory("f", content), i); err == nil && part.Length > int64(len(content))-trailerSize {
			t.Errorf("a partition of %d bytes in %d", part.Length, len(content))
		}
	})
}
