// Package data is the Lua type Data: an immutable file, directory or bundle that
// may live anywhere. The same type serves controllers and tasks; a Host supplies
// what differs. Functions that take an LState raise their errors in Lua.
package data

import (
	"path"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/parts"
)

// Data is a view of an Origin.
type Data struct {
	Name   string
	View   wire.View
	Origin *Origin
}

// Origin is the content that views share. With no Place it is made in this Lua
// state: Text if its Kind is wire.Inline, else a group of Members.
type Origin struct {
	Kind    wire.Kind
	Text    string
	Members []*Data
	Names   []string // of a directory's members, sorted

	// These are the Host's to set.
	Place     any // its own description of a file, an output or a task's input
	Described *wire.Source
	ID        wire.DataID
}

// Host reaches the content of Data that has a Place.
type Host interface {
	// Describe waits until the content exists and says what it holds.
	Describe(L *lua.LState, origin *Origin) (*wire.Source, error)
	// Open makes a view readable on this machine.
	Open(L *lua.LState, origin *Origin, view wire.View) ([]files.Section, error)
	// CheckTarget says why a model may not publish a file, or a folder if dir is set, at path.
	CheckTarget(path string, dir bool) error
}

// New returns the whole of origin.
func New(name string, origin *Origin) *Data { return &Data{Name: name, Origin: origin} }

// Text returns a Data that holds content.
func Text(name, content string) *Data { return New(name, &Origin{Text: content}) }

// Bundle returns one Data that reads as its members in order.
func Bundle(_ *lua.LState, members []*Data) *Data {
	return New("bundle", &Origin{Kind: wire.Bundle, Members: members})
}

// Directory returns a directory that holds each member under its name.
func Directory(L *lua.LState, names []string, members []*Data) *Data {
	byName := make(map[string]*Data, len(names))
	for i, name := range names {
		if !wire.SafeName(name) || byName[name] != nil {
			L.RaiseError("%q cannot name a file in a directory: names are distinct relative paths without '..'", name)
		}
		byName[name] = members[i]
	}
	origin := &Origin{Kind: wire.Directory, Names: slices.Sorted(slices.Values(names))}
	for _, name := range origin.Names {
		origin.Members = append(origin.Members, byName[name])
	}
	return New("directory", origin)
}

// Range narrows d to a range of its bytes.
func (d *Data) Range(offset, length int64) *Data {
	narrowed := *d
	if d.View.Ranged {
		offset = min(offset, d.View.Length)
		offset, length = d.View.Offset+offset, min(length, d.View.Length-offset)
	}
	narrowed.View.Ranged, narrowed.View.Offset, narrowed.View.Length = true, offset, length
	return &narrowed
}

// Whole undoes Range.
func (d *Data) Whole() *Data {
	return &Data{d.Name, wire.View{Member: d.View.Member, Part: d.View.Part}, d.Origin}
}

// Part returns partition i, counted from 1, of a partitioned output or of each in a bundle.
func (d *Data) Part(i int) *Data {
	return &Data{d.Name, wire.View{Member: d.View.Member, Part: i}, d.Origin}
}

func must[T any](L *lua.LState) func(T, error) T {
	return func(value T, err error) T {
		if err != nil {
			L.RaiseError("%s", err)
		}
		return value
	}
}

func describe(L *lua.LState, d *Data) *wire.Source {
	source := must[*wire.Source](L)(hostOf(L).Describe(L, d.Origin))
	return must[*wire.Source](L)(source.Member(d.View.Member))
}

// IsDir reports whether d is a directory.
func IsDir(L *lua.LState, d *Data) bool {
	if d.Origin.Place == nil {
		return d.Origin.Kind == wire.Directory
	}
	return describe(L, d).Kind == wire.Directory
}

