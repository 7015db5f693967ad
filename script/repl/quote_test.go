package repl

import "testing"

func TestTabInString(t *testing.T) {
	for source, want := range map[string]string{
		`#"a`: `\t`, `'a\'`: `\t`, `"a\`: "t", `"a\\" .. x`: "", "x = [[\n": "\t",
		"[=[ ]] ": "\t", "[[ ' ]] x": "", "-- it's\n": "", "--[[ ' ]] '": `\t`,
	} {
		if got := tabInString(source); got != want {
			t.Errorf("a tab after %q is %q, want %q", source, got, want)
		}
	}
}
