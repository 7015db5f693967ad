package cli

import (
	"os"
	"strings"
	"testing"
)

func TestBuiltInScriptsOpenWithAComment(t *testing.T) {
	for _, s := range listScripts() {
		if s.summary == "" {
			t.Errorf("%s does not open with a comment", s.name)
		}
	}
}

func TestInitRefreshesItsOwnDefinitions(t *testing.T) {
	t.Chdir(t.TempDir())
	path := definitionsDir + "/tasks.lua"
	if err := os.MkdirAll(definitionsDir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, stamped([]byte("-- from an older build\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	status := Run("init")
	if content, err := os.ReadFile(path); status != 0 || !strings.Contains(string(content), "function tasks.map") {
		t.Errorf("status %d, and %s is stale: %v", status, path, err)
	}
}
