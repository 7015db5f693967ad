package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// processes lists those that inherited the sandbox's environment.
func (s *sandbox) processes() (commands []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("BOX="+s.dir+"\x00")) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}

func (s *sandbox) awaitNoProcesses() {
	s.t.Helper()
	s.eventually("the tasks' processes to end", func() bool { return len(s.processes()) == 0 })
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test reads /proc")
	}
}

// killedJob notes each start of a task, and each reply, which is not shown before it is durable.
const killedJob = `
	local records, parts = require "records", {}
	note "began"
	for i = 1, 6 do
	  local h = send(RunTask { sh = 'echo $1 >>"$BOX/ran"; sleep 170 >/dev/null 2>&1 & seq $1 3000', args = { i } })
	  parts[i] = h:output()
	  spawn(function() h:wait() note("replied", i) end)
	end
	send(MoveData { data = records.directory(parts), to = "results/out" }):wait()
	note("replied", "all")
	print "done"`

func TestKillAtRandomMoments(t *testing.T) {
	needLinux(t)
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			box, random := newJob(t, killedJob), rand.New(rand.NewPCG(seed, 0))
			for kills := 0; kills < 25; {
				kills += killAndResume(box, random, 1+random.IntN(4))
			}
		})
	}
}

// killAndResume kills a new job, and then its resumptions, and lets the last one finish.
func killAndResume(box *sandbox, random *rand.Rand, kills int) int {
	for _, name := range []string{".tfengine", "results", "replied"} {
		box.remove(name)
	}
	args := []string{"run", "--cpus", "2", "job.lua"}
	for left := kills; left >= 0; left-- {
		finished := box.notes("replied")
		box.remove("ran")
		box.remove("began")
		job := box.start(args...)
		if left == 0 {
			job.prints("done\n")
		} else {
			// The delay only spreads the kills; every moment must give the same outcome.
			replies := len(finished) + random.IntN(7)
			job.until("a moment", func() bool { return box.exists("began") && len(box.notes("replied")) >= replies })
			time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
			job.kill()
		}
		box.awaitNoProcesses()
		for _, task := range box.notes("ran") {
			box.equal("finished task "+task+" ran again", slices.Contains(finished, task), false)
		}
		for i := 0; i < 6 && (left == 0 || box.exists("results/out")); i++ {
			box.equal("a part", box.read(fmt.Sprintf("results/out/part-%05d", i)), sequence(3000)[2*i:])
		}
		// A job that succeeded has given up its data.
		if job.cmd.ProcessState.Success() || strings.Contains(box.read(box.jobFile("job.json")), `"done"`) {
			kills -= left
			break
		}
		args = []string{"resume", "--cpus", "2"}
	}
	box.equal("what stands beside the output", len(box.glob("results/*")), 1)
	return kills
}

// jobFile names a file of the sandbox's only job.
func (s *sandbox) jobFile(name string) string {
	s.t.Helper()
	folders := s.glob(".tfengine/jobs/*")
	s.equal("jobs", len(folders), 1)
	return filepath.Join(".tfengine/jobs", filepath.Base(folders[0]), name)
}

func TestNoDescendantSurvivesAKill(t *testing.T) {
	needLinux(t)
	t.Parallel()
	for _, victim := range []string{"run", "master", "worker"} {
		t.Run(victim, func(t *testing.T) {
			box := newJob(t, `
				send(RunTask { sh = [[trap '' TERM; (sleep 999 &); (sleep 999; :) & : >"$BOX/program"; sleep 999]] })
				send(RunTask { fn = function() os.execute [[sleep 999 & : >"$BOX/function"; sleep 999]] end })
				send(RunTask { sh = [[setsid sleep 999 >/dev/null 2>&1 & sleep 0.1]] }):wait()
				note "strayed"`)
			args, spared := []string{"run", "--cpus", "3", "job.lua"}, 0
			var worker *proc
			if victim != "run" {
				worker, spared = box.startWorker("w1", "--cpus", "3"), 1
				args = []string{"run", "--join", worker.addr, "job.lua"}
			}
			job := box.start(args...)
			if job.reaches("program", "function", "strayed"); victim == "worker" {
				worker.kill()
			} else {
				job.kill()
			}
			box.eventually("the tasks' processes to end", func() bool { return len(box.processes()) == spared })
		})
	}
}

