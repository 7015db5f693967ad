package rerun

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tfengine/tfengine/engine/wire"
)

// Line returns the start of a program's command line, as a shell would read it.
func Line(program *wire.Program) string {
	const longest = 600
	var words []string
	for _, arg := range program.Args {
		words = append(words, Quote(arg.Text))
	}
	line := strings.Join(words, " ")
	if len(line) > longest {
		return strings.ToValidUTF8(line[:longest], "") + " ..."
	}
	return line
}

// Quote returns word as bash reads it back, in characters that a terminal only shows.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	if isText(word) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted := []byte("$'")
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\x%02x`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + "'"
}

func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}
