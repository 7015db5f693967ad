package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// copyOutput writes a file, or the parts in a folder in name order, to w. An empty output is an error.
func copyOutput(w io.Writer, path string) error {
	parts := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		parts = nil
		for _, entry := range entries {
			if !strings.ContainsAny(entry.Name()[:1], "_.") {
				parts = append(parts, filepath.Join(path, entry.Name()))
			}
		}
	}
	var total int64
	for _, part := range parts {
		file, err := os.Open(part)
		if err != nil {
			return err
		}
		size, err := io.Copy(w, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		total += size
	}
	if total == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	return nil
}

func sameBytes(wantPath, gotPath string) error {
	want, got := xxh3.New(), xxh3.New()
	if err := errors.Join(copyOutput(want, wantPath), copyOutput(got, gotPath)); err != nil {
		return err
	}
	if want.Sum128() != got.Sum128() {
		return errors.New("the bytes are not the same")
	}
	return nil
}

// sortedFrom checks that an output holds the lines of the named input, in order.
func sortedFrom(input string) func(inputs, out string) error {
	return func(inputs, out string) error {
		want, _, wantErr := sumLines(filepath.Join(inputs, input))
		got, sorted, gotErr := sumLines(out)
		if err := errors.Join(wantErr, gotErr); err != nil || got == want && sorted {
			return err
		}
		return errors.New("the output is not the input's lines in order")
	}
}

// sumLines adds up the hashes of lines, without holding them.
func sumLines(path string) (sum uint64, sorted bool, err error) {
	from, to := io.Pipe()
	defer from.Close()
	go func() { to.CloseWithError(copyOutput(to, path)) }()
	lines, previous := bufio.NewScanner(bufio.NewReaderSize(from, 1<<20)), []byte(nil)
	for sorted = true; lines.Scan(); previous = append(previous[:0], lines.Bytes()...) {
		sum, sorted = sum+xxh3.Hash(lines.Bytes()), sorted && bytes.Compare(previous, lines.Bytes()) <= 0
	}
	return sum, sorted, lines.Err()
}

// eachLinePair calls compare with the two outputs' lines, in sorted order.
func eachLinePair(wantPath, gotPath string, compare func(want, got string) bool) error {
	want, wantErr := sortedLines(wantPath)
	got, gotErr := sortedLines(gotPath)
	if err := errors.Join(wantErr, gotErr); err != nil {
		return err
	}
	if len(got) != len(want) {
		return fmt.Errorf("%d lines instead of %d", len(got), len(want))
	}
	for i := range want {
		if !compare(want[i], got[i]) {
			return fmt.Errorf("%q instead of %q", got[i], want[i])
		}
	}
	return nil
}

func sortedLines(path string) ([]string, error) {
	var text bytes.Buffer
	err := copyOutput(&text, path)
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	slices.Sort(lines)
	return lines, err
}

// sameLines ignores the order of lines.
func sameLines(wantPath, gotPath string) error {
	return eachLinePair(wantPath, gotPath, func(want, got string) bool { return want == got })
}

// sameShares compares lines of key TAB number, allowing for rounding and for one factor
// throughout: ranks may add up to 1 or to the number of vertices.
func sameShares(wantPath, gotPath string) error {
	factor := 0.0
	return eachLinePair(wantPath, gotPath, func(want, got string) bool {
		wantKey, wantDigits, _ := strings.Cut(want, "\t")
		gotKey, gotDigits, _ := strings.Cut(got, "\t")
		wantNumber, wantErr := strconv.ParseFloat(wantDigits, 64)
		gotNumber, gotErr := strconv.ParseFloat(gotDigits, 64)
		if factor == 0 {
			factor = wantNumber / gotNumber
		}
		return wantKey == gotKey && wantErr == nil && gotErr == nil && math.Abs(factor*gotNumber/wantNumber-1) < 1e-9
	})
}
