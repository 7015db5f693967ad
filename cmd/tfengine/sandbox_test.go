package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

// hangAfter only keeps a broken build from hanging the tests; nothing is expected to come near it.
const hangAfter = 5 * time.Minute

// sandbox is a directory in which a test runs the real binary.
type sandbox struct {
	t interface {
		Helper()
		Fatalf(format string, args ...any)
		Logf(format string, args ...any)
		Cleanup(func())
	}
	dir string
	env []string // added to the tests' own
}

func newSandbox(t *testing.T) *sandbox { return &sandbox{t: t, dir: t.TempDir()} }

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

func (s *sandbox) write(name, content string) {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.check(os.WriteFile(s.path(name), []byte(content), 0o777))
}

func (s *sandbox) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(content)
}

func (s *sandbox) exists(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

// eventually waits for a condition.
func (s *sandbox) eventually(what string, holds func() bool) {
	s.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > hangAfter {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// output is a stream that a test may read while the process writes.
type output struct {
	mu      sync.Mutex
	content bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.content.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.content.String()
}

// proc is a process that the test started. It is killed when the test ends.
type proc struct {
	box            *sandbox
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
	name, addr     string // of a worker
}

// start starts tfengine.
func (s *sandbox) start(args ...string) *proc {
	s.t.Helper()
	return s.startCommand(append([]string{binary}, args...)...)
}

// startCommand starts any command, such as tfengine behind `ip netns exec`.
func (s *sandbox) startCommand(words ...string) *proc {
	s.t.Helper()
	p := &proc{box: s, cmd: exec.Command(words[0], words[1:]...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.dir, append(os.Environ(), s.env...), &p.stdout, &p.stderr
	p.cmd.WaitDelay = time.Second
	s.check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // wait reads the status
		close(p.ended)
	}()
	s.t.Cleanup(p.kill)
	return p
}

func (p *proc) signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) } // it may have ended

// kill is kill -9, and returns when the process is gone.
func (p *proc) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

func (p *proc) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *proc) String() string {
	return fmt.Sprintf("%q\nstdout:\n%.4000s\nstderr:\n%.8000s", p.cmd.Args, &p.stdout, &p.stderr)
}

// wait returns the exit status.
func (p *proc) wait() int {
	p.box.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(hangAfter):
		p.signal(syscall.SIGQUIT)
		time.Sleep(time.Second)
		p.box.t.Fatalf("it hangs: %s", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// expect waits for an exit status, and for stderr to match each pattern. It returns stdout.
func (p *proc) expect(status int, patterns ...string) string {
	p.box.t.Helper()
	if got := p.wait(); got != status {
		p.box.t.Fatalf("exit status %d, want %d: %s", got, status, p)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(p.stderr.String()) {
			p.box.t.Fatalf("stderr does not match %q: %s", pattern, p)
		}
	}
	if goStack.MatchString(p.stderr.String()) {
		p.box.t.Fatalf("it shows a Go stack: %s", p)
	}
	return p.stdout.String()
}

var goStack = regexp.MustCompile(`goroutine \d+|\.go:\d+`)

// await waits until stdout or stderr matches pattern, and returns the submatches.
func (p *proc) await(pattern string) (match []string) {
	p.box.t.Helper()
	re := regexp.MustCompile(pattern)
	p.box.eventually(pattern, func() bool {
		ended := p.hasEnded()
		if match = re.FindStringSubmatch(p.stdout.String() + "\n" + p.stderr.String()); match == nil && ended {
			p.box.t.Fatalf("it ended without saying %q: %s", pattern, p)
		}
		return match != nil
	})
	return match
}

// ok runs tfengine to a successful end and returns its stdout.
func (s *sandbox) ok(args ...string) string {
	s.t.Helper()
	return s.start(args...).expect(0)
}

// startWorker starts a one-cpu worker on loopback, with its state in state-NAME. Flags override those.
func (s *sandbox) startWorker(name string, flags ...string) *proc {
	s.t.Helper()
	return s.startWorkerBehind(nil, name, flags...)
}

// startWorkerBehind is startWorker with a prefix, such as unshare, before the command.
func (s *sandbox) startWorkerBehind(prefix []string, name string, flags ...string) *proc {
	s.t.Helper()
	own := []string{binary, "worker", "--name", name, "--listen", "127.0.0.1:0", "--cpus", "1", "--state", s.path("state-" + name)}
	p := s.startCommand(slices.Concat(prefix, own, flags)...)
	p.name, p.addr = name, p.await(`is listening on (\S+)`)[1]
	return p
}

// startWorkers starts w1 to wN, which all join w1.
func (s *sandbox) startWorkers(n int, flags ...string) []*proc {
	s.t.Helper()
	workers := []*proc{s.startWorker("w1", flags...)}
	for i := 2; i <= n; i++ {
		workers = append(workers, s.startWorker(fmt.Sprint("w", i), append([]string{"--join", workers[0].addr}, flags...)...))
	}
	return workers
}

// on returns the start of a command line that runs or resumes on all of the workers.
func on(command string, workers []*proc) []string {
	return []string{command, "--join", workers[0].addr, "--min-workers", fmt.Sprint(len(workers))}
}
