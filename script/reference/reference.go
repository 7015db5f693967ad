// Package reference reads the LuaLS annotations of stdlib and of users' functions,
// so that help at the prompt and completion say what an editor says.
package reference

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/stdlib"
)

// Entry describes a function, a class, a module or a field.
type Entry struct {
	Signature string
	Comment   []string // without the dashes
	Members   []string // the keys of their entries
	Parents   []string
}

// Index holds the entries by name: "send", "text.words", "Handle:wait", "TaskDone".
type Index map[string]*Entry

// Standard is the index of everything built in.
var Standard = sync.OnceValue(func() Index {
	index := Index{}
	for _, pattern := range []string{"types/*.lua", "*.lua"} {
		names, _ := fs.Glob(stdlib.Files, pattern) // the pattern is valid
		for _, name := range names {
			source, _ := stdlib.Files.ReadFile(name) // Glob has found it
			index.read(strings.TrimSuffix(path.Base(name), ".lua"), string(source))
		}
	}
	index["task"] = index["Task"] // as a function sees it
	return index
})

func (x Index) entry(name string) *Entry {
	if x[name] == nil {
		x[name] = &Entry{}
	}
	return x[name]
}

func (x Index) add(owner, name string, entry Entry) {
	if e := x.entry(owner); !slices.Contains(e.Members, name) {
		e.Members = append(e.Members, name)
	}
	// The definitions in types/ are read first, and say more than the code that they describe.
	if known := x.entry(name); len(known.Comment) == 0 {
		entry.Members = known.Members
		*known = entry
	}
}

// CommentAbove returns the comment that ends just before a line, which counts from 1.
func CommentAbove(lines []string, line int) (comment []string) {
	for i := min(line, len(lines)+1) - 2; i >= 0 && strings.HasPrefix(strings.TrimSpace(lines[i]), "--"); i-- {
		comment = append(comment, strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(lines[i]), "-")))
	}
	slices.Reverse(comment)
	return comment
}

// Definition returns the entry of the function that a line of a stdlib module defines, or nil.
func (x Index) Definition(line string) *Entry {
	name, _, _ := strings.Cut(strings.TrimPrefix(line, "function "), "(")
	// A class is known with its module's name in front, and a module's variable by any name.
	for _, end := range []string{"." + name, Last(name)} {
		matches := slices.DeleteFunc(x.Names(), func(known string) bool {
			return !strings.HasSuffix("."+known, end) || !x[known].isCall() || len(x[known].Comment) == 0
		})
		if len(matches) == 1 {
			return x[matches[0]]
		}
	}
	return nil
}

func (e *Entry) isCall() bool { return strings.HasSuffix(e.Signature, ")") }

// Names lists the entries.
func (x Index) Names() []string { return slices.Sorted(maps.Keys(x)) }

// Members lists the entries of a class's fields and methods, and of those that it inherits.
func (x Index) Members(name string) (members []string) {
	if e := x[name]; e != nil {
		members = slices.Clone(e.Members)
		for _, parent := range e.Parents {
			members = append(members, x.Members(parent)...)
		}
	}
	return members
}

// Last returns the end of an entry's name, from its "." or ":".
func Last(name string) string { return name[max(strings.LastIndexAny(name, ".:"), 0):] }

// Modules lists the built-in modules that are meant for users.
func Modules() []string {
	names := []string{"json", "records", "text"}
	files, _ := fs.Glob(stdlib.Files, "*.lua") // the pattern is valid
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".lua"))
	}
	slices.Sort(names)
	return names
}
