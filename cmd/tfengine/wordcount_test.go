package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// copyRealText puts some of Go's own sources in books, and returns the count of each word.
func copyRealText(box *sandbox) map[string]int {
	root := strings.TrimSpace(box.startCommand("go", "env", "GOROOT").expect(0))
	box.check(os.CopyFS(box.path("books"), os.DirFS(filepath.Join(root, "src", "unicode"))))
	counts := map[string]int{}
	box.check(filepath.WalkDir(box.path("books"), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a directory has none
		for word := range strings.FieldsFuncSeq(string(content), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) }) {
			counts[strings.Map(unicode.ToLower, word)]++
		}
		return err
	}))
	return counts
}

var countBooks = []string{"mapreduce.lua", "--input", "books", "--output", "counts"}

func TestRealTextIsCounted(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	want := copyRealText(box)
	box.ok(append([]string{"run"}, countBooks...)...)
	expectParts(box, "counts", want)
}

func TestRealTextIsCountedByWorkersThatShareNoFiles(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	want := copyRealText(box)
	var workers []*proc
	var join []string
	for i := 1; i <= 3; i++ {
		// Each sees an empty disk of its own in place of the sandbox.
		own := newNamespace(t, box, "--mount", fmt.Sprintf("cd /; mount -t tmpfs own '%s'", box.dir))
		workers = append(workers, box.startWorkerBehind(own.enter, fmt.Sprint("w", i), join...))
		join = []string{"--join", workers[0].addr}
		box.equal("what a worker sees", own.shell(fmt.Sprintf("ls '%s'", box.dir)), fmt.Sprintf("state-w%d\n", i))
	}
	box.ok(append(on("run", workers), countBooks...)...)
	expectParts(box, "counts", want)
}
