package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"
)

// Stamp tells versions of a file apart without reading it. The change time
// catches an edit that restores the size and the modification time.
type Stamp struct {
	Size     int64
	Modified int64
	Changed  int64
	Inode    uint64
}

// Info describes a regular file or a directory.
type Info struct {
	Stamp
	Dir        bool
	Executable bool
	Links      int
}

var errSpecial = errors.New("not a regular file or a directory; save the stream to a file first")

// Stat describes path, following symbolic links.
func Stat(path string) (Info, error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return Info{}, fmt.Errorf("%s: %w", path, err)
	}
	kind := st.Mode & unix.S_IFMT
	if kind != unix.S_IFREG && kind != unix.S_IFDIR {
		return Info{}, fmt.Errorf("%s: %w", path, errSpecial)
	}
	stamp := Stamp{Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: st.Ino}
	return Info{Stamp: stamp, Dir: kind == unix.S_IFDIR, Executable: st.Mode&0o100 != 0, Links: int(st.Nlink)}, nil
}

// HasContent reports whether a byte can be read from path.
func HasContent(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	n, _ := file.Read(make([]byte, 1))
	return n > 0
}

// Entry is a file, or an empty directory, below a walked directory.
type Entry struct {
	Name string // relative to that directory
	Info
}

// Walk lists what dir holds at any depth, sorted by name. It follows symbolic
// links, and passes over loops, special files and the directories in skip.
func Walk(dir string, skip ...string) ([]Entry, error) {
	var w walker
	for _, path := range append(skip, dir) {
		if info, err := os.Stat(path); err == nil {
			w.closed = append(w.closed, info)
		}
	}
	err := w.walk(dir, "")
	slices.SortFunc(w.entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return w.entries, err
}

type walker struct {
	entries []Entry
	closed  []fs.FileInfo // skipped directories, and those being walked
}

func (w *walker) walk(dir, prefix string) error {
	children, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(children) == 0 && prefix != "" {
		w.entries = append(w.entries, Entry{prefix, Info{Dir: true}})
	}
	for _, child := range children {
		path, name := filepath.Join(dir, child.Name()), filepath.Join(prefix, child.Name())
		info, err := Stat(path)
		switch {
		case errors.Is(err, errSpecial):
			continue
		case err != nil && strings.HasPrefix(child.Name(), "."):
			continue // editors leave dangling links as lock files
		case err == nil && info.Dir:
			err = w.descend(path, name)
		case err == nil:
			w.entries = append(w.entries, Entry{name, info})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) descend(dir, prefix string) error {
	info, err := os.Stat(dir)
	if err != nil || slices.ContainsFunc(w.closed, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return err
	}
	w.closed = append(w.closed, info)
	defer func() { w.closed = w.closed[:len(w.closed)-1] }()
	return w.walk(dir, prefix)
}

// Glob returns the sorted paths that match pattern; no match is an error.
// A path that exists matches itself whatever characters it holds. As in a
// shell, wildcards do not match hidden names.
func Glob(pattern string) ([]string, error) {
	_, err := Stat(pattern)
	if err == nil {
		return []string{pattern}, nil
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		return nil, err
	}
	options := []doublestar.GlobOption{doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	if strings.Contains(pattern, "**") {
		// A directory and the files in it would be read twice.
		options = append(options, doublestar.WithFilesOnly())
	}
	paths, err := doublestar.FilepathGlob(pattern, options...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// RemoveAll removes a tree even if a program left parts of it read-only.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal below reports what still fails
		}
		return nil
	})
	return os.RemoveAll(path)
}

// IsFull reports whether err says that a disk or a quota is full.
func IsFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

// NearlyFull reports whether the disk of dir has so little room that a
// program's failure is more likely the disk's fault than its own.
func NearlyFull(dir string) bool {
	var st unix.Statfs_t
	return unix.Statfs(dir, &st) == nil && st.Blocks > 0 && st.Bavail*uint64(st.Bsize) < 256<<10
}
