package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

var silencers = map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP}

// shuffleJob sums numbers by their remainder. Its first reducers wait for the mark "go".
const shuffleJob = `
	local state = {}
	require "mapreduce" {
	  input = "numbers", output = "out", split_size = 20000, reducers = 6,
	  map = function(line, emit) emit("k" .. line % 500, tonumber(line)) end,
	  reduce = function(key, values, emit)
	    if not state.waited then
	      state.waited = true
	      note("reducing-" .. task.worker)
	      await "go"
	    end
	    local sum = 0
	    for n in values do sum = sum + n end
	    emit(key, sum)
	  end,
	}`

func sequence(n int) string {
	var lines strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintln(&lines, i)
	}
	return lines.String()
}

// writeNumbers writes the input of shuffleJob, and returns its result.
func writeNumbers(box *sandbox) map[string]int {
	const count = 30000
	box.write("numbers", sequence(count))
	sums := map[string]int{}
	for i := 1; i <= count; i++ {
		sums[fmt.Sprint("k", i%500)] += i
	}
	return sums
}

func TestWorkerLostMidShuffle(t *testing.T) {
	t.Parallel()
	for name, signal := range silencers {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, shuffleJob)
			want, workers := writeNumbers(box), box.startWorkers(3)
			job := box.runOn(workers...)
			job.reaches("reducing-w2")
			workers[1].signal(signal)
			box.mark("go")
			job.expect(0)
			expectParts(box, "out", want)
		})
	}
}

func TestWorkerLostWhileReturningAnOutput(t *testing.T) {
	t.Parallel()
	for name, signal := range silencers {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, `
				local h = send(RunTask { sh = "seq 2000000", prefer = "w2" })
				h:wait()
				h:output():save "out"`)
			workers := box.startWorkers(2)
			job := box.runOn(workers...)
			job.until("the transfer", func() bool {
				return len(box.glob(".tfengine/jobs/*/blobs/.draft-*")) > 0 || box.exists("out")
			})
			workers[1].signal(signal)
			job.expect(0)
			box.equal("the output", box.read("out"), sequence(2000000))
		})
	}
}

func TestLateResultIsIgnored(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { prefer = "w2", status = true, fn = function()
		  await("finish-" .. task.worker)
		  note("finished-" .. task.worker)
		  return task.worker
		end })
		expect "TaskStatus"
		note "started"
		repeat until expect("TaskStatus").worker == "w1"
		note "moved"
		local watch = send(WatchWorkers {})
		repeat until expect("WorkerJoined").worker == "w2"
		watch:kill()
		print(send(RunTask { worker = "w2", fn = function() return "w2 works" end }):wait().value, h:done())
		note "finish-w1"
		print(h:wait().value, h:wait().attempts)`)
	workers := box.startWorkers(2)
	job := box.runOn(workers...)
	job.reaches("started")
	workers[1].signal(syscall.SIGSTOP)
	box.mark("finish-w2")
	job.reaches("moved")
	workers[1].signal(syscall.SIGCONT)
	job.prints("w2 works\tfalse\nw1\t2\n", "lost worker w2")
}

func TestOnlyStartedTasksAreChargedForADeath(t *testing.T) {
	box := newJob(t, `
		local running = send(RunTask { priority = 1, status = true, fn = function() note("in-" .. task.attempt) await "never" end })
		local queued = send(RunTask { cpus = 2, cmd = { "true" } })
		local n = 0
		while not running:done() do
		  local m = receive()
		  if m.type == "TaskStatus" and m.seconds > 0.9 and marked("in-" .. n + 1) then
		    n = n + 1
		    note("started-" .. n)
		  end
		end
		print(running:result().reason, running:result().attempts, queued:wait().attempts)`)
	worker := box.startWorker("w1", "--cpus", "2")
	job := box.runOn(worker)
	for n := 1; n <= 3; n++ {
		job.reaches(fmt.Sprint("started-", n))
		worker = box.replace(worker, "--cpus", "2")
	}
	job.prints("worker_lost\t3\t1\n")
}

// differingJob loses a random output after one consumer has read it, and before another has.
const differingJob = `
	local noise = send(RunTask { name = "noise", sh = "head -c 50000 /dev/urandom" }):output()
	local before = send(RunTask { name = "before", cmd = { "cksum" }, stdin = noise })
	before:wait()
	local seen = marked "peek" and before:wait().stdout
	note "made"
	await "go"
	local after = send(RunTask { name = "after", cmd = { "cksum" }, stdin = noise })
	local both = send(RunTask { cmd = { "cat", before:output(), after:output() } }):wait().stdout
	local first, second = both:match "(.-\n)(.*)"
	print(first == second, not seen or seen == second)`

func TestConsumersOfADifferentRebuildAreRedone(t *testing.T) {
	box := newJob(t, differingJob)
	worker := box.startWorker("w1")
	job := box.runOn(worker)
	job.reaches("made")
	box.replace(worker)
	box.mark("go")
	job.prints("true\ttrue\n", "extra attempts")
}

func TestDifferentRebuildOfWhatTheControllerReadStopsTheJob(t *testing.T) {
	box := newJob(t, differingJob)
	box.mark("peek")
	worker := box.startWorker("w1")
	job := box.runOn(worker)
	job.reaches("made")
	worker = box.replace(worker)
	box.mark("go")
	box.equal("stdout", job.expect(1, `\(noise\) ran again .* different output`, "tfengine resume"), "")
	box.start("resume", "--join", worker.addr).prints("true\ttrue\n")
}

func TestPinnedAndUnrecoveredTasksFailWithTheirWorker(t *testing.T) {
	box := newJob(t, `
		local made = send(RunTask { sh = "seq 9999", recover = false })
		made:wait()
		local function stall(name) note(name) await "never" end
		local pinned = send(RunTask { fn = stall, args = { "pinned" }, worker = "w1", retries = 5 })
		local own = send(RunTask { fn = stall, args = { "own" }, recover = false })
		print(pinned:result().reason, own:result().reason)
		local reader = send(RunTask { cmd = { "wc" }, stdin = made:output() }):result()
		print(reader.reason, reader.error:match "recover = false")
		print(send(RunTask { cmd = { "true" }, worker = "w9" }):result().error:match 'no worker "w9"')`)
	worker := box.startWorker("w1", "--cpus", "2")
	job := box.runOn(worker)
	job.reaches("pinned", "own")
	box.replace(worker)
	job.prints("worker_lost\tworker_lost\ninput\trecover = false\nno worker \"w9\"\n")
}

func TestOutputOfATaskWithEffectsOutlivesItsWorker(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { effects = true, sh = 'echo once >>"$BOX/ran"; seq 9999' })
		h:wait()
		note "made"
		await "go"
		io.write(send(RunTask { cmd = { "tail", "-n1" }, stdin = h:output() }):wait().stdout)`)
	worker := box.startWorker("w1")
	job := box.runOn(worker)
	job.reaches("made")
	box.replace(worker)
	box.mark("go")
	job.prints("9999\n")
	box.equal("runs", box.takeNotes("ran"), "once")
}

