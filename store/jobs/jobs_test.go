package jobs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfengine/tfengine/store/files"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLatestJobIsTheOneThatBeganLast(t *testing.T) {
	root, words := Root(t.TempDir()), []string{"job.lua", "not UTF-8: \xff"}
	first, err := root.Create(words, "/")
	check(t, err)
	second, err := root.Create([]string{"other.lua"}, "/")
	check(t, err)
	unbegun, err := root.Create([]string{"never.lua"}, "/")
	check(t, errors.Join(err, second.Begin(), second.End(Done), first.Begin()))
	if _, err := root.Open(""); !errors.Is(err, files.ErrLocked) || !errors.Is(root.Remove(first.ID), files.ErrLocked) {
		t.Errorf("a running job is not locked: %v", err)
	}
	check(t, first.End(Failed))
	again, err := root.Open("")
	if check(t, err); again.State != Failed || again.Seed != first.Seed || !slices.Equal(again.Words(), words) {
		t.Errorf("got %+v", again.Description)
	}
	check(t, errors.Join(again.Discard(), unbegun.Discard()))
}

func TestFoldersThatAreNotJobsAreSpared(t *testing.T) {
	root := Root(t.TempDir())
	check(t, os.MkdirAll(filepath.Join(root.jobs(), "mine"), 0o700))
	if ids, err := root.IDs(); len(ids) > 0 || err != nil || root.Remove("mine") == nil || root.Remove("..") == nil {
		t.Errorf("got %v, %v", ids, err)
	}
}
