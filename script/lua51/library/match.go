package library

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

// search is a pattern and its subject, and the latest match if start is not negative.
type search struct {
	pattern    *pattern.Pattern
	subject    string
	start, end int
}

func (s *search) find(t *interp.Thread, from int) bool {
	var err error
	if s.start, s.end, err = s.pattern.Find(s.subject, from, &hostOf(t).captures); err != nil {
		t.Fail("%s", err)
	}
	return s.start >= 0
}

// span returns capture i. A pattern with no captures has the whole match as capture 0.
func (s *search) span(t *interp.Thread, i int) pattern.Span {
	switch {
	case i == 0 && s.pattern.Captures == 0:
		return pattern.Span{Start: s.start, End: s.end}
	case i >= s.pattern.Captures:
		t.Fail("invalid capture index")
	case s.pattern.Unfinished&(1<<i) != 0:
		t.Fail("unfinished capture")
	}
	return hostOf(t).captures[i]
}

func (s *search) capture(t *interp.Thread, i int) lua.LValue {
	span := s.span(t, i)
	if span.End == pattern.Position {
		return t.Int(span.Start + 1)
	}
	return t.String(s.subject[span.Start:span.End])
}

// pushCaptures pushes all captures, and at least so many values.
func (s *search) pushCaptures(t *interp.Thread, least int) int {
	count := max(least, s.pattern.Captures)
	for i := range count {
		t.Push(s.capture(t, i))
	}
	return count
}

func startOffset(t *interp.Thread, subject string) int {
	return min(max(absolute(t.OptInt(3, 1), subject)-1, 0), len(subject))
}

func isPlain(source string) bool {
	for i := range len(source) {
		switch source[i] {
		case '^', '$', '*', '+', '?', '.', '(', '[', '%', '-':
			return false
		}
	}
	return true
}

func find(t *interp.Thread) int {
	subject, source := t.CheckString(1), t.CheckString(2)
	from := startOffset(t, subject)
	if interp.Truth(t.Arg(4)) || isPlain(source) {
		if i := strings.Index(subject[from:], source); i >= 0 {
			return t.Push(t.Int(from+i+1)) + t.Push(t.Int(from+i+len(source)))
		}
	} else if s := (search{pattern: hostOf(t).patterns.Get(source), subject: subject}); s.find(t, from) {
		return t.Push(t.Int(s.start+1)) + t.Push(t.Int(s.end)) + s.pushCaptures(t, 0)
	}
	return t.Push(lua.LNil)
}

func match(t *interp.Thread) int {
	s := search{subject: t.CheckString(1), pattern: hostOf(t).patterns.Get(t.CheckString(2))}
	if s.find(t, startOffset(t, s.subject)) {
		return s.pushCaptures(t, 1)
	}
	return t.Push(lua.LNil)
}

func gmatch(t *interp.Thread) int {
	subject, source := t.CheckString(1), t.CheckString(2)
	if strings.HasPrefix(source, "^") {
		source = "%" + source // no anchor here
	}
	compiled := hostOf(t).patterns.Get(source)
	if compiled.Single.Suits(subject) {
		return t.Push(NewCharacters(t, subject, compiled.Single))
	} else if found, ok := compiled.Runs(subject); ok {
		r := &runs{Runs: found}
		return t.Push(r.Function(t, r))
	}
	m := &matches{pattern: compiled, subject: subject}
	if m.pattern.Captures <= 2 {
		return t.Push(m.Function(t, m))
	}
	return t.Push(newFunction(t, func(t *interp.Thread) int {
		if m.advance(t) {
			return m.pushCaptures(t, 1)
		}
		return 0
	}))
}

// runs is the iterator of gmatch for the commonest patterns.
type runs struct {
	interp.Iterator
	pattern.Runs
}

func (r *runs) Step(t *interp.Thread, _, _ lua.LValue) (first, second lua.LValue) {
	if match := r.Next(); match != "" {
		first = t.String(match)
	}
	return first, nil
}

// matches is the iterator of gmatch for the rest.
type matches struct {
	interp.Iterator
	search
	from int
}

func (m *matches) advance(t *interp.Thread) bool {
	if m.from > len(m.subject) || !m.find(t, m.from) {
		return false
	}
	m.from = max(m.end, m.start+1)
	return true
}

func (m *matches) Step(t *interp.Thread, _, _ lua.LValue) (first, second lua.LValue) {
	if !m.advance(t) {
		return nil, nil
	}
	if m.pattern.Captures == 2 {
		second = m.capture(t, 1)
	}
	return m.capture(t, 0), second
}
