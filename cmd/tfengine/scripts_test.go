package main

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"

	examples "github.com/tfengine/tfengine/scripts-examples"
)

func TestBuiltInScriptsPassCheck(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	names, err := fs.Glob(examples.Files, "*.lua")
	box.check(err)
	box.ok(append([]string{"check"}, names...)...)
}

func TestEditorsKnowTheAPIAfterInit(t *testing.T) {
	t.Parallel()
	server, err := exec.LookPath("lua-language-server")
	if err != nil {
		t.Skip("lua-language-server is not installed")
	}
	box := newSandbox(t)
	box.ok("init")
	box.write("scripts/typo.lua", "send(RunTask {}):wiat()\nrequire('tasks').map {}\n")
	p := box.startCommand(server, "--check", ".", "--logpath", t.TempDir(), "--metapath", t.TempDir())
	p.wait()
	if report := p.stdout.String(); !strings.Contains(report, "`wiat`") || !strings.Contains(report, "missing-parameter") || !strings.Contains(report, " 2 problems") {
		t.Errorf("want just the two mistakes: %s", report)
	}
}
