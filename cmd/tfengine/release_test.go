package main

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestInstalled runs every example, far from any source, with what was last committed.
func TestInstalled(t *testing.T) {
	t.Parallel()
	root, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("this test needs Linux, git and a git checkout")
	}
	s := newSandbox(t)
	// go install gets the release's settings, so that the two share one compilation.
	build := s.startCommand("bash", "-ec", `
		git clone -q --depth 1 "file://$1" clone
		clone/.ci/release dist "$2"
		(cd dist; sha256sum --check SHA256SUMS; tar -xzf *.tar.gz --strip-components 1)
		GOBIN=$PWD/bin CGO_ENABLED=0 go install -C clone -trimpath ./cmd/tfengine
		cp -R clone/scripts-examples names; rm -rf clone`,
		"bash", strings.TrimSpace(string(root)), runtime.GOOS+"/"+runtime.GOARCH)
	<-build.ended // with a cold cache on a busy machine, this takes longer than any hang
	build.expect(0)
	names, err := filepath.Glob(s.path("names/*.lua"))
	if s.check(err); len(names) == 0 {
		t.Fatal("the clone has no examples")
	}
	for _, installed := range []string{"dist/tfengine", "bin/tfengine"} {
		for _, name := range names {
			run := newSandbox(t).startCommand(s.path(installed), "run", filepath.Base(name))
			if run.expect(0, `done in`) == "" {
				t.Errorf("it printed nothing: %s", run)
			}
		}
	}
}
