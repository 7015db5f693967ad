package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// site is a machine of a test's own for real servers: namespaces with no way out, their
// own /run and their own processes, all of which end with the test.
type site struct {
	*sandbox
	enter []string
}

func newSite(t *testing.T, programs ...string) *site {
	t.Helper()
	if runtime.GOOS != "linux" || exec.Command("unshare", "--net", "--pid", "--fork", "--mount-proc", "true").Run() != nil {
		t.Skip("this test needs the right to make Linux namespaces")
	}
	for _, program := range append(programs, "ip", "nsenter", "pgrep") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed; .ci/run installs it", program)
		}
	}
	box := newSandbox(t)
	box.env = []string{"XDG_CACHE_HOME=" + box.path("cache"), "TMPDIR=" + box.path("tmp")}
	box.write("tmp/.keep", "")
	// Slurm resolves no name on a machine that has only loopback. The shell reaps orphans.
	holder := box.startCommand("unshare", "--net", "--uts", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", `
		mount -t tmpfs -o mode=755 run /run; hostname localhost; ip link set lo up
		ip link add own type veth; ip address add 10.77.0.1/24 dev own; ip link set own up
		echo ready; sleep 900 & wait`)
	holder.await("ready")
	namespaces := fmt.Sprintf("/proc/%d/ns/", holder.cmd.Process.Pid)
	return &site{box, []string{
		"nsenter", "--net=" + namespaces + "net", "--uts=" + namespaces + "uts", "--mount=" + namespaces + "mnt",
		"--pid=" + namespaces + "pid_for_children", "env", "--chdir=" + box.dir,
	}}
}

func (s *site) command(words ...string) *proc {
	s.t.Helper()
	return s.startCommand(slices.Concat(s.enter, words)...)
}

func (s *site) shell(script string) string {
	s.t.Helper()
	return s.command("sh", "-ec", script).expect(0)
}

// run starts tfengine, and leaves its process ID, as the site knows it, in run.pid.
func (s *site) run(args ...string) *proc {
	s.t.Helper()
	return s.command(slices.Concat([]string{"sh", "-c", `echo $$ >run.pid; exec "$@"`, "sh", binary}, args)...)
}

// until waits for a script to succeed, while the servers live.
func (s *site) until(script string, servers ...*proc) {
	s.t.Helper()
	s.eventually(script, func() bool {
		for _, server := range servers {
			if server.hasEnded() {
				s.t.Fatalf("it has ended: %s", server)
			}
		}
		return s.command("sh", "-ec", script+" || { sleep 0.2; exit 1; }").wait() == 0
	})
}

// awaitNoWorkers waits until no launched worker, and no task of the script below, is left.
func (s *site) awaitNoWorkers() {
	s.t.Helper()
	s.until(`! pgrep -f 'internal-[wek]|[.]started'`)
}

// heldScript runs tasks that say that they have started, and then wait for the file "go".
const heldScript = `
local p = params { dir = { type = "string" }, tasks = { default = 1 } }
function main()
  for i = 1, p.tasks do
    send(RunTask { sh = 'cd "$1"; echo "$TF_WORKER" >$2.started; until [ -e go ]; do sleep 0.05; done; echo ran', args = { p.dir, tostring(i) } })
  end
  for _ = 1, p.tasks do io.write(receive().stdout) end
end`

const listScript = `
function main()
  local lines = {}
  for i, w in ipairs(workers()) do lines[i] = ("%s %d %d %s\n"):format(w.name, w.cpus, w.memory, table.concat(w.tags, ",")) end
  table.sort(lines)
  io.write(table.concat(lines))
end`

// hold starts heldScript afresh with the given flags.
func (s *site) hold(tasks int, flags ...string) *proc {
	s.t.Helper()
	s.write("held.lua", heldScript)
	s.shell("rm -f go *.start??")
	return s.run(slices.Concat([]string{"run"}, flags, []string{"held.lua", "--dir", s.dir, "--tasks", fmt.Sprint(tasks)})...)
}

func (s *site) awaitStarted(run *proc, tasks int) {
	s.t.Helper()
	s.eventually("the tasks to start", func() bool {
		if run.hasEnded() {
			s.t.Fatalf("it has ended: %s", run)
		}
		started, _ := filepath.Glob(s.path("*.started"))
		return len(started) >= tasks
	})
}

// countsAlike checks that a word count, started by start, equals a local one.
func (s *site) countsAlike(start func(args ...string) *proc) {
	s.t.Helper()
	for book := range 3 {
		var text strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&text, "Word %c%c and more\n", 'a'+i*book%26, 'a'+i%23)
		}
		s.write(fmt.Sprintf("books/%d.txt", book), text.String())
	}
	count := []string{"mapreduce.lua", "--input", "books", "--top", "1000"}
	want := s.ok(append([]string{"run"}, count...)...)
	if got := start(count...).expect(0); got != want || !strings.Contains(got, "6000") {
		s.t.Fatalf("the count is\n%.300s\nand on one machine\n%.300s", got, want)
	}
}

func (s *sandbox) same(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

// foreignUname is a stand-in for uname on a machine with another processor.
const foreignUname = "#!/bin/sh\necho Linux riscv64\n"
