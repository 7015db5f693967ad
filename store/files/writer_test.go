package files

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestWriterKeepsEveryByte(t *testing.T) {
	content := make([]byte, directFrom+2*blockSize+sectorSize+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 5, directFrom, directFrom + 1, directFrom + sectorSize, directFrom + blockSize, len(content)} {
		for _, synced := range []bool{false, true} {
			file, err := os.Create(filepath.Join(t.TempDir(), "file"))
			if err != nil {
				t.Fatal(err)
			}
			w := NewWriter(file)
			if synced {
				w.ExpectSync()
			}
			for rest := content[:size]; len(rest) > 0; {
				n, err := w.Write(rest[:min(len(rest), 1+r.IntN(1<<20))])
				if rest = rest[n:]; err != nil {
					t.Fatal(err)
				}
			}
			ended := w.End()
			file.Close()
			if got, err := os.ReadFile(file.Name()); ended != nil || err != nil || !bytes.Equal(got, content[:size]) {
				t.Errorf("%d bytes, synced %v: read back %d, %v, %v", size, synced, len(got), ended, err)
			}
		}
	}
}
