package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestEmbedding builds the manual's program in a module of its own, and runs the manual's controller with it.
func TestEmbedding(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	checkout, err := filepath.Abs("../..")
	box.check(err)
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "embedding.md"))
	box.check(err)
	blocks := regexp.MustCompile("(?s)```(?:go|lua).*?\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	box.write("main.go", strings.Replace(blocks[0][1], "cli.Run(os.Args[1:]...)", `cli.Run("run", "job.lua")`, 1))
	box.write("job.lua", blocks[1][1])
	box.write("go.mod", "module example.com/host\n")
	box.env = []string{"GOFLAGS=-buildvcs=false", "GOWORK=" + box.path("go.work")}
	box.startCommand("go", "work", "init", ".", checkout).expect(0)
	box.startCommand("go", "build", "-race="+strconv.FormatBool(withRace()), "-o", "host", ".").expect(0)
	if got := box.startCommand(box.path("host")).expect(0, "1 task done"); got != "13\t5\n" {
		t.Errorf("got %q", got)
	}
}
