// Package spelling suggests what a misspelt name was meant to be.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is close to name, or "".
func Nearest(name string, known []string) (nearest string) {
	best := max(2, len(name)/3) + 1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < best && distance < len(candidate) {
			nearest, best = candidate, distance
		}
	}
	return nearest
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
