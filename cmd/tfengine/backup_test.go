package main

import "testing"

func TestTaskAndBackupThatFinishTogetherPublishOneResult(t *testing.T) {
	box := newJob(t, `
		for round = 1, 15 do
		  local h = send(RunTask { status = true, fn = function()
		    task.output("out"):write(task.worker:rep(5000))
		    task.count("runs", 1)
		    note(round .. task.worker)
		    repeat until marked(round .. "w1") and marked(round .. "w2")
		    return task.worker
		  end })
		  local reader = send(RunTask { fn = function() return io.read "*a" end, stdin = h:output "out" })
		  repeat until expect("TaskStatus").id == h.id
		  h:backup()
		  local reply = expect "TaskDone"
		  assert(reply.id == h.id and reply.worker == reply.value and reply.counters.runs == 1)
		  assert(reply.outputs.out:read() == reply.value:rep(5000))
		  assert(reader:wait().value == reply.value:rep(5000))
		end
		print(select(2, pcall(receive)):match "nothing can ever arrive")`)
	box.runOn(box.startWorkers(2)...).prints("nothing can ever arrive\n", "30 tasks done")
}

func TestBackupWinsAndTheOriginalIsKilled(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { sh = [[
		  if [ $TF_ATTEMPT = 1 ]; then trap ': >"$BOX/killed"' TERM; : >"$BOX/started"; sleep 170 & wait; fi
		  echo $TF_ATTEMPT]] })
		await "started"
		h:backup()
		print(h:wait().attempts, h:wait().stdout)
		await "killed"

		local once = send(RunTask { effects = true, fn = function() note("effects", task.attempt) await "go" end })
		await "effects"
		once:backup()
		send(RunTask { cmd = { "true" } }):wait()
		note "go"
		once:wait()`)
	box.start("run", "--cpus", "2", "job.lua").prints("2\t2\n\n")
	box.equal("attempts with effects", box.takeNotes("effects"), "1")
}

func TestStragglerIsBackedUpOnAnotherWorker(t *testing.T) {
	t.Parallel()
	for name, stall := range map[string]string{
		"silent":   `await "never"`,
		"crawling": `task.progress(0.001) await "never"`,
		"stuck":    `task.progress(0.99) await "never"`,
	} {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, `
				local replies = require("tasks").map({ 1, 2, 3, 4, 5, 6 }, function(n)
				  return RunTask { fn = function() if task.worker == "w2" then note "stalled" `+stall+` end await "stalled" return n end }
				end, { backup = true })
				for _, reply in ipairs(replies) do io.write(reply.worker, ":", reply.value, " ") end`)
			box.runOn(box.startWorkers(2)...).prints("w1:1 w1:2 w1:3 w1:4 w1:5 w1:6 ", "extra attempt")
		})
	}
}

func TestBackupsWaitForTasksThatHaveNotStarted(t *testing.T) {
	box := newJob(t, `
		local backups, sent = {}, 0
		function send()
		  sent = sent + 1
		  return { id = sent, backup = function(h) backups[#backups + 1] = h.id end }
		end
		local policy = require("stragglers").policy()
		local function tell(kind, id, seconds)
		  policy:observe { type = kind, id = id, seconds = seconds, progress = 0 }
		  io.write(table.concat(backups), ";")
		end
		for _ = 1, 5 do policy:send(RunTask { cmd = { "true" } }) end
		tell("TaskDone", 1, 10)
		tell("TaskStatus", 2, 30)  -- slow, but others wait for a slot
		tell("TaskStatus", 3, 999) -- hung
		tell("TaskStatus", 4, 0)
		tell("TaskStatus", 5, 0)   -- the last has started
		tell("TaskStatus", 2, 31)`)
	box.start("run", "job.lua").prints(";;3;3;32;32;")
}