func TestInterruptPrintsTheCommandThatGoesOn(t *testing.T) {
	box := newJob(t, `
		local p = params { word = "" }
		send(RunTask { fn = function() note("ran", "first") end }):wait()
		send(RunTask { fn = function() note("ran", "second") note "waiting" await "go" end }):wait()
		print(p.word)`)
	job := box.start("run", "--state", "my 'state'", "--cpus", "1", "job.lua", "--word", "two words")
	job.reaches("waiting")
	box.start("resume", "--state", "my 'state'").expect(1, "in use by another process")
	job.signal(syscall.SIGINT)
	job.expect(130, "interrupted .* 1 task done, 1 unfinished")
	box.awaitNoProcesses()
	box.mark("go")
	box.startCommand("sh", "-c", job.await(`tfengine resume .*`)[0]).prints("two words\n", "1 of them reused")
	box.equal("runs", box.takeNotes("ran"), "first second second")
}

func TestInterruptStopsABusyController(t *testing.T) {
	box := newJob(t, `note "looping" while true do end`)
	job := box.start("run", "job.lua")
	job.reaches("looping")
	job.signal(syscall.SIGINT)
	job.expect(130, "tfengine resume")
}

func TestResumeOnAnotherNumberOfWorkers(t *testing.T) {
	box := newJob(t, `
		local counts = require "mapreduce" {
		  input = "numbers", output = "out", reduce = "sum", reducers = 3,
		  map = function(line, emit)
		    if line == "1" then note("ran", "map") end
		    emit("k" .. line % 500, tonumber(line))
		  end,
		}
		note "counted"
		await "go"
		print(counts:pairs()())`)
	want, workers := writeNumbers(box), box.startWorkers(2)
	job := box.runOn(workers...)
	job.reaches("counted")
	job.kill()

	box.takeNotes("ran")
	box.remove("counted")
	workers = append(workers, box.startWorker("w3", "--join", workers[0].addr, "--cpus", "4"))
	job = box.start(on("resume", workers)...)
	job.reaches("counted")
	job.signal(syscall.SIGINT)
	job.expect(130, `(\d+) tasks done, \d+ of them reused`)

	// Away from the workers, the data has to be made again.
	box.remove("out")
	box.mark("go")
	box.start("resume", "--cpus", "1").prints(fmt.Sprintf("k0\t%d\n", want["k0"]))
	expectParts(box, "out", want)
}

func TestResumeFindsDataOnARestartedWorker(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { sh = 'echo once >>"$BOX/ran"; seq 9999' })
		h:wait()
		assert(marked "go")
		print(#h:output():read())`)
	worker := box.startWorker("w1")
	box.runOn(worker).expect(1)
	worker.kill()
	box.mark("go")
	box.start("resume", "--join", box.startWorker("w1").addr).prints("48888\n")
	box.equal("runs", box.takeNotes("ran"), "once")
	box.eventually("the worker to free the data", func() bool { return len(box.glob("state-w1/workers/*/v1/*")) == 0 })
}

// rewrite changes a file, and keeps its size and modification time.
func (s *sandbox) rewrite(path string, change func(content []byte)) {
	s.t.Helper()
	info, err := os.Stat(path)
	s.check(err)
	content, err := os.ReadFile(path)
	s.check(err)
	change(content)
	s.check(os.Chmod(path, 0o600))
	s.check(os.WriteFile(path, content, 0))
	s.check(os.Chmod(path, info.Mode()))
	s.check(os.Chtimes(path, time.Time{}, info.ModTime()))
}

func TestChangesThatKeepSizeAndTimeAreNoticed(t *testing.T) {
	t.Parallel()
	for name, again := range map[string][]string{"resume": {"resume"}, "cache": {"run", "job.lua"}} {
		t.Run(name, func(t *testing.T) {
			script := fmt.Sprintf(`
				local cache = %t
				for _, command in ipairs {
				  RunTask { name = "reader", cmd = { "cat" }, stdin = File "input" },
				  RunTask { name = "folder", sh = "cat in/*", inputs = { ["in"] = File "folder" } },
				  RunTask { name = "tool", cmd = { "./tool" } },
				  RunTask { name = "lua", fn = function() print "lua" end },
				} do
				  local reply = send(command:set_cache(cache)):wait()
				  io.write(reply.reused and "" or reply.stdout)
				end`, name == "cache")
			box := newJob(t, script)
			box.write("input", "input 1\n")
			box.write("folder/member", "member 1\n")
			box.write("tool", "#!/bin/sh\necho tool 1\n")
			box.start("run", "job.lua").prints("input 1\nmember 1\ntool 1\nlua\n")
			for _, file := range []string{"input", "folder/member", "tool"} {
				box.rewrite(box.path(file), func(content []byte) { content[len(content)-2] = '2' })
				box.start(again...).prints(filepath.Base(file) + " 2\n")
			}
			box.script("job.lua", "\n\n-- a comment\n"+strings.ReplaceAll(script, "function() ", "function()\n\n"))
			box.start(again...).prints("")
		})
	}
}
