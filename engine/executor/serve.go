package executor

import (
	"bufio"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

const (
	lease       = 5 * time.Millisecond
	statusEvery = 250 * time.Millisecond
	// idleAfter is when an executor with nothing to do gives its memory back.
	idleAfter = time.Second
	// ballast makes the collector wait for this much garbage, however little is live.
	ballast = 16 << 20
)

// Runner runs the function of an attempt, and returns its encoded value or its failure.
type Runner func(*Attempt) ([]byte, *wire.Failure)

type server struct {
	codec  *link.Codec[Response, Request]
	setup  *Setup
	blobs  *blob.Store
	forget func()
	budget int64
	cpus   int

	// The lease timer sends too.
	mu      sync.Mutex
	pending []wire.Assignment
	results []wire.Result
	printed []wire.Printed
	written []blob.Receipt
	running *Attempt
	alone   bool
	timer   *time.Timer
}

// Serve runs batches until the worker closes the pipe. forget drops what run keeps from one task for the next.
func Serve(run Runner, forget func()) error {
	syscall.CloseOnExec(RequestFD)
	syscall.CloseOnExec(ResponseFD)
	requests := bufio.NewReaderSize(os.NewFile(RequestFD, "requests"), 64<<10)
	s := &server{forget: forget, codec: link.NewCodec[Response, Request](requests, os.NewFile(ResponseFD, "responses"))}
	s.timer = time.AfterFunc(time.Hour, s.tick)
	idle := time.AfterFunc(idleAfter, debug.FreeOSMemory)
	defer runtime.KeepAlive(make([]byte, ballast))
	for {
		request, err := s.codec.Receive()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		idle.Stop()
		if request.Setup != nil {
			s.setup, s.blobs = request.Setup, blob.At(request.Setup.Blobs)
			s.blobs.Written = s.noteWritten
		}
		s.runBatch(request, run)
		idle.Reset(idleAfter)
	}
}

func (s *server) runBatch(request *Request, run Runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending, s.alone = request.Batch, false
	s.timer.Reset(lease)
	for len(s.pending) > 0 {
		attempt := &Attempt{Assignment: s.pending[0], server: s, env: request.Env}
		s.pending, s.running = s.pending[1:], attempt
		s.mu.Unlock()
		s.fit(attempt)
		result := attempt.run(run)
		s.mu.Lock()
		attempt.feed.Send(attempt.Attempt, true, s.notePrinted)
		s.results, s.running = append(s.results, result), nil
	}
	s.timer.Stop()
	s.send(Response{})
}

// fit sizes the Go runtime to a task's share of the worker.
func (s *server) fit(a *Attempt) {
	if budget := a.Memory(); budget != s.budget {
		s.budget = budget
		debug.SetMemoryLimit(budget - budget/8 + ballast)
	}
	if a.Task.Needs.Memory > 0 {
		s.forget() // what earlier tasks left must not count against this one
		debug.FreeOSMemory()
	}
	if a.CPUs != s.cpus {
		s.cpus = a.CPUs
		runtime.GOMAXPROCS(min(a.CPUs+1, max(runtime.NumCPU(), 2)))
	}
}

func (s *server) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return
	}
	s.running.feed.Send(s.running.Attempt, false, s.notePrinted)
	if s.running.Task.Policy.Status {
		status := s.running.Status()
		s.sendAlone(Response{Status: &status})
	} else if !s.alone || len(s.printed) > 0 {
		s.sendAlone(Response{})
	}
	s.timer.Reset(statusEvery)
}

func (s *server) notePrinted(printed wire.Printed) { s.printed = append(s.printed, printed) }

func (s *server) noteWritten(receipt blob.Receipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, receipt)
}

// sendAlone ends the lease. The caller holds mu.
func (s *server) sendAlone(response Response) {
	s.pending, s.alone, response.Alone = nil, true, true
	s.send(response)
}

func (s *server) send(response Response) {
	response.Results, response.Printed, s.printed = s.results, s.printed, nil
	response.Written, s.written = s.written, nil
	if s.codec.Send(&response) != nil {
		os.Exit(1) // the worker has gone
	}
	clear(s.results)
	s.results = s.results[:0]
}

func (s *server) ask(question Question) (*Answer, error) {
	s.mu.Lock()
	s.sendAlone(Response{Question: &question})
	s.mu.Unlock()
	request, err := s.codec.Receive()
	if err != nil || request.Answer == nil {
		os.Exit(1) // the worker has gone
	}
	if request.Answer.Error != "" {
		return nil, errors.New(request.Answer.Error)
	}
	return request.Answer, nil
}
