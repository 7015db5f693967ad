// Package blob keeps immutable files in a directory, each named by its ID, which
// holds the hash of its content. Several processes may add to one directory. A blob
// is checked against its name whenever it has been touched, or is left from an earlier
// run, so blobs need no fsync: a damaged one reads as missing.
package blob

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tfengine/tfengine/store/files"
)

// ErrMissing says that a store has no sound copy of a blob.
var ErrMissing = errors.New("missing or damaged")

// Store is one directory of blobs. It is safe for concurrent use.
type Store struct {
	// Written is told of each finished Draft. It is Trust, unless another process does the reading.
	Written func(Receipt)

	dir      string
	checking singleflight.Group
	sound    sync.Map // ID → the files.Info at which it was checked
	damaged  sync.Map // ID → the time.Time at which damage was last found
}

// At returns the store in dir, which must exist before anything is added.
func At(dir string) *Store {
	s := &Store{dir: dir}
	s.Written = s.Trust
	return s
}

// Dir is the store's directory.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(id ID) string { return s.dir + string(filepath.Separator) + id.String() }

// Add moves a file on the store's file system into the store.
func (s *Store) Add(path string, owner uint64) (ID, error) {
	hash, err := SumFile(path)
	id := ID{hash, owner}
	if err == nil {
		_, err = s.place(path, id)
	}
	return id, err
}

// place seals a file and makes it the blob id.
func (s *Store) place(path string, id ID) (files.Stamp, error) {
	sealed, err := Seal(path)
	if err != nil {
		return sealed, err
	}
	// A copy in use keeps its place, unless it is damaged.
	if _, err := s.check(id); err == nil {
		return sealed, os.Remove(path)
	}
	return sealed, os.Rename(path, s.path(id))
}

// Seal makes a file read-only and dates it back, so that a later write shows
// however coarse the file system's clock is.
func Seal(path string) (files.Stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return files.Stamp{}, err
	}
	if past := time.Now().Add(-2 * time.Second); info.ModTime().After(past) {
		err = os.Chtimes(path, time.Time{}, past)
	}
	if err := errors.Join(err, os.Chmod(path, info.Mode()&0o111|0o444)); err != nil {
		return files.Stamp{}, err
	}
	sealed, err := files.Stat(path)
	return sealed.Stamp, err
}

// Link adds a file that has another name too, without copying it.
func (s *Store) Link(path string, owner uint64) (ID, error) {
	draft := filepath.Join(s.dir, draftPrefix+rand.Text())
	defer os.Remove(draft)
	if err := os.Link(path, draft); err != nil {
		return s.Copy(path, owner)
	}
	return s.Add(draft, owner)
}

// Untouched reports whether a blob, or a link to it, is as it was at stamp.
func Untouched(path string, stamp files.Stamp) bool {
	now, err := files.Stat(path)
	return err == nil && alike(now.Stamp, stamp)
}

// alike leaves out the change time, because linking and renaming move it.
func alike(a, b files.Stamp) bool {
	a.Changed = b.Changed
	return a == b
}

// Get returns the whole of a sound blob, or ErrMissing.
func (s *Store) Get(id ID) (files.Section, error) {
	path := s.path(id)
	now, err := files.Stat(path)
	if err != nil {
		return files.Section{}, ErrMissing
	}
	if !s.stillSound(id, now) {
		checked, err, _ := s.checking.Do(path, func() (any, error) { return s.check(id) })
		if err != nil {
			return files.Section{}, err
		}
		now = checked.(files.Info)
	}
	return files.Section{Path: path, Length: now.Size}, nil
}

// stillSound lets the change time move only with the number of links.
func (s *Store) stillSound(id ID, now files.Info) bool {
	stored, _ := s.sound.Load(id)
	then, checked := stored.(files.Info)
	if then.Links != now.Links {
		then.Changed = now.Changed
	}
	if !checked || then.Stamp != now.Stamp {
		return false
	}
	if then.Links != now.Links {
		s.sound.Store(id, now)
	}
	return true
}

// DamagedSince reports whether what was read of a blob since then may be wrong.
func (s *Store) DamagedSince(id ID, then time.Time) bool {
	_, _ = s.Get(id) // it notes the damage that it finds
	found, ok := s.damaged.Load(id)
	return ok && found.(time.Time).After(then)
}

func (s *Store) check(id ID) (files.Info, error) {
	info, err := files.Stat(s.path(id))
	if err != nil {
		return info, ErrMissing
	}
	actual, err := SumFile(s.path(id))
	if err != nil {
		return info, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	if actual != id.Hash {
		s.damaged.Store(id, time.Now())
		s.Remove(id)
		return info, ErrMissing
	}
	s.sound.Store(id, info)
	return info, nil
}

// HandOver gives a blob that is about to be removed the new name path, as an ordinary file that
// was written just now. It reports false if the blob has other names or is on another file system.
func (s *Store) HandOver(id ID, path string, mode fs.FileMode) bool {
	info, err := files.Stat(s.path(id))
	return err == nil && info.Links == 1 && s.stillSound(id, info) && files.Adopt(s.path(id), path, mode) == nil
}

// Remove deletes a blob if it is there.
func (s *Store) Remove(id ID) {
	s.sound.Delete(id)
	os.Remove(s.path(id))
}

// List returns the blobs in the store, unchecked.
func (s *Store) List() []ID {
	entries, _ := os.ReadDir(s.dir) // what cannot be listed is rebuilt
	ids := make([]ID, 0, len(entries))
	for _, entry := range entries {
		var id ID
		if raw, err := hex.DecodeString(entry.Name()); err == nil && id.UnmarshalBinary(raw) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
