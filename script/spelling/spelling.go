// Package spelling suggests what a misspelt name was meant to be.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is close to name, or "".
func Nearest(name string, known []string) (nearest string) {
	best := max(2, len(name)/3) + 1
	for _, candidate := range known {
		if distance := edits(strings.ToLower(name), strings.ToLower(candidate)); distance < best && distance < len(candidate) {
			nearest, best = candidate, distance
		}
	}
	return nearest
}

// edits counts two swapped letters, the commonest slip, as one edit.
func edits(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return distance
}

// Hint returns the end of a message about an unknown name: a suggestion, or the known names.
func Hint(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return ""
	}
	return "; there are: " + strings.Join(known, ", ")
}
