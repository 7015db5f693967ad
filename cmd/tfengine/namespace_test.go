package main

import (
	"fmt"
	"slices"
	"testing"
)

// namespace is a private network or set of mounts, which ends with the test.
type namespace struct {
	box   *sandbox
	pid   int
	enter []string // a prefix that runs a command inside
}

// newNamespace runs the shell code setup in a new namespace of a kind, --net or --mount.
func newNamespace(t *testing.T, box *sandbox, kind, setup string) *namespace {
	t.Helper()
	holder := box.startCommand("sh", "-c", `PATH=$PATH:/usr/sbin:/sbin exec unshare --map-root-user "$@"`, "sh",
		kind, "sh", "-ec", setup+"; echo ready; exec sleep 900")
	box.eventually("the namespace", func() bool { return holder.hasEnded() || holder.stdout.String() != "" })
	if holder.hasEnded() {
		t.Skipf("this test needs Linux namespaces, and %q in one: %s", setup, &holder.stderr)
	}
	pid := holder.cmd.Process.Pid
	return &namespace{box, pid, []string{"nsenter", fmt.Sprint("--target=", pid), "--user", "--preserve-credentials", kind, "--wd"}}
}

// start starts tfengine inside.
func (n *namespace) start(args ...string) *proc {
	n.box.t.Helper()
	return n.box.startCommand(slices.Concat(n.enter, []string{binary}, args)...)
}

// shell runs shell code inside, and returns its stdout.
func (n *namespace) shell(code string) string {
	n.box.t.Helper()
	return n.box.startCommand(slices.Concat(n.enter, []string{"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + code})...).expect(0)
}
