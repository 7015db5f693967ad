// Package reference reads the LuaLS annotations of stdlib and of users' functions,
// so that help at the prompt and completion say what an editor says.
package reference

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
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
	entry.Members = x.entry(name).Members
	x[name] = &entry
}

func (x Index) read(file, source string) {
	var (
		class      = regexp.MustCompile(`^---@class ([\w.]+)(?:: *(.*))?`)
		field      = regexp.MustCompile(`^---@field (\w+)\?? (.*)`)
		table      = regexp.MustCompile(`^(?:local )?(\w+) = \{`)
		function   = regexp.MustCompile(`^(local )?function (?:(\w+)([.:]))?(\w+)(\(.*?\))`)
		lines      = strings.Split(source, "\n")
		names      = map[string]string{} // what the file's variables are called outside it
		exported   = strings.TrimPrefix(lines[max(len(lines)-2, 0)], "return ")
		openClass  string
		isExported = !strings.ContainsAny(exported, " -") && exported != "" && exported != "end"
	)
	if isExported {
		names[exported] = file
		for i := 0; i < len(lines) && strings.HasPrefix(lines[i], "-- "); i++ {
			x.entry(file).Comment = append(x.entry(file).Comment, lines[i][3:])
		}
	}
	for i, line := range lines {
		if m := class.FindStringSubmatch(line); m != nil {
			e := x.entry(m[1])
			openClass, e.Comment, e.Parents = m[1], append(e.Comment, CommentAbove(lines, i+1)...), strings.Fields(strings.ReplaceAll(m[2], ",", " "))
		} else if m := field.FindStringSubmatch(line); m != nil && openClass != "" {
			name := openClass + "." + m[1]
			if strings.HasPrefix(m[2], "fun(self") {
				name = openClass + ":" + m[1]
			}
			x.add(openClass, name, Entry{Signature: name, Comment: []string{m[2]}})
		} else if m := table.FindStringSubmatch(line); m != nil && openClass != "" && names[m[1]] == "" {
			names[m[1]] = openClass
		} else if m := function.FindStringSubmatch(line); m != nil && m[2] != "" && names[m[2]] != "" {
			name := names[m[2]] + m[3] + m[4]
			x.add(names[m[2]], name, Entry{Signature: name + m[5], Comment: CommentAbove(lines, i+1)})
		} else if m != nil && m[2] == "" && (m[1] == "" || names[m[4]] != "") {
			e := x.entry(m[4])
			e.Signature, e.Comment = m[4]+m[5], append(e.Comment, CommentAbove(lines, i+1)...)
		}
		if !strings.HasPrefix(line, "---") {
			openClass = ""
		}
	}
	if x["Task"] != nil {
		x["task"] = x["Task"]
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
