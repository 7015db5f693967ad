package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	maxReportLine = 4 << 10
	// strayWait is how long a process that the program left behind may hold its stderr.
	strayWait = 2 * time.Second
)

// Program is a command that filters lines. It is a Writer of the command's
// stdin, and starts at the first Write or at Start.
type Program struct {
	Label  string // how messages show the command
	Args   []string
	Dir    string
	Env    []string
	Stdout *os.File

	Log    io.Writer // takes stderr without the reports
	Count  func(name string, n float64)
	Status func(text string)

	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stderr  reporter
	ignores bool // it closed its stdin
}

// Start starts the command unless it runs already.
func (p *Program) Start() (err error) {
	if p.cmd != nil {
		return nil
	}
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	p.stderr.program = p
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Dir, p.Env, p.Stdout, &p.stderr, strayWait
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p.Label, err)
	}
	p.cmd = cmd
	return nil
}

// Write feeds the command. That it stops reading, as head does, is no error.
func (p *Program) Write(b []byte) (int, error) {
	if err := p.Start(); err != nil {
		return 0, err
	}
	if !p.ignores {
		_, err := p.stdin.Write(b)
		if p.ignores = errors.Is(err, syscall.EPIPE); err != nil && !p.ignores {
			return 0, err
		}
	}
	return len(b), nil
}

// Wait ends the command's input and waits for it, if it was started.
func (p *Program) Wait() error {
	cmd := p.cmd
	if cmd == nil {
		return nil
	}
	p.cmd = nil
	p.stdin.Close()
	err := cmd.Wait()
	p.stderr.endLine()
	var exit *exec.ExitError
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.As(err, &exit) && exit.Exited():
		return fmt.Errorf("%s exited with code %d", p.Label, exit.ExitCode())
	default:
		return fmt.Errorf("%s: %w", p.Label, err)
	}
}

// Kill ends the command if it still runs.
func (p *Program) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended by itself
		_ = p.Wait()
	}
}

// reporter takes a program's stderr. It acts on reports and logs the rest.
type reporter struct {
	program *Program
	line    []byte
}

func (r *reporter) Write(b []byte) (int, error) {
	for piece := range bytes.Lines(b) {
		if r.line = append(r.line, piece...); piece[len(piece)-1] == '\n' || len(r.line) > maxReportLine {
			r.endLine()
		}
	}
	return len(b), nil
}

func (r *reporter) endLine() {
	if report, ok := bytes.CutPrefix(r.line, []byte("reporter:")); !ok || !r.report(strings.TrimSpace(string(report))) {
		_, _ = r.program.Log.Write(r.line) // a lost log line must not fail the task
	}
	r.line = r.line[:0]
}

// report acts on "status:TEXT" or "counter:GROUP,NAME,AMOUNT".
func (r *reporter) report(report string) bool {
	kind, text, _ := strings.Cut(report, ":")
	if kind == "status" {
		r.program.Status(text)
		return true
	}
	fields := strings.Split(text, ",")
	if kind != "counter" || len(fields) != 3 {
		return false
	}
	amount, err := strconv.ParseInt(strings.TrimSpace(fields[2]), 10, 64)
	if err == nil {
		r.program.Count(strings.TrimSpace(fields[0])+"."+strings.TrimSpace(fields[1]), float64(amount))
	}
	return err == nil
}
