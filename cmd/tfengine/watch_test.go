package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// jobStatus is spelt out here, so that the names in the JSON are tested too.
type jobStatus struct {
	ID, State, Error, Note string
	Tasks                  struct{ Total, Done, Failed, Reused int }
	Running                []struct{ Stage string }
	Counters               map[string]float64
	BytesFetched           int64 `json:"bytes_fetched"`
}

func (s *sandbox) status(args ...string) (status jobStatus) {
	s.t.Helper()
	s.check(json.Unmarshal([]byte(s.ok(append([]string{"status", "--json"}, args...)...)), &status))
	return status
}

func (s *sandbox) mustMatch(text string, patterns ...string) {
	s.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			s.t.Fatalf("no match for %q in:\n%s", pattern, text)
		}
	}
}

// heldJob finishes one task, and then holds one running until the file "go" exists.
const heldJob = `
send(RunTask { name = "first", sh = "echo 'count rows 3' > $TF_STATUS; echo one" }):wait()
local held = send(RunTask { name = "held", cwd = ".", memory = "600MB",
  sh = "echo begun >&2; until [ -e go ]; do sleep 0.02; done; echo ended" })
send(RunTask { name = "reader", cmd = { "cat" }, stdin = held:output() })
send(RunTask { name = "large", cmd = { "true" }, memory = "600MB" })
print("all sent")
`

func TestStatusSaysWhyTasksWait(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	// Far longer than the address of a socket may be.
	box.env = []string{"TFENGINE_STATE=" + box.path(strings.Repeat("a-long-folder/", 20))}
	box.write("job.lua", heldJob+`for _ = 1, 3 do send(RunTask { name = "wide", cmd = { "true" }, cpus = 2, memory = "500MB" }) end`)
	run := box.start("run", "--cpus", "2", "--memory", "1GB", "job.lua")
	run.await("all sent")
	box.eventually("a running task", func() bool { s := box.status(); return len(s.Running) == 1 && s.Tasks.Total == 7 })
	box.mustMatch(box.ok("status"), `running after`, `task 2 \(held\), attempt 1 on local`, `rows = 3`,
		`task 3 \(reader\) waits for an input: stdout of task 2 \(held\), which is running`,
		`task 4 \(large\) waits for memory: it needs 600 MB, and worker local has 400 MB of 1.0 GB free`,
		`task 5 \(wide\) waits for .* \(and 2 more like it\)`)

	box.start("cancel").expect(0, `has stopped \(interrupted\)`)
	run.expect(130)
	box.start("cancel").expect(0, `not running`)
	box.write("go", "")
	box.ok("resume", "--cpus", "2")
	if s := box.status(); s.State != "done" || s.Tasks.Done != 7 || s.Tasks.Reused != 1 || s.Counters["rows"] != 3 {
		t.Fatalf("after the resume: %+v", s)
	}
	box.mustMatch(box.ok("logs", "latest", "first"), `reused from an earlier run\n-- stdout\none\n`)
}

func TestKilledRunShowsAsInterruptedAndAskingLocksNobodyOut(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", heldJob)
	run := box.start("run", "--memory", "1GB", "job.lua")
	run.await("all sent")
	box.eventually("a running task", func() bool { return len(box.status().Running) == 1 })
	run.kill()
	box.eventually("the lock to go", func() bool { return box.status().State == "interrupted" })
	var list []jobStatus
	box.check(json.Unmarshal([]byte(box.ok("jobs", "--json")), &list))
	if len(list) != 1 || list[0].State != "interrupted" || list[0].Tasks.Done != 1 {
		t.Fatalf("jobs: %+v", list)
	}
	box.write("go", "")
	asker := box.startCommand("bash", "-ec", `until [ -e enough ]; do tfengine status; tfengine logs; done >/dev/null`)
	for range 5 {
		box.ok("resume")
	}
	box.write("enough", "")
	asker.expect(0)
}

func TestSuspendedRunIsStillRunning(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `print("here") sleep(1000)`)
	run := box.start("run", "job.lua")
	run.await("here")
	run.signal(syscall.SIGSTOP)
	box.eventually("silence", func() bool { return strings.Contains(box.status().Note, "does not answer") })
	box.mustMatch(box.ok("jobs"), ` running `)
}

func TestDetachAndFollow(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `params { n = 1 }`+heldJob+`
send(RunTask { name = "lua", cwd = ".", fn = function()
  io.stderr:write("from lua\n")
  while not io.open("go") do sleep(0.02) end
end })`)
	box.start("run", "--detach", "job.lua", "--m", "2").expect(2, `--m`)
	box.start("cancel", "").expect(2, `JOB is empty`)
	box.mustMatch(box.ok("run", "--detach", "job.lua", "--help"), `--n`)
	id := strings.TrimSuffix(box.ok("run", "--detach", "--cpus", "3", "--memory", "1GB", "job.lua"), "\n")
	t.Cleanup(func() { box.start("cancel", id).wait() })
	if s := box.status(); s.ID != id || s.State != "running" {
		t.Fatalf("run --detach printed %q, and the job is %+v", id, s)
	}
	follow := box.start("logs", "--follow", id)
	for _, live := range []string{"all sent", "-- stderr\nbegun\n", "from lua"} {
		follow.await(live)
	}
	box.write("go", "")
	box.mustMatch(follow.expect(0), `\nended\n`, `task 2 \(held\), attempt 1 on local: done after`)
	box.mustMatch(box.ok("jobs"), `^JOB.*\n`+id+` +done .* 5/5 +0 +job.lua\n$`)
}

