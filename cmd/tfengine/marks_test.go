package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// prelude lets controllers and tasks meet the test, and each other, at files in the sandbox.
// It is one line, so that a script's line numbers stay its own.
const prelude = `local BOX = os.getenv "BOX" .. "/" ` +
	`local function note(name, line) local f = assert(io.open(BOX .. name, "a")) f:write(line and line .. "\n" or "") f:close() end ` +
	`local function marked(name) local f = io.open(BOX .. name) return f and f:close() end ` +
	`local function await(name) while not marked(name) do sleep(0.03) end end ` +
	`local function expect(kind) repeat local m = receive() if m.type == kind then return m end until false end `

// newJob returns a sandbox, for a parallel test, whose job.lua is script. Its processes find it in $BOX.
func newJob(t *testing.T, script string) *sandbox {
	t.Parallel()
	box := newSandbox(t)
	box.env = []string{"BOX=" + box.dir}
	box.script("job.lua", script)
	return box
}

func (s *sandbox) script(name, script string) { s.write(name, prelude+script) }

func (s *sandbox) mark(name string) { s.write(name, "") }

func (s *sandbox) remove(name string) { s.check(os.RemoveAll(s.path(name))) }

func (s *sandbox) glob(pattern string) []string {
	paths, err := filepath.Glob(s.path(pattern))
	s.check(err)
	return paths
}

func (s *sandbox) prependPath(dir string) {
	s.env = append(s.env, "PATH="+s.path(dir)+":"+os.Getenv("PATH"))
}

// notes returns the words that were noted under name, sorted.
func (s *sandbox) notes(name string) []string {
	content, _ := os.ReadFile(s.path(name)) // none yet
	return slices.Sorted(strings.FieldsSeq(string(content)))
}

// takeNotes returns the notes as one string, and forgets them.
func (s *sandbox) takeNotes(name string) string {
	defer s.remove(name)
	return strings.Join(s.notes(name), " ")
}

func (s *sandbox) equal(what string, got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("%s: got %.2000q, want %.2000q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// until waits for a condition that must come about while the process runs.
func (p *proc) until(what string, holds func() bool) {
	p.box.t.Helper()
	p.box.eventually(what+": "+p.cmd.String(), func() bool {
		ended, held := p.hasEnded(), holds()
		if ended && !held {
			p.box.t.Fatalf("it ended before %s: %s", what, p)
		}
		return held
	})
}

// reaches waits for marks.
func (p *proc) reaches(marks ...string) {
	p.box.t.Helper()
	for _, name := range marks {
		p.until("the mark "+name, func() bool { return p.box.exists(name) })
	}
}

// prints waits for a successful end with this stdout, and for stderr to match each pattern.
func (p *proc) prints(want string, patterns ...string) {
	p.box.t.Helper()
	if got := p.expect(0, patterns...); got != want {
		p.box.t.Fatalf("want the stdout %q: %s", want, p)
	}
}

// runOn starts job.lua on all of the workers.
func (s *sandbox) runOn(workers ...*proc) *proc {
	s.t.Helper()
	return s.start(append(on("run", workers), "job.lua")...)
}

// replace kills a worker, wipes its disk and starts another in its place. A master
// notices that at once, where it would wait out a mere silence.
func (s *sandbox) replace(worker *proc, flags ...string) *proc {
	s.t.Helper()
	worker.kill()
	s.remove("state-" + worker.name)
	return s.startWorker(worker.name, append([]string{"--listen", worker.addr}, flags...)...)
}
