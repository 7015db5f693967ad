package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFlippedByteInABlobIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, reader := range map[string]string{
		"controller": `io.write(made:read())`,
		"saved":      `made:save "out" io.write(File("out"):read())`,
		"local":      `io.write(send(RunTask { cmd = { "cat", made } }):wait().stdout)`,
		"remote":     `io.write(send(RunTask { cmd = { "cat" }, stdin = made, worker = "w2" }):wait().stdout)`,
		"midway": `io.write(send(RunTask { fn = function()
			local lines = made:lines()
			note "opened"
			await "damaged"
			for line in lines do print(line) end
		end }):wait().stdout)`,
	} {
		t.Run(name, func(t *testing.T) {
			// The blob has been read, and found sound, before it is damaged.
			box := newJob(t, `
				local made = send(RunTask { sh = 'echo made >>"$BOX/ran"; seq 99999', prefer = "w1" }):output()
				send(RunTask { cmd = { "wc" }, stdin = made, prefer = "w1" }):wait()
				if ... ~= "midway" then note "opened" await "damaged" end
				`+reader)
			args, blobs := []string{"run"}, ".tfengine/jobs/*/blobs/[0-9a-f]*"
			if name == "remote" {
				args, blobs = on("run", box.startWorkers(2)), "state-w1/workers/*/v1/*/blobs/[0-9a-f]*"
			}
			job := box.start(append(args, "job.lua", name)...)
			job.reaches("opened")
			box.rewrite(box.glob(blobs)[0], flipMiddle)
			box.mark("damaged")
			job.prints(sequence(99999))
			box.equal("runs", box.takeNotes("ran"), "made made")
		})
	}
}

func TestDamagedJournalNeverGivesAWrongResult(t *testing.T) {
	box := newJob(t, `
		local text = ""
		for i = 1, 20 do
		  text = send(RunTask { fn = function() return text .. i .. "\n" end }):wait().value
		  assert(i ~= 10 or marked "second")
		end
		io.write(text)`)
	// The second run moves the first one's log into a table, so there is a file of each kind.
	box.start("run", "job.lua").expect(1)
	box.mark("second")
	box.ok("resume")
	folder, random := box.jobFile(""), rand.New(rand.NewPCG(1, 1))
	box.check(os.CopyFS(box.path("sound"), os.DirFS(box.path(folder))))
	named := regexp.MustCompile(`journal in .* is damaged`)
	for _, sound := range box.glob("sound/journal/[0-9M]*") {
		for _, damage := range []func([]byte) []byte{
			func(content []byte) []byte { content[random.IntN(len(content))] ^= 4; return content },
			func(content []byte) []byte { return content[:len(content)/2] },
		} {
			box.remove(folder)
			box.check(os.CopyFS(box.path(folder), os.DirFS(box.path("sound"))))
			name := filepath.Join(folder, "journal", filepath.Base(sound))
			box.write(name, string(damage([]byte(box.read(name)))))
			if job := box.start("resume"); job.wait() == 0 {
				job.prints(sequence(20))
			} else {
				job.expect(1, named.String())
			}
		}
	}
	box.write(filepath.Join(folder, "job.json"), strings.Repeat("\x00", 99))
	box.start("resume").expect(1, "job.json is damaged", "tfengine clean")
}
