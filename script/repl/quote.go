package repl

import (
	"regexp"
	"strings"
)

// opening matches the start of a comment or a string.
var opening = regexp.MustCompile(`(--)?\[(=*)\[|--|["']`)

// tabInString returns what stands for a tab after source, or "" unless source ends inside a string.
// The escape is preferred, because the line editor cannot tell how wide a tab is.
func tabInString(source string) string {
	for {
		match := opening.FindStringSubmatchIndex(source)
		if match == nil {
			return ""
		}
		mark, rest := source[match[0]:match[1]], source[match[1]:]
		switch mark {
		case "--":
			_, source, _ = strings.Cut(rest, "\n")
		case `"`, "'":
			end := 0
			for ; end < len(rest) && rest[end] != mark[0]; end++ {
				if rest[end] == '\\' {
					end++
				}
			}
			if end > len(rest) {
				return "t" // its backslash is there
			} else if end == len(rest) {
				return `\t`
			}
			source = rest[end+1:]
		default:
			var closed bool
			if _, source, closed = strings.Cut(rest, "]"+source[match[4]:match[5]]+"]"); !closed {
				return "\t"
			}
		}
	}
}
