package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// folderWith returns a folder of the given file names and contents.
func folderWith(t *testing.T, namesAndContents ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestChecksTellResultsApart(t *testing.T) {
	want := folderWith(t, "part-0", "a\t1\n", "part-1", "b\t3\n", "_SUCCESS", "x", ".part-0.crc", "x")
	for text, verdicts := range map[string][3]bool{
		"a\t1\nb\t3\n":       {true, true, true},
		"b\t3\na\t1\n":       {false, true, true},
		"a\t0.25\nb\t0.75\n": {false, false, true},
		"a\t1\nb\t3.001\n":   {},
		"a\t1\nc\t3\n":       {},
		"a\t0\nb\t0\n":       {},
		"a\t1\n":             {},
	} {
		got := filepath.Join(folderWith(t, "out", text), "out")
		for i, agree := range []func(string, string) error{sameBytes, sameLines, sameShares} {
			if err := agree(want, got); (err == nil) != verdicts[i] {
				t.Errorf("check %d of %q gave %v", i, text, err)
			}
		}
	}
	if empty := t.TempDir(); sameLines(empty, empty) == nil {
		t.Error("two empty outputs agree")
	}
}

func TestSpeedUpComparesRatesWithinAWorkload(t *testing.T) {
	var table strings.Builder
	printTable(&table, []result{
		{workload: "a", program: engineName, count: 1000, unit: "tasks", seconds: 2, memory: 5e7},
		{workload: "a", program: "slow", count: 100, unit: "tasks", seconds: 1, warm: true},
		{workload: "a", program: "slower", count: 100, unit: "tasks", seconds: 2},
		{workload: "a", program: variantPrefix + "-x", count: 1000, unit: "tasks", seconds: 4},
		{workload: "b", program: "alone", count: 100, unit: "bytes", seconds: 1},
	})
	const want = `| a | tfengine | 1,000 tasks | process | 2.000 | 500 tasks |  | 50 MB |
| a | slow | 100 tasks | job alone | 1.000 | 100 tasks | 5.00x |  |
| a | slower | 100 tasks | process | 2.000 | 50 tasks | 10.00x |  |
| a | tfengine with -x | 1,000 tasks | process | 4.000 | 250 tasks | 2.50x the fastest peer |  |
| b | alone | 100 B | process | 1.000 | 100 B |  |  |
`
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%s", &table)
	}
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"wordcont":            "no workload",
		"-peers dusk chain":   `no peer named "dusk"`,
		"-peers spark tasks":  "needs -python",
		"-repeats 0 commands": "above 0",
	} {
		if _, _, err := parseArguments(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", args, err)
		}
	}
}

func TestMemoryIncludesDescendants(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is read from /proc")
	}
	// dd holds its block while it waits for sleep to read.
	cmd := exec.Command("sh", "-c", "dd if=/dev/zero bs=64M count=1 | (head -c 1000 >kept; sleep 1)")
	cmd.Dir = t.TempDir()
	if seen, err := observe(cmd); err != nil || seen.memory < 64<<20 || seen.disk != 1000 {
		t.Errorf("got %+v, %v", seen, err)
	}
}

func TestSortCheckWantsTheSameLinesInOrder(t *testing.T) {
	for out, sound := range map[string]bool{"a\nb\nb\n": true, "b\na\nb\n": false, "a\nb\n": false, "a\nb\nc\n": false} {
		folder := folderWith(t, "in", "b\na\nb\n", "out", out)
		if err := sortedFrom("in")(folder, filepath.Join(folder, "out")); (err == nil) != sound {
			t.Errorf("%q gave %v", out, err)
		}
	}
}
