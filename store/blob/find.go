package blob

import "os"

// Find returns the path of a blob, or "" if it is not here. Unlike Get, it never reads it.
func (s *Store) Find(id ID) string {
	if _, err := os.Stat(s.path(id)); err != nil {
		return ""
	}
	return s.path(id)
}