func TestWorkerWhoseStateIsDeletedGoesOn(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { fn = function() for i = 1, 9999 do print(i) end end })
		h:wait()
		note "made"
		await "go"
		io.write(send(RunTask { cmd = { "tail", "-n1" }, stdin = h:output() }):wait().stdout)`)
	job := box.runOn(box.startWorker("w1"))
	job.reaches("made")
	box.remove("state-w1")
	box.mark("go")
	job.prints("9999\n")
}

func TestSchedulerExampleRecoversByHand(t *testing.T) {
	t.Parallel()
	for name, patience := range map[string]string{"killed": "9999", "slow": "0"} {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, "")
			box.write("bin/wc", "#!/bin/sh\n[ $TF_WORKER = w2 ] && : >\"$BOX/stalled\" && exec sleep 170\nPATH=${PATH#*:} exec wc \"$@\"\n")
			box.prependPath("bin")
			want := ""
			for i := 1; i <= 5; i++ {
				box.write(fmt.Sprint("in/", i), sequence(i))
				want += fmt.Sprintf("%d\t%d\tin/%d\n", i, 2*i, i)
			}
			workers := box.startWorkers(2)
			job := box.start(append(on("run", workers), "scheduler.lua", "--input", "in/*", "--patience", patience)...)
			if job.reaches("stalled"); name == "killed" {
				workers[1].kill()
			}
			job.prints(want)
		})
	}
}

func TestDrainFinishesTasksAndHandsOverData(t *testing.T) {
	box := newJob(t, `
		local function make(name, gate) note("ran", name) note(name) await(gate) io.write(name:rep(9999)) end
		local early = send(RunTask { fn = make, args = { "early", "early" } })
		early:wait()
		local late = send(RunTask { fn = make, args = { "late", "go" } })
		print(late:wait().worker)
		await "left"
		local sum = send(RunTask { fn = function() return #io.read "*a" end, stdin = { early:output(), late:output() } }):wait()
		print(sum.worker, sum.value)`)
	leaving := box.startWorker("w1")
	job := box.runOn(leaving)
	job.reaches("late")
	box.startWorker("w2", "--join", leaving.addr)
	job.until("w2 to have the job", func() bool { return len(box.glob("state-w2/workers/*/v1/*")) > 0 })
	leaving.signal(syscall.SIGTERM)
	leaving.await("draining")
	box.mark("go")
	leaving.expect(0)
	box.mark("left")
	job.prints("w1\nw2\t89991\n", "worker w1 has left")
	box.equal("runs", box.takeNotes("ran"), "early late")
}
