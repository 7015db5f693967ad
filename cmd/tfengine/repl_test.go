package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const ctrlC, ctrlD, up = "\x03", "\x04", "\x1b[A"

// typist uses the REPL through a pseudo-terminal.
type typist struct {
	*proc
	keyboard *os.File
	seen     int // bytes of the output
}

func (s *sandbox) startREPL(flags ...string) *typist {
	p := &proc{box: s, cmd: exec.Command(binary, append([]string{"repl"}, flags...)...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = s.dir, append(os.Environ(), "TERM=xterm")
	keyboard, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	s.check(err)
	go func() {
		_, _ = io.Copy(&p.stdout, keyboard) // it ends with an error when the process is gone
		_ = p.cmd.Wait()                    // wait reads the status
		close(p.ended)
	}()
	s.t.Cleanup(func() {
		p.kill()
		keyboard.Close()
	})
	u := &typist{proc: p, keyboard: keyboard}
	u.see(`> `)
	return u
}

// see waits for output that follows what was seen before.
func (u *typist) see(pattern string) {
	u.box.t.Helper()
	re := regexp.MustCompile(pattern)
	u.box.eventually(pattern, func() bool {
		ended, unseen := u.hasEnded(), u.stdout.String()[u.seen:]
		match := re.FindStringIndex(unseen)
		if match != nil {
			u.seen += match[1]
		} else if ended {
			u.box.t.Fatalf("it ended without showing %q: %q", pattern, unseen)
		}
		return match != nil
	})
}

// press sends keys, and waits for each pattern in turn.
func (u *typist) press(keys string, patterns ...string) {
	u.box.t.Helper()
	_, err := u.keyboard.WriteString(keys)
	u.box.check(err)
	for _, pattern := range patterns {
		u.see(pattern)
	}
}

// enter types a line, and waits for each pattern and then for the prompt.
func (u *typist) enter(line string, patterns ...string) {
	u.box.t.Helper()
	u.press(line+"\r", append(append([]string{`\r\n`}, patterns...), `> `)...)
}

// interrupt types a line that prints "begun", and stops it.
func (u *typist) interrupt(line string) {
	u.box.t.Helper()
	u.press(line+"\r", `\r\n`, `begun\r\n`)
	u.press(ctrlC, `cancelled\r\n`, `> `)
}

// gated is a task that runs until the file NAME.go exists, with its process id in NAME.pid.
const gated = `function gated(name) return send(RunTask { name = name, cwd = ".", args = { name }, ` +
	`sh = 'echo $$ > $1.tmp; mv $1.tmp $1.pid; until [ -e $1.go ]; do sleep 0.02; done; echo $1 ended' }) end`

func (s *sandbox) gatedProcess(name string) (isAlive func() bool) {
	s.eventually(name+" to start", func() bool { return s.exists(name + ".pid") })
	pid, err := strconv.Atoi(strings.TrimSpace(s.read(name + ".pid")))
	s.check(err)
	return func() bool { return syscall.Kill(pid, 0) == nil }
}

func TestREPLEditing(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	u := box.startREPL()
	u.enter("local function triple(x)")
	u.enter("\treturn 3 * x")
	u.enter("end")
	u.enter("trip\t(14)", `^42\r\n`)
	u.enter(up, `^42\r\n`)
	u.enter("string.up\t'é-a'", `^é-A\r\n`)
	u.enter(`h = send(RunT` + "\t" + ` { fn = triple, arg` + "\t" + ` = { 5 } })`)
	u.enter("reply = h:wa\t()")
	u.enter("reply.val\t", `^15\r\n`)
	u.press("h:\t\t", `backup +done +kill`)
	u.press(ctrlC, `\^C`, `> `)
	u.enter("if true then")
	u.press(ctrlC, `\^C\r\n> `)
	u.enter("io.write 'unended' error 'boom'", `^unended\r\nrepl:\d+: boom\r\n`)
	u.enter(`send(RunTask { sh = "exit 7" }):output():size()`, `exit code 7`)
	u.enter(`spawn(error, "in an actor") sleep(0)`, `actor \d failed: in an actor`)
	u.press(ctrlD)
	u.expect(0)

	u = box.startREPL()
	u.enter("\x12local function t") // Ctrl-R finds the three lines as one
	u.enter("triple(3)", `^9\r\n`)
}

func TestREPLRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	keyboard, fresh, err := pty.Open()
	box := newSandbox(t)
	box.check(err)
	defer keyboard.Close()
	defer fresh.Close()
	mode := func(file *os.File) term.State {
		state, err := term.GetState(int(file.Fd()))
		box.check(err)
		return *state
	}
	u := box.startREPL()
	if mode(u.keyboard) == mode(keyboard) {
		t.Fatal("the editor has not taken the terminal")
	}
	u.signal(syscall.SIGTERM)
	if u.expect(130); mode(u.keyboard) != mode(keyboard) {
		t.Error("the terminal is left in the editor's mode")
	}
}

func TestREPLWorksWhileIdle(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	u := box.startREPL()
	u.enter(gated)
	u.enter(`spawn(function() io.write("then ") io.write(gated("first"):wait().stdout) end)`)
	box.gatedProcess("first")
	u.enter("status()", `first +1 +0 +0`, `actor 2 \(waiting`)
	u.press("6 *", `6 \*`)
	box.write("first.go", "")
	u.see(`\r\x1b\[K(then )?first ended\r\n`) // on a line of its own
	u.see(`> 6 \*`)                           // and what was typed comes back
	u.enter(" 7", `^42\r\n`)
}

func TestREPLInterrupts(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("spin.lua", "return function() repeat local never = os.time() < 0 until never end")
	u := box.startREPL("--cpus", "4")
	u.enter(gated)
	u.enter(`local earlier, server = gated "earlier", spawn(function() while true do send(receive(), "alive") end end)`)
	u.press(`local own = gated "own"; spawn(gated, "orphan"); spawn(function() gated "nested":wait() end):wait()`+"\r", `\r\n`)
	earlier, own, orphan, nested := box.gatedProcess("earlier"), box.gatedProcess("own"), box.gatedProcess("orphan"), box.gatedProcess("nested")
	u.press(ctrlC, `cancelled\r\n`, `> `)
	box.eventually("the line's tasks to end", func() bool { return !own() && !orphan() && !nested() })
	u.enter(`own:result().reason`, `killed\r\n`)

	for _, endless := range []string{
		`while true do end`, `while true do pcall(sleep, 1000) end`, `local function f() return f() end f()`, `receive()`,
		`require "spin"()`, `spawn(function() for i = 1, math.huge do end end):wait()`, `coroutine.wrap(function() while true do end end)()`,
	} {
		u.interrupt(`print "begun"; ` + endless)
	}
	// An actor that never waits keeps the next line from starting.
	u.press(`spawn(function() print "begun" while true do end end)`+"\r", `\r\n`, `begun\r\n`)
	u.press(`print(6 * 7)`+"\r", `\r\n`)
	u.signal(syscall.SIGINT)
	u.see(`the controller is busy`)
	u.signal(syscall.SIGINT)
	u.see(`killed actor \d+, which was computing(.|\n)*42\r\n> `)
	u.enter(`send(server, self()) print(receive())`, `alive\r\n`)
	if !earlier() {
		t.Fatal("an earlier line's task was killed")
	}

	u.press(ctrlD, `outstanding work: 1 task \(earlier\), actor 2`, `> `)
	u.enter("1 + 1", `^2\r\n`)
	u.press(ctrlD, `outstanding work`, `> `)
	u.press(ctrlD)
	u.expect(0)
	box.eventually("the last task to end", func() bool { return !earlier() })
}