// Size returns the bytes in d; for a directory, in all its files.
func Size(L *lua.LState, d *Data) int64 {
	size := int64(len(d.Origin.Text))
	switch {
	case d.View.Part > 0:
		return files.Size(Sections(L, d))
	case d.Origin.Place != nil:
		source := describe(L, d)
		if source.Kind == wire.Bundle && slices.ContainsFunc(source.Members, func(m wire.Source) bool { return m.View.Part > 0 }) {
			return files.Size(Sections(L, d))
		}
		size = source.Size
	}
	for _, member := range d.Origin.Members {
		size += Size(L, member)
	}
	return d.View.Clip(size)
}

// Entries returns the files of a directory at any depth, sorted, with their
// paths relative to it.
func Entries(L *lua.LState, dir *Data) (names []string, members []*Data) {
	if !IsDir(L, dir) {
		L.RaiseError("%s is not a directory", dir.Name)
	}
	if dir.Origin.Place != nil {
		for _, member := range describe(L, dir).Members {
			if member.Kind != wire.Directory {
				names, members = append(names, member.Name), append(members, dir.member(member.Name))
			}
		}
		return names, members
	}
	for i, member := range dir.Origin.Members {
		if member.Origin.Place != nil || member.Origin.Kind != wire.Directory {
			names, members = append(names, dir.Origin.Names[i]), append(members, member)
		}
	}
	return names, members
}

// Members returns the files of a directory as Entries does; each one's Name starts with the directory's.
func Members(L *lua.LState, dir *Data) []*Data {
	_, members := Entries(L, dir)
	return members
}

// Join names a file in a directory, which may be a URL.
func Join(dir, name string) string {
	if scheme, rest, isURL := strings.Cut(dir, "://"); isURL {
		return scheme + "://" + path.Join(rest, name)
	}
	return path.Join(dir, name)
}

func (d *Data) member(name string) *Data {
	return &Data{Join(d.Name, name), wire.View{Member: path.Join(d.View.Member, name)}, d.Origin}
}

// Member returns a file or folder in a directory. It does not wait for an output to exist.
func Member(L *lua.LState, dir *Data, name string) *Data {
	if name = path.Clean(name); !wire.SafeName(name) {
		L.RaiseError("%q is not a path inside %s", name, dir.Name)
	}
	origin := dir.Origin
	if origin.Place != nil {
		return dir.member(name)
	}
	if i, found := slices.BinarySearch(origin.Names, name); found {
		return origin.Members[i]
	}
	below := &Origin{Kind: wire.Directory}
	for i, full := range origin.Names {
		if rest, ok := strings.CutPrefix(full, name+"/"); ok {
			below.Names, below.Members = append(below.Names, rest), append(below.Members, origin.Members[i])
		}
	}
	if below.Names == nil {
		L.RaiseError("%s holds no file %q", dir.Name, name)
	}
	return New(Join(dir.Name, name), below)
}

// Sections makes d readable on this machine, fetching what is elsewhere. A
// bundle gives one section for each member.
func Sections(L *lua.LState, d *Data) []files.Section {
	var sections []files.Section
	switch {
	case d.Origin.Place != nil:
		return must[[]files.Section](L)(hostOf(L).Open(L, d.Origin, d.View))
	case d.Origin.Kind == wire.Directory:
		L.RaiseError("%s is a directory; read one of its :files()", d.Name)
	case d.Origin.Kind == wire.Inline:
		sections = []files.Section{files.InMemory(d.Name, []byte(d.Origin.Text))}
		if d.View.Part > 0 {
			sections[0] = must[files.Section](L)(parts.Select(sections[0], d.View.Part-1))
		}
	}
	for _, member := range d.Origin.Members {
		if d.View.Part > 0 {
			member = member.Part(d.View.Part)
		}
		sections = append(sections, Sections(L, member)...)
	}
	return d.View.Cut(sections)
}

// CheckTarget raises an error if a model may not publish a file, or a folder if dir is set, at path.
func CheckTarget(L *lua.LState, path string, dir bool) {
	if err := hostOf(L).CheckTarget(path, dir); err != nil {
		L.RaiseError("%s", err)
	}
}
