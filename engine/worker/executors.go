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
	setup     *executor.Setup // until it has been sent
	wait      func() process.Exit

	said, requests, responses *os.File
}

// takeExecutor passes over one that is already larger than the memory reserved: it would be measured before it could shrink.
func (s *session) takeExecutor(reserved int64) (*executorProcess, error) {
	for e := borrow(s, &s.executors); e != nil; e = borrow(s, &s.executors) {
		if !e.isGone() && (reserved == 0 || e.group.Usage().Memory <= reserved) {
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
		Specialise:   s.hello.Specialise,
		Remote:       s.isRemote(),
		MemoryPerCPU: w.config.Info.Memory / int64(w.config.Info.CPUs),
	}
	if err := e.start(w, s.hello.Job); err != nil {
		e.closeFiles()
		return nil, fmt.Errorf("cannot start a Lua executor: %w", err)
	}
	e.wait = sync.OnceValue(e.group.Wait)
	return e, nil
}

// isGone reports whether the executor died while it was idle, which is no task's fault.
func (e *executorProcess) isGone() (gone bool) {
	if raw, err := e.requests.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // it fails only once the file is closed
			hangUps, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd)}}, 0)
			gone = hangUps > 0
		})
	}
	return gone
}

func (e *executorProcess) start(w *Worker, job string) error {
	stdin, stdinErr := devNull()
	said, saidErr := os.Create(filepath.Join(e.dir, "said"))
	childReads, requests, requestsErr := os.Pipe()
	responses, childWrites, responsesErr := os.Pipe()
	defer childReads.Close()
	defer childWrites.Close()
	e.said, e.requests, e.responses = said, requests, responses
	if err := errors.Join(stdinErr, saidErr, requestsErr, responsesErr); err != nil {
		return err
	}
	e.codec = link.NewCodec[executor.Request, executor.Response](bufio.NewReaderSize(responses, 64<<10), requests)
	args := w.config.Executor()
	command := process.Command{Owner: job, Path: args[0], Args: args, Env: w.environment("PWD=" + e.work), Dir: e.work}
	for _, file := range []*os.File{stdin, said, said, childReads, childWrites} {
		command.Files = append(command.Files, int(file.Fd()))
	}
	var err error
	e.group, err = w.keeper.Start(command)
	return err
}

func (e *executorProcess) closeFiles() {
	e.said.Close()
	e.requests.Close()
	e.responses.Close()
}

func (e *executorProcess) send(request *executor.Request) error {
	request.Setup, e.setup = e.setup, nil
	return e.codec.Send(request)
}

// postMortem says why the executor stopped answering, without its Go stack.
func (e *executorProcess) postMortem() error {
	e.group.Signal(syscall.SIGKILL)
	exit := e.wait()
	said := e.firstWords()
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
	e.closeFiles()
	_ = files.RemoveAll(e.dir) // it goes with the job at the latest
}

// firstWords returns the start of what the executor said: a crash names its cause first.
func (e *executorProcess) firstWords() string {
	start := make([]byte, 1024)
	n, _ := e.said.ReadAt(start, 0) // it is usually shorter
	return string(start[:n])
}
