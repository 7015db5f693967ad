package files

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRecallFollowsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var recall Recall[string]
	for _, content := range []string{"one", "another"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, length := range []int64{2, 3, 2, 3} {
			section := Section{Path: path, Length: length}
			got, err := recall.Get([]Section{section}, 100, func() (string, error) {
				read, err := ReadAll(section)
				return string(read), err
			})
			if got != content[:length] || err != nil {
				t.Errorf("%d bytes of %q gave %q, %v", length, content, got, err)
			}
		}
	}
}

func TestForgottenValuesAreMadeAgain(t *testing.T) {
	var recall Recall[string]
	for _, made := range []string{"first", "second"} {
		ForgetRecalled()
		got, _ := recall.Get([]Section{InMemory("file", []byte("x"))}, 100, func() (string, error) { return made, nil })
		if got != made {
			t.Errorf("got the %s value, not the %s", got, made)
		}
	}
}
