package formats

import (
	"slices"
	"testing"
)

// FuzzCutsChangeNothing reads any bytes whole and in pieces, as lines and as CSV.
func FuzzCutsChangeNothing(f *testing.F) {
	f.Add("\uFEFFa,b\r\n1,\"x\ny\"\r\n\r\n2,\"\"\"\"", uint8(3))
	f.Add("a;b\n1;2\n3", uint8(1))
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		for name, read := range map[string]func(int64) ([]string, error){
			"lines": func(size int64) ([]string, error) { return readLines("t", content, Options{}, size) },
			"csv":   func(size int64) ([]string, error) { return readCSV(content, Options{}, size) },
		} {
			want, wantErr := read(0)
			if got, err := read(int64(size)); (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
				t.Errorf("%s: in pieces %q, %v; whole %q, %v", name, got, err, want, wantErr)
			}
		}
	})
}
