package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/tfengine/tfengine/engine/supervisor"
)

const (
	redrawEvery    = 500 * time.Millisecond
	plainLineEvery = 10 * time.Second
)

// terminal owns stderr: it keeps the progress line out of the way of everything else.
type terminal struct {
	quiet, live bool
	began       time.Time

	mu      sync.Mutex
	drawn   bool
	midLine bool // the script has printed part of a line
}

func newTerminal(quiet bool) *terminal {
	return &terminal{quiet: quiet, live: !quiet && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", began: time.Now()}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// erase takes the progress line away. The caller holds mu.
func (t *terminal) erase() {
	if t.drawn {
		t.drawn = false
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func (t *terminal) warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.erase()
	fmt.Fprintln(os.Stderr, "tfengine:", printable(message))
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

// guard returns what the script writes to in place of file.
func (t *terminal) guard(file *os.File) io.Writer {
	if !t.live || !isTerminal(file) {
		return file
	}
	return guarded{t, file}
}

type guarded struct {
	*terminal
	file *os.File
}

func (g guarded) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.erase(); len(p) > 0 {
		g.midLine = p[len(p)-1] != '\n'
	}
	return g.file.Write(p)
}

// showProgress draws progress until the returned function is called.
func (t *terminal) showProgress(current func() supervisor.Progress) (stop func()) {
	every := plainLineEvery
	if t.live {
		every = redrawEvery
	}
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for !t.quiet {
			select {
			case <-done:
				return
			case <-time.After(every):
				t.draw(current())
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

func (t *terminal) draw(progress supervisor.Progress) {
	total := sum(progress)
	line := fmt.Sprintf("%s: %s of %s tasks on %s", roughly(time.Since(t.began)),
		humanize.Comma(int64(total.Done+total.Failed)), humanize.Comma(int64(total.Sent)), english.Plural(progress.Workers, "worker", ""))
	for _, stage := range progress.Stages {
		if ended := stage.Done + stage.Failed; ended < stage.Sent && len(line) < 120 {
			line += fmt.Sprintf(", %s %d/%d", stage.Name, ended, stage.Sent)
		}
	}
	if !t.live {
		t.warn(line)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.midLine && total.Sent > 0 {
		// With wrapping off, a long line stays on one row whatever its characters' widths.
		fmt.Fprintf(os.Stderr, "\r\x1b[K\x1b[?7l%s\x1b[?7h", strings.ReplaceAll(printable(line), "\n", " "))
		t.drawn = true
	}
}

// totals are the counts of all stages together.
type totals supervisor.Stage

func sum(progress supervisor.Progress) (total totals) {
	for _, stage := range progress.Stages {
		total.Sent, total.Done, total.Failed = total.Sent+stage.Sent, total.Done+stage.Done, total.Failed+stage.Failed
		total.Reused, total.Repeated = total.Reused+stage.Reused, total.Repeated+stage.Repeated
	}
	return total
}

func (t totals) String() string {
	text := fmt.Sprintf("%d %s done", t.Done, english.PluralWord(t.Done, "task", ""))
	for _, count := range []struct {
		n    int
		what string
	}{{t.Reused, "of them reused"}, {t.Failed, "failed"}, {t.Sent - t.Done - t.Failed, "unfinished"}, {t.Repeated, english.PluralWord(t.Repeated, "extra attempt", "")}} {
		if count.n > 0 {
			text += fmt.Sprintf(", %d %s", count.n, count.what)
		}
	}
	return text
}

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}
