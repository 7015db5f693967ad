package main

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestConcurrentRunsShareTheCache(t *testing.T) {
	box := newJob(t, `
		local name, items, reused = ..., {}, 0
		for i = 1, 30 do items[i] = i end
		note(name)
		await "go"
		for i, reply in ipairs(require("tasks").map(items, function(i)
		  return RunTask { cache = true, fn = function()
		    local stamp = ("%d %.6f;"):format(i, now())
		    task.output("out"):write(stamp:rep(999))
		    return stamp
		  end }
		end)) do
		  assert(reply.value:match "%d+" == tostring(i) and reply.outputs.out:read() == reply.value:rep(999))
		  reused = reused + (reply.reused and 1 or 0)
		end
		print(reused)`)
	runs := []*proc{box.start("run", "job.lua", "a"), box.start("run", "job.lua", "b")}
	runs[0].reaches("a")
	runs[1].reaches("b")
	box.mark("go")
	for _, run := range runs {
		run.expect(0, `\A(.* tasks on .*\n)*tfengine: done`)
	}
	box.start("run", "job.lua", "c").prints("30\n")
}

func flipMiddle(content []byte) {
	if len(content) > 0 {
		content[len(content)/2] ^= 1
	}
}

func TestDamagedCacheEntryIsAMiss(t *testing.T) {
	box := newJob(t, `
		local reply = send(RunTask { cache = true, sh = "seq 9999" }):wait()
		io.write(tostring(reply.reused), reply.stdout)`)
	box.ok("run", "job.lua")
	for _, pattern := range []string{"entry.json", "[0-9a-f][0-9a-f]*"} {
		for _, path := range box.glob(".tfengine/cache/*/*/" + pattern) {
			box.rewrite(path, flipMiddle)
		}
		box.start("run", "--explain", "job.lua").prints("false"+sequence(9999), "damaged")
		box.start("run", "job.lua").prints("true" + sequence(9999))
	}
}

func TestCleanSparesWhatRuns(t *testing.T) {
	box := newJob(t, `
		local h = send(RunTask { sh = 'echo once >>"$BOX/ran"; seq 9999' })
		h:wait()
		note "made"
		await "go"
		h:output():save "out"
		assert(not marked "fail")`)
	worker := box.startWorker("w1", "--state", ".tfengine")
	job := box.runOn(worker)
	job.reaches("made")
	box.start("clean").expect(0, "is running, and is kept", "removed 0 jobs")
	box.start("clean", filepath.Base(box.jobFile(""))).expect(1, "in use")
	box.mark("fail")
	box.mark("go")
	job.expect(1)
	box.equal("runs", box.takeNotes("ran"), "once")

	worker.kill()
	box.start("clean").expect(0, "removed 1 job")
	box.equal("what is left", fmt.Sprint(box.glob(".tfengine/jobs/*"), box.glob(".tfengine/workers/*/*/*")), "[] []")
	box.equal("the output", box.read("out"), sequence(9999))
}
