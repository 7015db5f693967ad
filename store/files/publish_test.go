package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func draftFolder(t *testing.T, target, scratch, member string) *Draft {
	t.Helper()
	draft, err := NewDraft(target, scratch)
	check(t, err)
	check(t, Create(filepath.Join(draft.Path, member), 0o666, true, func(io.Writer) error { return nil }))
	return draft
}

func TestPublishReplacesOnlyItsOwnFolder(t *testing.T) {
	target, scratch := filepath.Join(t.TempDir(), "out"), t.TempDir()
	publish := func(member string) error {
		draft := draftFolder(t, target, scratch, member)
		defer draft.Discard()
		return draft.Publish()
	}
	check(t, errors.Join(publish("old"), publish("new"), os.WriteFile(filepath.Join(target, "notes"), nil, 0o666)))
	if err := publish("newer"); err == nil || !strings.Contains(err.Error(), `"notes"`) {
		t.Errorf("got %v", err)
	}
	if names, err := entryNames(target); err != nil || strings.Join(names, " ") != "new notes" {
		t.Errorf("the folder holds %v, %v", names, err)
	}
}

func TestDraftOfAKilledRunIsRemoved(t *testing.T) {
	parent, scratch := t.TempDir(), t.TempDir()
	draft := draftFolder(t, filepath.Join(parent, "out"), scratch, "part")
	// This is where it stays when scratch is on another file system.
	check(t, os.Rename(draft.holder, filepath.Join(parent, filepath.Base(draft.holder))))
	RemoveDrafts(scratch)
	if left, err := os.ReadDir(parent); err != nil || len(left) > 0 {
		t.Errorf("%v is left, %v", left, err)
	}
}
