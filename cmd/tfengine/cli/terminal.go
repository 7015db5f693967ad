package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/tfengine/tfengine/cmd/tfengine/progress"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/store/jobs"
)

const (
	firstDrawAfter = 500 * time.Millisecond
	redrawEvery    = 200 * time.Millisecond
	plainLineEvery = 10 * time.Second
)

// terminal owns stderr: it keeps the progress bars out of the way of everything
// else. They lie below the cursor, so erasing them never touches what was printed.
type terminal struct {
	quiet, live bool
	began       time.Time

	mu      sync.Mutex
	drawn   bool
	midLine bool // the script has printed part of a line
	piped   bool // it has printed to a pipe since the last redraw, and the reader may be passing that on
}

func newTerminal(quiet bool) *terminal {
	return &terminal{quiet: quiet, live: !quiet && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", began: time.Now()}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// erase takes the bars away. The caller holds mu.
func (t *terminal) erase() {
	if t.drawn {
		t.drawn = false
		fmt.Fprint(os.Stderr, "\r\x1b[J")
	}
}

func (t *terminal) warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.erase()
	fmt.Fprintln(os.Stderr, "tfengine:", printable(message))
}

// endLine ends a line that the script has printed a part of.
func (t *terminal) endLine() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.midLine {
		t.midLine = false
		fmt.Fprintln(os.Stderr)
	}
}

func (t *terminal) summary(message string) {
	if !t.quiet {
		t.warn(message)
	}
}

// printable keeps a file's name or a program's stderr from controlling the terminal.
func printable(message string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(strings.ReplaceAll(message, "\r\n", "\n"), "\r", "\n"))
}

// guard returns what the script writes to in place of file. A pipe is guarded
// too, because it may lead to the same terminal, as it does through tee.
func (t *terminal) guard(file *os.File) io.Writer {
	if !t.live {
		return file
	}
	info, err := file.Stat()
	isPipe := err == nil && info.Mode()&os.ModeNamedPipe != 0
	if !isPipe && !isTerminal(file) {
		return file
	}
	return guarded{t, file, isPipe}
}

type guarded struct {
	*terminal
	file   *os.File
	isPipe bool
}

func (g guarded) Write(p []byte) (int, error) {
	g.mu.Lock()
	if g.erase(); len(p) > 0 {
		g.midLine, g.piped = p[len(p)-1] != '\n', g.piped || g.isPipe
	}
	// A pipe that nobody reads must not hold up a warning, or the end of the job.
	if g.isPipe {
		g.mu.Unlock()
	} else {
		defer g.mu.Unlock()
	}
	return g.file.Write(p)
}

// showProgress draws progress until the returned function is called.
func (t *terminal) showProgress(current func() supervisor.Progress) (stop func()) {
	wait, every, draw := firstDrawAfter, redrawEvery, t.drawBars
	if !t.live {
		wait, every, draw = plainLineEvery, plainLineEvery, func(p supervisor.Progress) { t.warn(progress.Line(p)) }
	}
	t.mu.Lock()
	t.midLine = false // a REPL's prompt has ended that line
	t.mu.Unlock()
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ; !t.quiet; wait = every {
			select {
			case <-done:
				return
			case <-time.After(wait):
				draw(current())
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
		t.mu.Lock()
		defer t.mu.Unlock()
		t.erase()
	}
}

func (t *terminal) drawBars(p supervisor.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	piped := t.piped
	if t.piped = false; piped || t.midLine || len(p.Stages) == 0 || inBackground() {
		return
	}
	screen := progress.Screen{Color: os.Getenv("NO_COLOR") == "", Clean: func(name string) string { return oneLine(name, 100) }}
	if screen.Width, screen.Height, _ = term.GetSize(int(os.Stderr.Fd())); screen.Width == 0 || screen.Height == 0 {
		screen.Width, screen.Height = 80, 24
	}
	lines := screen.Bars(p)
	// With wrapping off, each line takes one row whatever its characters' widths.
	frame := "\r\x1b[?7l" + strings.Join(lines, "\x1b[K\r\n") + "\x1b[J\x1b[?7h\r" + strings.Repeat("\x1b[A", len(lines)-1)
	fmt.Fprint(os.Stderr, frame)
	t.drawn = true
}

// inBackground reports whether the terminal belongs to another command now.
func inBackground() bool {
	group, err := unix.IoctlGetInt(int(os.Stderr.Fd()), unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// sum returns the counts of all stages together.
func sum(p supervisor.Progress) (total jobs.Counts) {
	for _, stage := range p.Stages {
		total.Add(jobs.Counts{Total: stage.Sent, Done: stage.Done, Failed: stage.Failed, Reused: stage.Reused, ExtraAttempts: stage.Repeated})
	}
	return total
}