func TestLogsRerunAFailedTask(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("in put.txt", "0123456789")
	box.write("folder/deep/a", "in a folder\n")
	box.write("tool", "#!/bin/sh\ncat - \"$1\" data/deep/a; wc -c <big; echo \"$SECRET|$2\"; printf 'bad \\033[2J news' >&2; exit 3\n")
	box.write("job.lua", `
local big = send(RunTask { name = "fine", sh = "seq 5000" })
send(RunTask { name = "tool", cmd = { "./tool", File("in put.txt"), "it's $(odd)\27" }, retries = 1,
  env = { SECRET = "hunter 2" }, stdin = { Text("text\n"), Text("\0\255") },
  inputs = { data = File("folder"), big = big:output() } }):result()
send(RunTask { name = "lua", fn = function() print("said") error("no good") end }):wait()`)
	box.start("run", "job.lua").expect(1)
	if s := box.status(); s.State != "failed" || s.Tasks.Failed != 2 || !strings.Contains(s.Error, "no good") {
		t.Fatalf("status: %+v", s)
	}
	logs := box.ok("logs", "--failed")
	box.mustMatch(logs, `task 2 \(tool\), attempt 2 on local: failed`, `bad .\[2J news\n`, `failed \(exit\): exit code 3`,
		`said\n== task 3 \(lua\) failed \(error\): job.lua:6: no good`)
	if strings.Contains(logs, "fine") || strings.Contains(logs, "\x1b") {
		t.Fatalf("logs --failed: %q", logs)
	}
	box.env = []string{"TMPDIR=" + t.TempDir()}
	got := box.startCommand("bash", "-c", box.ok("logs", "--script", "latest", "2")).expect(3)
	if want := "text\n\x00\xff0123456789in a folder\n23893\nhunter 2|it's $(odd)\x1b\n"; got != want {
		t.Fatalf("by hand it printed %q, want %q", got, want)
	}
	box.mustMatch(box.ok("logs", "latest", "1"), `\n5000\n$`)
	box.start("logs", "latest", "9").expect(1, `has no task "9"`)
	box.start("status", "../jobs").expect(1, `there is no job`)
}

func TestAccountIsPrivateAndSurvivesDamage(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `send(RunTask { cmd = { "true" }, env = { SECRET = "hunter2" } })`)
	box.ok("run", "job.lua")
	path := filepath.Join(".tfengine", "jobs", box.status().ID, "run-1.activity")
	info, err := os.Stat(box.path(path))
	box.check(err)
	account := box.read(path)
	if info.Mode().Perm() != 0o600 || strings.Contains(account, "hunter2") {
		t.Fatalf("mode %v, content %q", info.Mode(), account)
	}
	box.write(path, account[:len(account)-1]+"?")
	if s := box.status(); s.State != "done" || s.Tasks.Done != 1 || !strings.Contains(s.Note, "is damaged") {
		t.Fatalf("status: %+v", s)
	}
}

func TestTraceAndMetricsOfACluster(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	workers := box.startWorkers(2, "--metrics", "127.0.0.1:0")
	box.write("job.lua", `
local made = send(RunTask { name = 'say "hi"', cmd = { "head", "-c", "50000", "/dev/zero" }, worker = "w1" })
send(RunTask { name = "count", cmd = { "wc", "-c" }, stdin = made:output(), worker = "w2" }):wait()
for i = 1, 300 do send(RunTask { name = "short", fn = function() end, worker = "w1" }) end`)
	box.ok(append(on("run", workers), "job.lua")...)
	if s := box.status(); s.BytesFetched != 50000 {
		t.Fatalf("status: %+v", s)
	}
	box.mustMatch(box.ok("logs", "latest", "count"), `on w2: done.*\n\$ wc -c\n-- stdout\n50000\n`)
	_, metrics := box.get(workers[1].await(`metrics are at (\S+)`)[1], "")
	box.mustMatch(metrics, `(?m)^tfengine_worker_tasks_done_total 1$`, `(?m)^tfengine_worker_fetched_bytes_total 50000$`, `(?m)^tfengine_worker_cpus 1$`)

	type event struct {
		Ph, Name          string
		Pid, Tid, Ts, Dur int
	}
	var trace struct{ TraceEvents []event }
	box.check(json.Unmarshal([]byte(box.ok("trace")), &trace))
	spans, free := slices.DeleteFunc(trace.TraceEvents, func(e event) bool { return e.Ph != "X" }), map[[2]int]int{}
	for _, e := range spans {
		if e.Ts < free[[2]int{e.Pid, e.Tid}] || e.Dur < 0 {
			t.Fatalf("%+v overlaps the event before it", e)
		}
		free[[2]int{e.Pid, e.Tid}] = e.Ts + e.Dur
	}
	if len(spans) != 302 || spans[0].Name != `say "hi"` || len(free) != 2 {
		t.Fatalf("%d events in %d threads, from %+v", len(spans), len(free), spans[0])
	}
}
