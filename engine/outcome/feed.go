package outcome

import (
	"fmt"
	"io"
	"sync"

	"github.com/tfengine/tfengine/engine/wire"
)

const (
	// Between two sends a stream keeps only this much, its end. Stdout is often data.
	stdoutKept = 8 << 10
	stderrKept = 32 << 10
	// Once a task has sent talkative bytes, only every sparingly-th chance to send is taken.
	talkative = 1 << 20
	sparingly = 60
)

// Feed gathers what a task prints, for its log. It is safe for concurrent use.
type Feed struct {
	mu             sync.Mutex
	stdout, stderr unsent
	sent, chances  int
}

type unsent struct {
	text    []byte
	skipped int
}

type tee struct {
	feed   *Feed
	stream *unsent
	kept   int
	to     io.Writer
}

// Stdout returns a writer that feeds the log and writes on to another.
func (f *Feed) Stdout(to io.Writer) io.Writer { return &tee{f, &f.stdout, stdoutKept, to} }

// Stderr is like Stdout.
func (f *Feed) Stderr(to io.Writer) io.Writer { return &tee{f, &f.stderr, stderrKept, to} }

func (t *tee) Write(p []byte) (int, error) {
	t.feed.mu.Lock()
	s, fresh := t.stream, p
	if len(p) > t.kept {
		fresh = p[len(p)-t.kept:]
		s.text, s.skipped = s.text[:0], s.skipped+len(s.text)+len(p)-t.kept
	}
	// Trimming only at twice the size keeps small writes cheap.
	if s.text = append(s.text, fresh...); len(s.text) > 2*t.kept {
		s.trim(t.kept)
	}
	t.feed.mu.Unlock()
	return t.to.Write(p)
}

func (s *unsent) trim(kept int) {
	if extra := len(s.text) - kept; extra > 0 {
		s.text, s.skipped = s.text[:copy(s.text, s.text[extra:])], s.skipped+extra
	}
}

func (s *unsent) take(kept int) string {
	s.trim(kept)
	text := string(s.text)
	if s.skipped > 0 {
		text = fmt.Sprintf("[%d bytes are left out]\n%s", s.skipped, text)
	}
	s.text, s.skipped = s.text[:0], 0
	return text
}

// Send calls deliver if there is something new. Deliveries never overlap, so they stay in order.
func (f *Feed) Send(attempt wire.AttemptID, last bool, deliver func(wire.Printed)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.chances++; len(f.stdout.text)+len(f.stderr.text) == 0 || !last && f.sent > talkative && f.chances%sparingly != 0 {
		return
	}
	printed := wire.Printed{Attempt: attempt, Stdout: f.stdout.take(stdoutKept), Stderr: f.stderr.take(stderrKept)}
	f.sent += len(printed.Stdout) + len(printed.Stderr)
	deliver(printed)
}
