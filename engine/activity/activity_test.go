package activity

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func writeSample(t *testing.T) (path string, content []byte, written []Record) {
	path = filepath.Join(t.TempDir(), "activity")
	w := NewWriter(path, time.Now(), func(err error) { t.Fatal(err) })
	written = []Record{
		{Kind: Stage, Name: "a\xffb"},
		{Kind: Edge, From: 1, Stage: 2},
		{Kind: Sent, Task: 1 << 40, Stage: 1},
		{Kind: Joined, Worker: 3, CPUs: 4, Name: "w"},
		{Kind: Started, Task: 1, Attempt: 2, Number: 3, Worker: 4, Command: "true"},
		{Kind: Printed, Task: 1, Attempt: 2, Stdout: "out", Stderr: "err"},
		{Kind: Ended, Task: 1, Attempt: 2, Number: 3, Worker: 4, Time: time.Hour, Bytes: 5, Outcome: Failed, Reason: "exit", Message: "m"},
		{Kind: Rerun, Task: 1, Setup: "s", Env: "e", Command: "c"},
		{Kind: Replied, Task: 1, Outcome: Reused},
		{Kind: Counted, Name: "n", Value: -0.5},
		{Kind: Fetched, Worker: 1, Bytes: 1 << 50},
		{Kind: Left, Worker: 3},
	}
	for i := range written {
		var records Records
		records.Add(&written[i])
		if w.Append(records); i%3 == 0 {
			w.Flush()
		}
	}
	w.Close()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content, written
}

func readAs(t *testing.T, reader *Reader, content []byte) (read []Record, err error) {
	if err := os.WriteFile(reader.Path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	err = reader.Read(func(r *Record) {
		if r.Kind != Clock {
			read = append(read, *r)
		}
	})
	return read, err
}

func TestAReaderFollowsAFileByteByByte(t *testing.T) {
	path, content, written := writeSample(t)
	reader, read := &Reader{Path: path}, []Record(nil)
	for size := range len(content) + 1 {
		more, err := readAs(t, reader, content[:size])
		if read = append(read, more...); err != nil {
			t.Fatalf("at %d bytes: %v", size, err)
		}
	}
	if !slices.Equal(read, written) {
		t.Fatalf("read %+v", read)
	}
}

func TestDamageGivesOnlyAPrefix(t *testing.T) {
	path, content, written := writeSample(t)
	random := rand.New(rand.NewPCG(1, 2))
	for at := range content {
		damaged := slices.Clone(content)
		damaged[at] ^= byte(1 + random.IntN(255))
		if read, _ := readAs(t, &Reader{Path: path}, damaged); len(read) == len(written) || !slices.Equal(read, written[:len(read)]) {
			t.Fatalf("with byte %d damaged it read %+v", at, read)
		}
	}
	if _, err := readAs(t, &Reader{Path: path}, []byte(magic+"2\n")); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Fatalf("a later version gives %v", err)
	}
}
