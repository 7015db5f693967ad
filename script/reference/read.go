package reference

import (
	"regexp"
	"strings"
)

// source is a file that is being read, laid out as stylua does it.
type source struct {
	Index
	lines  []string
	names  map[string]string // what its variables are called outside it
	class  string            // whose fields are being listed
	number int               // of the current line, from 1
}

func (x Index) read(module, text string) {
	s := &source{Index: x, lines: strings.Split(text, "\n"), names: map[string]string{}}
	if m := regexp.MustCompile(`\nreturn (\w+)\n$`).FindStringSubmatch(text); m != nil {
		s.names[m[1]] = module
		for i := 0; strings.HasPrefix(s.lines[i], "-- "); i++ {
			x.entry(module).Comment = append(x.entry(module).Comment, s.lines[i][3:])
		}
	}
	rules := []struct {
		pattern *regexp.Regexp
		apply   func(match []string)
	}{
		{regexp.MustCompile(`^---@class ([\w.]+)(?:: *(.*))?`), s.openClass},
		{regexp.MustCompile(`^---@field (\w+)\?? (.*)`), s.field},
		{regexp.MustCompile(`^(?:local )?(\w+) = \{`), s.table},
		{regexp.MustCompile(`^function (\w+)([.:]\w+)(\(.*?\))`), s.member},
		{regexp.MustCompile(`^(local )?function (\w+)(\(.*?\))`), s.function},
	}
	for i, line := range s.lines {
		s.number = i + 1
		for _, rule := range rules {
			if match := rule.pattern.FindStringSubmatch(line); match != nil {
				rule.apply(match)
			}
		}
		if !strings.HasPrefix(line, "---") {
			s.class = ""
		}
	}
}

func (s *source) comment() []string { return CommentAbove(s.lines, s.number) }

func (s *source) openClass(match []string) {
	s.class = match[1]
	e := s.entry(s.class)
	e.Comment, e.Parents = append(e.Comment, s.comment()...), strings.Fields(strings.ReplaceAll(match[2], ",", " "))
}

func (s *source) field(match []string) {
	name, description := s.class+"."+match[1], match[2]
	if strings.HasPrefix(description, "fun(self") {
		name = s.class + ":" + match[1]
	}
	if s.class != "" {
		s.add(s.class, name, Entry{Signature: name, Comment: []string{description}})
	}
}

func (s *source) table(match []string) {
	if variable := match[1]; s.names[variable] == "" {
		s.names[variable] = s.class
	} else if module := s.names[variable]; s.class != "" && s.class != module {
		s.entry(s.class).Parents = append(s.entry(s.class).Parents, module)
	}
}

func (s *source) member(match []string) {
	if owner, name, parameters := s.names[match[1]], match[2], match[3]; owner != "" {
		s.add(owner, owner+name, Entry{Signature: owner + name + parameters, Comment: s.comment()})
	}
}

// function notes a global function, or a local one that is the module.
func (s *source) function(match []string) {
	if isLocal, name, parameters := match[1] != "", match[2], match[3]; !isLocal || s.names[name] != "" {
		e := s.entry(name)
		e.Signature, e.Comment = name+parameters, append(e.Comment, s.comment()...)
	}
}
