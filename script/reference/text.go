package reference

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Describe returns the help for an entry.
func (x Index) Describe(name string) string {
	e := *x[name]
	if e.Signature == "" {
		e.Signature = name
	}
	members := x.Members(name)
	// A function that takes one table of options is best described by them.
	for _, line := range e.Comment {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "@param" && x.isPlainTable(words[2]) {
			members = append(members, x.Members(words[2])...)
		}
	}
	var text strings.Builder
	text.WriteString(e.String())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, member := range members {
		if !slices.Contains(members[:i], member) && !strings.Contains(member, ":set_") {
			summary := ""
			if comment := x[member].Comment; len(comment) > 0 && !strings.HasPrefix(comment[0], "@") {
				summary = comment[0]
			}
			fmt.Fprintf(table, "  %s\t%s\n", strings.TrimPrefix(x[member].Signature, strings.TrimSuffix(member, Last(member))), summary)
		}
	}
	_ = table.Flush() // into memory
	return text.String()
}

func (x Index) isPlainTable(class string) bool {
	return !slices.ContainsFunc(x.Members(class), func(member string) bool { return strings.Contains(member, ":") })
}

// String returns the signature and the comment.
func (e Entry) String() string {
	text := e.Signature + "\n"
	for _, line := range e.Comment {
		switch tag, rest, _ := strings.Cut(line, " "); {
		case tag == "@param":
			text += "  " + strings.Replace(rest, " ", ": ", 1) + "\n"
		case tag == "@return":
			text += "  returns " + rest + "\n"
		case tag == "@overload":
			text += "  or " + rest + "\n"
		case !strings.HasPrefix(tag, "@"):
			text += "  " + line + "\n"
		}
	}
	return text
}
