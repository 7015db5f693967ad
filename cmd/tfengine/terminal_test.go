package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// startInTerminal runs a bash command in a pseudo-terminal, whose raw output is the process's stdout.
func (s *sandbox) startInTerminal(rows, columns uint16, command string) *proc {
	p := &proc{box: s, cmd: exec.Command("bash", "-c", command), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = s.dir, append(os.Environ(), "TERM=xterm", "NO_COLOR=")
	terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: rows, Cols: columns})
	s.check(err)
	go func() {
		_, _ = io.Copy(&p.stdout, terminal) // it ends with an error when the process is gone
		_ = p.cmd.Wait()                    // wait reads the status
		close(p.ended)
	}()
	s.t.Cleanup(func() {
		p.kill()
		terminal.Close()
	})
	return p
}

var screenToken = regexp.MustCompile(`(?s)\x1b\[[?0-9;]*[a-zA-Z]|.`)

// screen returns what an endless terminal shows after the given output.
func screen(output string) string {
	lines, row, column := [][]string{nil}, 0, 0
	for _, token := range screenToken.FindAllString(output, -1) {
		switch {
		case token == "\r":
			column = 0
		case token == "\n":
			if row++; row == len(lines) {
				lines = append(lines, nil)
			}
		case token == "\x1b[A":
			row--
		case token == "\x1b[J":
			lines = lines[:row+1]
			fallthrough
		case token == "\x1b[K":
			lines[row] = lines[row][:min(column, len(lines[row]))]
		case token[0] != '\x1b':
			for len(lines[row]) <= column {
				lines[row] = append(lines[row], " ")
			}
			lines[row][column], column = token, column+1
		}
	}
	var text []string
	for _, line := range lines {
		text = append(text, strings.Join(line, ""))
	}
	return strings.Join(text, "\n")
}

func (p *proc) awaitScreen(pattern string) (shown string) {
	p.box.t.Helper()
	p.box.eventually(pattern, func() bool {
		ended := p.hasEnded()
		shown = screen(p.stdout.String())
		found := regexp.MustCompile(pattern).MatchString(shown)
		if ended && !found {
			p.box.t.Fatalf("the screen never matched %q:\n%s", pattern, shown)
		}
		return found
	})
	return shown
}

const chattyJob = `
local function await(file) return send(RunTask { name = "gate\27[2J", cwd = ".", sh = "until [ -e $1 ]; do sleep 0.02; done", args = { file } }) end
send(RunTask { name = "flaky", sh = "sleep 0.1; [ $TF_ATTEMPT = 2 ]", retries = 1 }):wait()
print("before")
await("go"):wait()
io.write("half a ")
sleep(0.7)
print("line")
await("finish"):wait()
os.execute("echo from a child")
`

func TestBarsNeverGarbleWhatTheScriptPrints(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"plain": "exec tfengine run job.lua", "piped": "NO_COLOR=1 tfengine run job.lua | cat"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := newSandbox(t)
			box.write("job.lua", chattyJob)
			run := box.startInTerminal(24, 100, command)
			run.awaitScreen(`^before\nflaky +\[=+\] 1/1  [\d.]+/\w+, 1 retry\ngate.\[2J \[-+\] 0/1 *\n\w+: 1 of 2 tasks on 1 worker$`)
			box.write("go", "")
			run.awaitScreen(`^before\nhalf a line\nflaky.*\ngate.* \[=+>-+\] 1/2 .* left\n`)
			box.write("finish", "")
			raw := run.expect(0)
			box.mustMatch(screen(raw), `^before\nhalf a line\nfrom a child\ntfengine: done in \S+ 3 tasks done, 1 extra attempt\n$`)
			if colored := regexp.MustCompile(`\x1b\[\d+m`).MatchString(raw); colored != (name == "plain") {
				t.Fatalf("colored is %v: %q", colored, raw)
			}
		})
	}
}

func TestBarsFitASmallTerminal(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `
for i = 1, 30 do send(RunTask { name = ("long"):rep(20) .. i, fn = function() end }):wait() end
send(RunTask { name = "last", cmd = { "sleep", "1000" } })`)
	shown := box.startInTerminal(6, 30, "exec tfengine run job.lua").awaitScreen(`last .* 0/1 *\n.*30 of 31`)
	box.mustMatch(shown, `^(.{1,29}\n){4}.{1,29}$`)
}

func TestQuietAndDumbTerminalsGetNoBars(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `send(RunTask { cmd = { "sleep", "1" } }):wait() print("result")`)
	quiet, dumb := box.startInTerminal(24, 80, "tfengine run --quiet job.lua"), box.startInTerminal(24, 80, "TERM=dumb tfengine run job.lua")
	box.mustMatch(quiet.expect(0), `^result\r\n$`)
	box.mustMatch(dumb.expect(0), `^[^\x1b]*done in [^\x1b]*$`)
}

func TestPlainProgressWithoutATerminal(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `send(RunTask { name = "nap", cmd = { "sleep", "1000" } })`)
	box.start("run", "job.lua").await(`^\ntfengine: \w+: 0 of 1 tasks on 1 worker, nap 0/1\n`)
}
