package repl

import (
	"os"
	"slices"
	"strings"

	"github.com/peterh/liner"
)

// history is a file of what was typed, an entry a line. Sessions append to it side
// by side. One that cannot be read or written costs only the history.
type history string

func (h history) load() []string {
	content, _ := os.ReadFile(string(h))
	entries := strings.FieldsFunc(strings.ToValidUTF8(string(content), ""), func(r rune) bool { return r == '\n' })
	return entries[max(len(entries)-liner.HistoryLimit, 0):]
}

func (h history) add(entry string) {
	if file, err := os.OpenFile(string(h), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(entry + "\n")
		file.Close()
	}
}

// entriesOf joins the lines of one piece of Lua, so that it can be recalled whole,
// unless a comment or a long string might make their ends matter.
func entriesOf(typed []string) []string {
	if whole := strings.Join(typed, "\n"); !slices.ContainsFunc([]string{"--", "[[", "[=", "\\\n"}, func(mark string) bool { return strings.Contains(whole, mark) }) {
		var trimmed []string
		for _, text := range typed {
			trimmed = append(trimmed, strings.TrimSpace(text))
		}
		typed = []string{strings.Join(trimmed, " ")}
	}
	return slices.DeleteFunc(typed, func(text string) bool { return strings.TrimSpace(text) == "" })
}
