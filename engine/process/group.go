// Package process starts tasks' processes, each in a group of its own, and sees
// to it that none outlives its task or its worker.
package process

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// termGrace is how long a group has between TERM and KILL.
const termGrace = 2 * time.Second

// Command is a process to start.
type Command struct {
	Owner string // for Keeper.Sweep
	Path  string
	Args  []string
	Env   []string
	Dir   string
	Files []int // its descriptors, from 0
}

// Group is a process and its descendants.
type Group struct {
	ID     int
	keeper *Keeper
	mark   string

	mu     sync.Mutex
	closed bool
	forced atomic.Bool
}

// Start starts a command as a new group in the keeper's care.
func (k *Keeper) Start(command Command) (*Group, error) {
	if err := k.start(); err != nil {
		return nil, err
	}
	mark := k.markOf(command.Owner) + strconv.FormatUint(k.started.Add(1), 10) + "/"
	attributes := &syscall.ProcAttr{Dir: command.Dir, Env: append(command.Env, mark), Sys: groupAttributes()}
	for _, fd := range command.Files {
		attributes.Files = append(attributes.Files, uintptr(fd))
	}
	pid, err := syscall.ForkExec(command.Path, command.Args, attributes)
	// Another fork may briefly hold open a program that was just written.
	for tries := 0; errors.Is(err, syscall.ETXTBSY) && tries < 100; tries++ {
		time.Sleep(5 * time.Millisecond)
		pid, err = syscall.ForkExec(command.Path, command.Args, attributes)
	}
	if err != nil {
		return nil, err
	}
	k.tell(pid)
	return &Group{ID: pid, keeper: k, mark: mark}, nil
}

// Exit is how a group's first process ended.
type Exit struct {
	Code   int // 128 + Signal, as in a shell, if a signal ended it
	Signal syscall.Signal
	Peak   int64 // its largest resident size in bytes, or 0 if that is not known
}

// Wait waits for the first process. Others may live on until Close.
func (g *Group) Wait() Exit {
	exit, _ := g.reap(0)
	return exit
}

// Ended is like Wait, but returns at once.
func (g *Group) Ended() (Exit, bool) { return g.reap(syscall.WNOHANG) }

func (g *Group) reap(options int) (exit Exit, ended bool) {
	var status syscall.WaitStatus
	var usage, own syscall.Rusage
	for {
		if pid, err := syscall.Wait4(g.ID, &status, options, &usage); pid == 0 {
			return exit, false
		} else if !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	exit = Exit{Code: status.ExitStatus()}
	if status.Signaled() {
		exit = Exit{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	// A child starts out with its parent's peak.
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && usage.Maxrss > own.Maxrss {
		exit.Peak = usage.Maxrss * maxRSSUnit
	}
	return exit, true
}

// Signal sends a signal to the whole group.
func (g *Group) Signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		_ = syscall.Kill(-g.ID, signal) // the group may be empty already
	}
}

// Terminate asks the group to end, and makes it if it has not done so soon.
func (g *Group) Terminate() {
	g.forced.Store(true)
	g.Signal(syscall.SIGTERM)
	time.AfterFunc(termGrace, func() { g.Signal(syscall.SIGKILL) })
}

// Kill ends the group at once.
func (g *Group) Kill() {
	g.forced.Store(true)
	g.Signal(syscall.SIGKILL)
}

// Close kills whatever is left of the group. Looking for processes that have left it
// is slow, so that is done only if the group was made to end.
func (g *Group) Close() {
	g.Signal(syscall.SIGKILL)
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.closed = true
		g.keeper.tell(-g.ID)
		if g.forced.Load() {
			sweep(g.mark)
		}
	}
}

// Usage measures the group now.
func (g *Group) Usage() Usage { return Measure(func(id int) bool { return id == g.ID })[g.ID] }

// IsEmpty reports whether all of the group has ended, although nobody may have reaped it.
func (g *Group) IsEmpty() bool { return syscall.Kill(-g.ID, 0) != nil || g.Usage().Alive == 0 }

// Usage is what a group's processes use together.
type Usage struct {
	Alive, Running int   // processes; one that waits for a cpu or a disk is running
	Memory         int64 // bytes of their own that are resident
	CPU            int64 // grows while they compute
}

// with adds a process, whose state is a letter as ps shows it.
func (u Usage) with(state string, memory, cpu int64) Usage {
	if state != "Z" && state != "" {
		u.Alive++
	}
	if state == "R" || state == "D" {
		u.Running++
	}
	u.Memory, u.CPU = u.Memory+memory, u.CPU+cpu
	return u
}
