package main

import "testing"

// smallDisk mounts 8 MB at the folder "small".
func smallDisk(t *testing.T, box *sandbox) *namespace {
	t.Helper()
	return newNamespace(t, box, "--mount", "mkdir small; mount -t tmpfs -o size=8m tmpfs small")
}

const (
	fillDisk = "! cat /dev/zero >>small/filler"
	growDisk = "mount -o remount,size=200m tmpfs small"
)

// Each makes 12 MB in its own way.
var largeOutputs = map[string]string{
	"stdout":   `RunTask { sh = "head -c 12000000 /dev/zero" }`,
	"file":     `RunTask { sh = "head -c 12000000 /dev/zero >out", outputs = { "out" } }`,
	"tidy":     `RunTask { sh = "trap 'rm -f part' EXIT; head -c 12000000 /dev/zero >part; mv part out", outputs = { "out" } }`,
	"function": `RunTask { fn = function() task.output("out"):write(("x"):rep(12e6)) end }`,
	"io":       `RunTask { fn = function() assert(assert(io.open("out", "w")):write(("x"):rep(12e6))) end, outputs = { "out" } }`,
	"input":    `RunTask { cmd = { "cat", File "large" } }`,
}

func TestOthersTakeTheWorkOfAFullWorker(t *testing.T) {
	t.Parallel()
	for name, command := range largeOutputs {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, `
				local h = send((`+command+`):set_prefer "w1")
				print(h:wait().worker, h:output(next(h:wait().outputs) or nil):size())`)
			box.write("large", string(make([]byte, 12e6)))
			full := box.startWorkerBehind(smallDisk(t, box).enter, "w1", "--state", "small")
			box.runOn(full, box.startWorker("w2", "--join", full.addr)).prints("w2\t12000000\n", "the disk of worker w1 is full")
		})
	}
}

func TestWorkerThatIsFullFromTheStartIsNamed(t *testing.T) {
	box := newJob(t, `print(send(RunTask { cmd = { "true" } }):wait().worker)`)
	disk := newNamespace(t, box, "--mount", "mkdir small; mount -t tmpfs -o size=8m,nr_inodes=30 tmpfs small")
	full := box.startWorkerBehind(disk.enter, "w1", "--state", "small")
	disk.shell("for i in $(seq 30); do touch small/filler$i || break; done")
	job := box.runOn(full)
	job.await("worker w1 .*no space left")
	disk.shell("rm small/filler*")
	job.prints("w1\n")
}

func TestFullMasterStopsResumably(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ work, message string }{
		"task":    {`send(` + largeOutputs["stdout"] + `):wait()`, "disk of worker local is full"},
		"journal": {`for i = 1, 40 do send(RunTask { fn = function() return ("x"):rep(1e5) .. i end }):wait() end`, "journal.*no space left"},
		"output":  {`Text(("x"):rep(1e5)):save "small/out"`, "small/out.*no space left"},
		"read":    {`send(` + largeOutputs["stdout"] + `):output():read()`, "no space left"},
		"effects": {`send(RunTask { sh = "seq 99999", effects = true }):wait()`, "cannot keep the outputs.*no space left"},
	} {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, `
				send(RunTask { fn = function() note("ran", "once") end }):wait()
				note "begun"
				await "full"
				`+c.work+`
				print "done"`)
			disk, flags := smallDisk(t, box), []string{"--state", "small/state"}
			if name != "task" && name != "output" {
				flags = append(flags, "--join", box.startWorker("w1").addr)
			}
			job := disk.start(append(append([]string{"run"}, flags...), "job.lua")...)
			job.reaches("begun")
			disk.shell(fillDisk)
			box.mark("full")
			job.expect(1, c.message, "tfengine resume")
			disk.shell("test ! -e small/out; " + fillDisk)
			resume := append([]string{"resume"}, flags...)
			disk.start(resume...).expect(1, "no space left|is full")
			disk.shell(growDisk)
			disk.start(resume...).prints("done\n")
			box.equal("runs", box.takeNotes("ran"), "once")
		})
	}
}
