package worker

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/engine/executor"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
)

// executorProcess is a warm executor of one job.
type executorProcess struct {
	dir, work string
	group     *process.Group
	codec     *link.Codec[executor.Request, executor.Response]
	streams   pipes
	setup     *executor.Setup // until it has been sent
	said      firstWords
	wait      func() process.Exit
	requests  int32 // the descriptor
}

func (s *session) takeExecutor() (*executorProcess, error) {
	for e := borrow(s, &s.executors); e != nil; e = borrow(s, &s.executors) {
		if !e.isGone() {
			return e, nil
		}
		e.close()
	}
	dir, err := s.newPlace("function-", "work", "temp")
	if err != nil {
		return nil, err
	}
	w := s.worker
	e := &executorProcess{dir: dir, work: filepath.Join(dir, "work")}
	e.setup = &executor.Setup{
		Worker: w.config.Info.Name, Blobs: s.depot.Blobs.Dir(), Work: e.work, Temp: filepath.Join(dir, "temp"),
		Remote:       s.isRemote(),
		MemoryPerCPU: w.config.Info.Memory / int64(w.config.Info.CPUs),
	}
	if err = errors.Join(e.streams.input(nil), e.streams.output(&e.said), e.streams.output(&e.said), e.connect()); err == nil {
		args := w.config.Executor()
		e.group, err = w.keeper.Start(process.Command{
			Owner: s.hello.Job, Path: args[0], Args: args, Env: w.environment("PWD=" + e.work), Dir: e.work, Files: e.streams.child,
		})
	}
	if e.streams.closeChild(); err != nil {
		e.streams.close()
		return nil, fmt.Errorf("cannot start a Lua executor: %w", err)
	}
	e.wait = sync.OnceValue(e.group.Wait)
	return e, nil
}

// isGone reports whether the executor died while it was idle, which is no task's fault.
func (e *executorProcess) isGone() bool {
	hangUp := []unix.PollFd{{Fd: e.requests}}
	n, _ := unix.Poll(hangUp, 0)
	return n > 0
}

func (e *executorProcess) connect() error {
	childReads, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	raw, err := requests.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { e.requests = int32(fd) })
	}
	e.streams.child, e.streams.own = append(e.streams.child, childReads), append(e.streams.own, requests)
	if err != nil {
		return err
	}
	responses, childWrites, err := os.Pipe()
	if err != nil {
		return err
	}
	e.streams.child, e.streams.own = append(e.streams.child, childWrites), append(e.streams.own, responses)
	e.codec = link.NewCodec[executor.Request, executor.Response](bufio.NewReaderSize(responses, 64<<10), requests)
	return nil
}

func (e *executorProcess) send(request *executor.Request) error {
	request.Setup, e.setup = e.setup, nil
	return e.codec.Send(request)
}

// postMortem says why the executor stopped answering, without its Go stack.
func (e *executorProcess) postMortem() error {
	e.group.Signal(syscall.SIGKILL)
	exit := e.wait()
	_ = e.streams.finish() // it has no input to feed
	said := e.said.String()
	switch {
	case strings.Contains(said, "out of memory") || strings.Contains(said, "cannot allocate memory"):
		return &halt{wire.ReasonMemory, "it asked for more memory than the machine has"}
	case strings.Contains(said, "stack overflow") || strings.Contains(said, "stack exceeds"):
		return errors.New("stack overflow")
	case exit.Signal == syscall.SIGKILL:
		return errors.New("its process was killed, perhaps by the system for want of memory")
	case exit.Signal != 0:
		return fmt.Errorf("its process was ended by signal %d (%v)", exit.Signal, exit.Signal)
	}
	first, _, _ := strings.Cut(said, "\n")
	return fmt.Errorf("its process ended with exit code %d: %s", exit.Code, first)
}

func (e *executorProcess) close() {
	e.group.Close()
	go e.wait()
	e.streams.close()
	_ = files.RemoveAll(e.dir) // it goes with the job at the latest
}

// firstWords keeps the start of what a process says: a crash names its cause first.
type firstWords struct {
	mu   sync.Mutex
	kept []byte
}

func (w *firstWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept = append(w.kept, p[:min(len(p), 1024-len(w.kept))]...)
	return len(p), nil
}

func (w *firstWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.kept)
}
