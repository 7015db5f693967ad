package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A published directory lists its own entries, so that a later run can tell it
// from a folder of other things. The list is an extended attribute or, where
// that does not fit or is unsupported, a hidden file.
const (
	listAttribute = "user.tfengine.entries"
	listFile      = ".tfengine-entries"
	listVersion   = "1"
)

const draftPrefix, traceSuffix = ".tfengine-draft-", ".trace"

// Draft is a file or directory that is built out of sight and then takes its
// target's place in one step.
type Draft struct {
	Path   string // where to build it
	target string
	holder string
	trace  string
}

// NewDraft prepares to replace target. It builds in scratch if that is on the
// target's file system, so that a crash leaves nothing among the user's files.
func NewDraft(target, scratch string) (*Draft, error) {
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	parent := filepath.Dir(target)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	holder, err := filepath.Abs(filepath.Join(parent, draftPrefix+rand.Text()))
	if err != nil {
		return nil, err
	}
	moved := filepath.Join(scratch, filepath.Base(holder))
	trace := moved + traceSuffix
	_ = os.Symlink(holder, trace) // it only serves RemoveDrafts
	if err := os.Mkdir(holder, 0o700); err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", parent, errors.Unwrap(err))
	}
	// Only a rename shows whether two paths share a mount.
	if os.Rename(holder, moved) == nil {
		holder = moved
	}
	return &Draft{Path: filepath.Join(holder, "draft"), target: target, holder: holder, trace: trace}, nil
}

// RemoveDrafts removes the drafts that a killed user of scratch left beside their targets.
func RemoveDrafts(scratch string) {
	entries, _ := os.ReadDir(scratch) // this is only tidying
	for _, entry := range entries {
		holder, err := os.Readlink(filepath.Join(scratch, entry.Name()))
		if err == nil && strings.HasPrefix(entry.Name(), draftPrefix) && filepath.Base(holder)+traceSuffix == entry.Name() {
			_ = RemoveAll(holder)
		}
	}
}

// Discard removes what is left of the draft, or of what it replaced.
func (d *Draft) Discard() {
	_ = RemoveAll(d.holder) // a leftover is hidden and harmless
	os.Remove(d.trace)
}

// Publish puts the draft, whose files are synced already, in the target's place.
func (d *Draft) Publish() error {
	info, err := os.Stat(d.Path)
	if err != nil {
		return err
	}
	if err := CheckTarget(d.target, info.IsDir()); err != nil {
		return err
	}
	old, err := os.Stat(d.target)
	exists := err == nil
	if exists {
		// Whoever made the earlier result private wants the new one private too.
		if err := os.Chmod(d.Path, old.Mode().Perm()|info.Mode().Perm()&0o100); err != nil {
			return err
		}
	}
	if info.IsDir() {
		if err := errors.Join(recordEntries(d.Path), Sync(d.Path)); err != nil {
			return err
		}
	}
	if info.IsDir() && exists {
		err = d.swap()
	} else {
		err = os.Rename(d.Path, d.target)
	}
	if err != nil {
		return err
	}
	return Sync(filepath.Dir(d.target))
}

func (d *Draft) swap() error {
	if exchange(d.Path, d.target) == nil {
		return nil
	}
	// NFS cannot exchange; there the target is absent for an instant.
	old := filepath.Join(d.holder, "old")
	if err := os.Rename(d.target, old); err != nil {
		return err
	}
	if err := os.Rename(d.Path, d.target); err != nil {
		return errors.Join(err, os.Rename(old, d.target))
	}
	return nil
}

// CheckTarget says why a file, or a directory if dir is set, may not replace target.
func CheckTarget(target string, dir bool) error {
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", target, errors.Unwrap(err))
	case info.IsDir() && !dir:
		return fmt.Errorf("%s is a folder; name the file to write", target)
	case !info.IsDir() && dir:
		return fmt.Errorf("%s is a file, and the output is a folder; remove it or choose another name", target)
	case !dir && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", target)
	case !dir:
		return nil
	}
	present, err := entryNames(target)
	if err != nil {
		return err
	}
	written := recordedEntries(target)
	for _, name := range present {
		if !written[name] {
			return fmt.Errorf("%s holds %q, which tfengine did not write; remove the folder or choose another", target, name)
		}
	}
	return nil
}

func entryNames(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != listFile {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func recordEntries(dir string) error {
	names, err := entryNames(dir)
	if err != nil {
		return err
	}
	list := []byte(strings.Join(append([]string{listVersion}, names...), "\x00"))
	if unix.Setxattr(dir, listAttribute, list, 0) == nil {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, listFile), list, 0o666)
}

func recordedEntries(dir string) map[string]bool {
	list := make([]byte, 64<<10)
	if n, err := unix.Getxattr(dir, listAttribute, list); err == nil {
		list = list[:n]
	} else {
		list, _ = os.ReadFile(filepath.Join(dir, listFile)) // no list: nothing in it is ours
	}
	written := map[string]bool{}
	if names := strings.Split(string(list), "\x00"); names[0] == listVersion {
		for _, name := range names[1:] {
			written[name] = true
		}
	}
	return written
}

// Create writes a new file and its parent folders, and syncs it if durable is set.
func Create(path string, mode fs.FileMode, durable bool, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = write(file); err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Adopt does what Create would with the content of another file, by linking to it. The caller syncs.
func Adopt(from, path string, mode fs.FileMode) error {
	// An empty file shows what the umask and the folder give to a new one.
	if err := Create(path, mode, false, func(io.Writer) error { return nil }); err != nil {
		return err
	}
	fresh, err := os.Stat(path)
	if err := errors.Join(err, os.Remove(path)); err != nil {
		return err
	}
	if err := os.Link(from, path); err != nil {
		return err
	}
	group := int(fresh.Sys().(*syscall.Stat_t).Gid)
	if err = errors.Join(os.Chown(path, -1, group), os.Chmod(path, fresh.Mode()), os.Chtimes(path, time.Time{}, fresh.ModTime())); err != nil {
		os.Remove(path)
	}
	return err
}

// Replace writes a private file atomically.
func Replace(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Sync makes a file or a directory's entries durable.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
