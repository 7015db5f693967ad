// Package rerun writes a program task as lines for bash, so that a person can
// run it by hand. The lines work on copies in a new directory. Where an input
// cannot be had, they stop and say why, rather than run on less.
package rerun

import (
	"encoding/base64"
	"fmt"
	"path"
	"strings"

	"github.com/tfengine/tfengine/engine/wire"
)

const (
	// mostLines and mostBytes bound what is spent on bringing inputs.
	mostLines = 500
	mostBytes = 256 << 10

	stdinFile = `"$work.stdin"`
)

// Script is run in the order of its fields. Only Env holds the values of the task's env.
type Script struct{ Setup, Env, Command string }

// Task is a program with what its inputs held.
type Task struct {
	*wire.Task
	Sources []*wire.Source
}

// Write returns the script of a task. pathOf says where this machine has a file or blob, if it does.
func Write(task Task, pathOf func(*wire.Source) string) Script {
	spec := task.Files
	if spec == nil {
		spec = &wire.Files{}
	}
	s := &setup{pathOf: pathOf, sources: task.Sources}
	s.add(`work=$(mktemp -d); cd "$work"`)
	for _, staged := range spec.Staged {
		s.bring(staged.Ref, func(source *wire.Source, view wire.View) { s.place(source, view, "./"+staged.Name) })
	}
	command, stdin := commandLine(task.Program, spec.Cwd != ""), "/dev/null"
	for _, ref := range spec.Stdin {
		stdin = stdinFile
		s.bring(ref, func(source *wire.Source, view wire.View) { s.fill(source, view, stdinFile) })
	}
	if s.full() {
		s.lines = append(s.lines, refusal("the task has more inputs than are listed here"))
	}
	if spec.Cwd != "" {
		s.lines = append(s.lines, "cd "+Quote(spec.Cwd))
	}
	s.lines = append(s.lines, fmt.Sprintf("export TF_ATTEMPT=1 TF_CPUS=%d TF_WORKER=by-hand TF_STATUS=/dev/null", task.Needs.CPUs))
	script := Script{Setup: strings.Join(s.lines, "\n"), Command: command + " <" + stdin}
	if len(spec.Env) > 0 {
		script.Env = "env --"
		for _, setting := range spec.Env {
			script.Env += " " + Quote(setting)
		}
	}
	return script
}

func commandLine(program *wire.Program, elsewhere bool) string {
	var words []string
	for _, arg := range program.Args {
		word := Quote(arg.Text)
		if arg.Staged && elsewhere {
			word = `"$work"/` + word
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// String returns the whole script, as a subshell that can be pasted.
func (s Script) String() string {
	if s.Env != "" {
		s.Env += " \\\n"
	}
	return "(\nset -e\n" + s.Setup + "\n" + s.Env + s.Command + "\n)\n"
}

type setup struct {
	pathOf  func(*wire.Source) string
	sources []*wire.Source
	lines   []string
	size    int
}

func (s *setup) full() bool { return len(s.lines) >= mostLines || s.size >= mostBytes }

func (s *setup) add(line string) {
	if !s.full() {
		s.lines, s.size = append(s.lines, line), s.size+len(line)
	}
}

func refusal(why string) string { return "echo " + Quote(why) + " >&2; exit 1" }

func (s *setup) bring(ref wire.Ref, put func(*wire.Source, wire.View)) {
	whole := s.sources[ref.Input]
	if whole == nil {
		s.add(refusal("one of the inputs was not there"))
	} else if source, err := whole.Member(ref.View.Member); err != nil {
		s.add(refusal(err.Error()))
	} else {
		put(source, ref.View)
	}
}

// place makes the file or directory target.
func (s *setup) place(source *wire.Source, view wire.View, target string) {
	if source.Kind == wire.Directory {
		s.add("mkdir -p " + Quote(target))
		for i := 0; i < len(source.Members) && !s.full(); i++ {
			member := &source.Members[i]
			s.place(member, member.View, target+"/"+member.Name)
		}
		return
	}
	if dir := path.Dir(target); dir != "." {
		s.add("mkdir -p " + Quote("./"+dir))
	}
	if s.fill(source, view, Quote(target)); source.Executable {
		s.add("chmod +x " + Quote(target))
	}
}

// fill appends a view of source to the file that the shell word target names.
func (s *setup) fill(source *wire.Source, view wire.View, target string) {
	content, missing := s.content(source, view)
	if missing != "" {
		s.add(refusal(missing))
	} else {
		s.add(content + " >>" + target)
	}
}

// content returns a command that prints a view of source, or why there is none.
func (s *setup) content(source *wire.Source, view wire.View) (command, missing string) {
	switch {
	case view.Part != 0:
		return "", fmt.Sprintf("partition %d of %s can be read only by a task", view.Part, source.Name)
	case source.IsGroup() && len(source.Members) > mostLines, len(source.Bytes) > mostBytes:
		return "", source.Name + " is too large to be listed here"
	case source.IsGroup():
		for i := range source.Members {
			member, missing := s.content(&source.Members[i], source.Members[i].View)
			if missing != "" {
				return "", missing
			}
			command += member + "; "
		}
		command = "{ " + command + ":; }"
	case source.Kind == wire.Inline && isText(string(source.Bytes)):
		command = "printf %s " + Quote(string(source.Bytes))
	case source.Kind == wire.Inline:
		command = "echo " + base64.StdEncoding.EncodeToString(source.Bytes) + " | base64 -d"
	default:
		file := s.pathOf(source)
		if file == "" && source.Kind == wire.File {
			return "", source.Name + " is not on this machine; download it in place of this line"
		}
		if file == "" {
			return "", fmt.Sprintf("%s is the file %s in the state directory of worker %s; copy it in place of this line",
				source.Name, source.ID, strings.Join(source.Holders, " or "))
		}
		command = "cat " + Quote(file)
	}
	if view.Ranged {
		command += fmt.Sprintf(" | tail -c +%d | head -c %d", view.Offset+1, view.Length)
	}
	return command, ""
}
