package blob

import (
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tfengine/tfengine/store/files"
)

func put(t *testing.T, s *Store, owner uint64, content string) ID {
	t.Helper()
	id, err := s.Write(owner, func(w *Draft) error {
		_, err := io.WriteString(w, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestOwnersKeepEqualBytesApart(t *testing.T) {
	s := At(t.TempDir())
	first, second := put(t, s, 1, "same"), put(t, s, 2, "same")
	s.Remove(first)
	if _, err := s.Get(first); !errors.Is(err, ErrMissing) {
		t.Errorf("a removed blob gave %v", err)
	}
	if section, err := s.Get(second); err != nil || section.Length != 4 || !slices.Equal(s.List(), []ID{second}) {
		t.Errorf("got %+v, %v and the list %v", section, err, s.List())
	}
}

func TestDamageAfterACheckReadsAsMissing(t *testing.T) {
	s := At(t.TempDir())
	id := put(t, s, 1, "sound")
	_, err := s.Get(id)
	path := s.path(id)
	before, statErr := files.Stat(path)
	// The change time has to tick first.
	for now := before; err == nil && now.Changed == before.Changed; now, _ = files.Stat(path) {
		err = errors.Join(statErr, os.Chmod(path, 0o600), os.WriteFile(path, []byte("round"), 0), os.Chtimes(path, time.Time{}, time.Unix(0, before.Modified)))
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get(id); !errors.Is(err, ErrMissing) {
		t.Errorf("a damaged blob gave %v", err)
	}
	if _, err := s.Get(put(t, s, 1, "sound")); err != nil {
		t.Errorf("a rebuilt blob gave %v", err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	s := At(t.TempDir())
	_, err := s.Write(1, func(*Draft) error { return io.ErrUnexpectedEOF })
	if left, _ := os.ReadDir(s.Dir()); !errors.Is(err, io.ErrUnexpectedEOF) || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}
