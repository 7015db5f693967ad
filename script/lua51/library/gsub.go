package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

func gsub(t *interp.Thread) int {
	s := search{subject: t.CheckString(1), pattern: hostOf(t).patterns.Get(t.CheckString(2))}
	replacement, limit := t.Arg(3), t.OptInt(4, len(s.subject)+1)
	template, isTemplate := interp.ToText(replacement)
	if kind := replacement.Type(); !isTemplate && kind != lua.LTFunction && kind != lua.LTTable {
		t.ArgError(3, "string/function/table expected")
	}
	if s.pattern.Anchored {
		limit = min(limit, 1)
	}
	text, copied, count := t.Scratch, 0, 0
	t.Scratch = nil // a replacement may run Lua
	if visit, ok := replacement.(*lua.LFunction); ok && t.Tier != nil && limit >= len(s.subject) && s.startsWithSingle() {
		iterator := NewCharacters(t, s.subject, s.pattern.Single)
		t.Tier.Visit(t, iterator, visit)
		count = CharactersOf(iterator).At // it skips none
	}
	for from := count; count < limit && from <= len(s.subject) && s.find(t, from); count++ {
		text = append(text, s.subject[copied:s.start]...)
		if isTemplate {
			text = s.appendTemplate(t, text, template)
		} else {
			text = s.appendComputed(t, text, replacement)
		}
		t.CheckSize(float64(len(text)))
		copied, from = s.end, max(s.end, s.start+1)
	}
	if count == 0 {
		t.Scratch = text
		return t.Push(t.String(s.subject)) + t.Push(t.Int(0))
	}
	return t.Push(t.Text(append(text, s.subject[copied:]...))) + t.Push(t.Int(count))
}

func (s *search) startsWithSingle() bool {
	return s.subject != "" && s.pattern.Single.Suits(s.subject) && s.pattern.Single.Bytes[s.subject[0]]
}

func (s *search) appendTemplate(t *interp.Thread, text []byte, template string) []byte {
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			text = append(text, template[i])
			continue
		}
		if i++; i == len(template) {
			t.Fail("invalid use of '%%' in replacement string")
		}
		switch c := template[i]; {
		case c == '0':
			text = append(text, s.subject[s.start:s.end]...)
		case c-'0' > 9:
			text = append(text, c)
		default:
			if span := s.span(t, int(c-'1')); span.End == pattern.Position {
				text = number.Append(text, float64(span.Start+1))
			} else {
				text = append(text, s.subject[span.Start:span.End]...)
			}
		}
	}
	return text
}

// appendComputed appends what a function or a table makes of the match.
func (s *search) appendComputed(t *interp.Thread, text []byte, replacement lua.LValue) []byte {
	var value lua.LValue
	if replacement.Type() == lua.LTTable {
		value = t.Index(replacement, s.capture(t, 0))
	} else {
		t.Push(replacement)
		t.Call(s.pushCaptures(t, 1), 1)
		value = t.Pop()
	}
	if !interp.Truth(value) {
		return append(text, s.subject[s.start:s.end]...)
	}
	text, ok := interp.AppendText(text, value)
	if !ok {
		t.Fail("invalid replacement value (a %s)", value.Type())
	}
	return text
}
