package wire

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/s3"
)

// DataID names a Data within one run of a controller, from 1.
type DataID uint64

// Kind is the form that a Data's content takes.
type Kind uint8

// The kinds of Source.
const (
	Inline    Kind = iota // small enough to ride in messages
	File                  // a file of the user's, on the master's machine or in S3
	Blob                  // a task's output, on the nodes in Holders
	Directory             // Members, sorted by their relative paths in Name
	Bundle                // Members, read one after another
)

// InlineLimit is the size up to which an output rides in the reply.
const InlineLimit = 4 << 10

// View selects part of a Data: first the member, then the partition of each
// file, then the byte range. The zero View selects everything.
type View struct {
	Member string // a file or folder in a directory
	Part   int    // from 1
	Ranged bool
	Offset int64
	Length int64
}

// Source says what a Data holds and where to get it.
type Source struct {
	Kind       Kind
	Name       string
	Size       int64
	ID         blob.ID // for a File, the hash is of its path and stamp, not its content
	Executable bool
	Bytes      []byte
	Holders    []string // addresses
	Members    []Source
	View       View // what a member stands for
	Place      *Place
}

// Place is where a worker can read a File without the master: on a shared file
// system, or in S3. Only a master's own word for it counts.
type Place struct {
	Path                    string
	Size, Modified, Changed int64
	Object                  *s3.Object
}

// InlineSource returns the source that carries content itself.
func InlineSource(name string, content []byte) Source {
	return Source{Name: name, Size: int64(len(content)), ID: blob.ID{Hash: blob.Sum(content)}, Bytes: content}
}

// Group returns a Directory or Bundle of members.
func Group(kind Kind, name string, members []Source) Source {
	group := Source{Kind: kind, Name: name, Members: members}
	for i := range members {
		group.Size += members[i].Size
	}
	return group
}

// IsGroup reports whether s has members rather than bytes.
func (s *Source) IsGroup() bool { return s.Kind == Directory || s.Kind == Bundle }

// Leaves calls visit for every file in s, or for s itself.
func (s *Source) Leaves(visit func(*Source)) {
	if !s.IsGroup() {
		visit(s)
	}
	for i := range s.Members {
		s.Members[i].Leaves(visit)
	}
}

// Member returns a file or folder of a directory; the name "" gives s itself.
func (s *Source) Member(name string) (*Source, error) {
	if name == "" {
		return s, nil
	}
	if s.Kind != Directory {
		return nil, fmt.Errorf("%s is not a directory", s.Name)
	}
	find := func(name string) (int, bool) {
		return slices.BinarySearchFunc(s.Members, name, func(m Source, name string) int { return strings.Compare(m.Name, name) })
	}
	if i, found := find(name); found {
		return &s.Members[i], nil
	}
	var below []Source
	for i, _ := find(name + "/"); i < len(s.Members) && strings.HasPrefix(s.Members[i].Name, name+"/"); i++ {
		below = append(below, s.Members[i])
		below[len(below)-1].Name = s.Members[i].Name[len(name)+1:]
	}
	if below == nil {
		return nil, fmt.Errorf("%s holds no file %q", s.Name, name)
	}
	folder := Group(Directory, path.Join(s.Name, name), below)
	return &folder, nil
}

// SafeName reports whether name is a clean relative path that stays below its folder.
func SafeName(name string) bool {
	return filepath.IsLocal(name) && name == path.Clean(name) && name != "." && !strings.ContainsRune(name, 0)
}

// IsOutput reports whether a worker may present s as an output: it must not
// point at the master's files, nor name a path outside its directory.
func (s *Source) IsOutput() bool {
	if s.Place != nil {
		return false
	}
	if s.Name != Stdout && !SafeName(s.Name) {
		return false
	}
	if s.Kind != Directory {
		return (s.Kind == Inline || s.Kind == Blob) && s.Members == nil
	}
	for i := range s.Members {
		if s.Members[i].Name == "" || !s.Members[i].IsOutput() {
			return false
		}
	}
	return true
}

// Declaration tells the supervisor what a Data stands for: a Source that exists
// already, an output of Task, or a group of other Data.
type Declaration struct {
	ID      DataID
	Name    string
	Source  *Source
	Task    TaskID
	Output  string
	Kind    Kind
	Members []Member
}

// Member is one Data, or a view of it, in a declared group.
type Member struct {
	Name string
	Data DataID
	View View
}

// Unavailable is the error of a fetch that failed at every place it knew.
type Unavailable struct {
	Name  string
	Blobs []blob.ID
	Tried []string
	Cause string
}

func (u *Unavailable) Error() string { return fmt.Sprintf("cannot fetch %s: %s", u.Name, u.Cause) }

// Clip returns how many of size bytes are in the range of the view.
func (v View) Clip(size int64) int64 {
	if !v.Ranged {
		return size
	}
	return max(min(v.Length, size-v.Offset), 0)
}

// Cut narrows sections, read one after another, to the range of view.
func (v View) Cut(sections []files.Section) []files.Section {
	if !v.Ranged {
		return sections
	}
	var cut []files.Section
	for _, section := range sections {
		if piece := section.Slice(v.Offset, v.Length); piece.Length > 0 || len(sections) == 1 {
			cut = append(cut, piece)
			v.Length -= piece.Length
		}
		v.Offset = max(v.Offset-section.Length, 0)
	}
	return cut
}
