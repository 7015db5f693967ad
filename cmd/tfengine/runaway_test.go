package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestRunawayTaskFailsAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fields, reason string }{
		"loop":           {`timeout = 0.5, fn = function() while true do pcall(function() while true do end end) end end`, "timeout"},
		"program loop":   {`timeout = 0.5, sh = "trap '' TERM; while :; do sleep 1; done"`, "timeout"},
		"exit":           {`fn = function() pcall(os.exit, 0) end`, "exit"},
		"recursion":      {`fn = function() local function f() return 1 + f() end return f() end`, "error"},
		"suicide":        {`fn = function() os.execute "kill -9 $PPID" end`, "error"},
		"memory":         {`fn = function() local t = {} for i = 1, 2000 do t[i] = ("x"):rep(1e6) .. i end await "never" end`, "memory"},
		"program memory": {`sh = "dd if=/dev/zero bs=1000M count=1 | sleep 170"`, "memory"},
	} {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, `
				local bystander, others = send(RunTask { sh = 'until [ -e "$BOX/go" ]; do sleep 0.1; done' }), {}
				local function square(n) return n * n end
				local runaway
				for i = 1, 200 do
				  others[i] = send(RunTask { name = "same", fn = square, args = { i } })
				  runaway = runaway or i == 100 and send(RunTask { name = "same", `+c.fields+` })
				end
				print(runaway:result().reason)
				for i, h in ipairs(others) do assert(h:wait().value == i * i) end
				note "go"
				print(bystander:wait().attempts)`)
			worker := box.startWorker("w1", "--cpus", "2", "--memory", "400MB")
			box.runOn(worker).prints(c.reason + "\n1\n")
			box.equal("the worker ended", worker.hasEnded(), false)
		})
	}
}

func TestKilledTaskTakesItsStraysAlong(t *testing.T) {
	needLinux(t)
	box := newJob(t, `
		local h = send(RunTask { sh = [[setsid sh -c ': >"$BOX/strayed"; exec sleep 999' & wait]] })
		await "strayed"
		h:kill()
		h:result()
		await "go"`)
	job := box.start("run", "job.lua")
	job.reaches("strayed")
	job.until("the stray's end", func() bool { return len(box.processes()) == 1 })
	box.mark("go")
	job.expect(0)
}

func TestEndlessFunctionInABatchCanBeKilled(t *testing.T) {
	box := newJob(t, `
		local function work(n) if n == 50 then note "looping" while true do end end return n end
		local handles = {}
		for i = 1, 100 do handles[i] = send(RunTask { fn = work, args = { i } }) end
		await "looping"
		handles[50]:kill()
		for i, h in ipairs(handles) do assert(i == 50 or h:wait().value == i) end
		print(handles[50]:result().reason)`)
	box.start("run", "--cpus", "1", "job.lua").prints("killed\n")
}

func TestDeathOfAnIdleExecutorCostsNoTask(t *testing.T) {
	needLinux(t)
	box := newJob(t, `
		send(RunTask { fn = function() os.execute 'echo $PPID >"$BOX/pid"' end }):wait()
		note "idle"
		await "go"
		print(send(RunTask { fn = function() return "fine" end }):wait().value)`)
	job := box.start("run", "job.lua")
	job.reaches("idle")
	pid, err := strconv.Atoi(box.takeNotes("pid"))
	box.check(err)
	box.check(syscall.Kill(pid, syscall.SIGKILL))
	job.until("its death", func() bool {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		return len(threads) < 2 && !strings.Contains(fmt.Sprint(box.processes()), "internal-executor")
	})
	box.mark("go")
	job.prints("fine\n")
}

func TestTaskThatKillsItsWorkerEachTime(t *testing.T) {
	box := newJob(t, `
		local killer = send(RunTask { sh = "kill -9 $PPID" })
		local others = {}
		for i = 1, 20 do others[i] = send(RunTask { fn = function() sleep(0.05) return i end }) end
		print(killer:result().reason, killer:result().error:match "%d workers died")
		for i, h in ipairs(others) do assert(h:wait().value == i) end`)
	worker := box.startWorker("w1", "--cpus", "2")
	job, deaths := box.runOn(worker), 0
	box.eventually("the job to end", func() bool {
		if worker.hasEnded() {
			worker, deaths = box.replace(worker, "--cpus", "2"), deaths+1
		}
		return job.hasEnded() || deaths > 3
	})
	box.equal("deaths", deaths, 3)
	job.prints("worker_lost\t3 workers died\n")
}

func TestOneKeyWithManyValues(t *testing.T) {
	const values = 40_000_000
	box := newJob(t, `
		local each = ... / 40
		local result = require "mapreduce" {
		  input = Text(("line\n"):rep(40)), split_size = 50,
		  map = function(_, emit) for i = 1, each do emit("hot", i) end end,
		  reduce = function(key, values, emit)
		    local n = 0
		    for value in values do
		      assert(value == n % each + 1)
		      n = n + 1
		    end
		    emit(key, n)
		  end,
		}
		print(result:pairs()())`)
	box.startPlain("run", "--cpus", "2", "--memory", "512MB", "job.lua", fmt.Sprint(values)).prints(fmt.Sprintf("hot\t%d\n", values))
}
