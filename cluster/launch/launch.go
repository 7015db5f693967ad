// Package launch holds what the launchers share: a run starts its own workers on
// other machines, and they end with it.
//
// A launched worker gets its Orders, key included, on stdin and never in arguments.
// It keeps a leash, a stream to the run, and stops when that stays broken; so no
// worker outlives a run for long, however the run ended.
package launch

import (
	"context"
	"encoding/json"

	"github.com/tfengine/tfengine/cluster"
)

// WorkerCommand is the argument that makes the binary a launched worker.
const WorkerCommand = "internal-worker"

// Orders describe a launched worker.
type Orders struct {
	Key    string
	Master string // the run's address
	Listen string
	Name   string
	// State defaults to a folder on the machine's own disk.
	State string
	// Disposable workers remove their state when they end: nobody would come back for it.
	Disposable bool
	// Tethered workers stop when their stdin ends.
	Tethered bool
	// Slurm workers take their name and size from their allocation.
	Slurm bool
	// Zero sizes mean the machine's.
	CPUs, GPUs int
	Memory     string
	Tags       []string
}

// Line returns the orders as a worker reads them.
func (o Orders) Line() string {
	line, _ := json.Marshal(o) // strings and numbers always encode
	return string(line) + "\n"
}

// Run is what a launcher knows of the run that it works for.
type Run struct {
	Orders Orders
	Binary Binary
	Fleet  *Fleet
	// Least is the number of workers that the run waits for.
	Least int
	Load  func() Load
	Warn  func(string)
}

// Load says how much work a run has.
type Load struct {
	QueuedCPUs int  // asked for by tasks that lack only a worker
	Idle       bool // no task is unfinished
}

// Launcher starts workers in one way.
type Launcher interface {
	// Hosts returns names or addresses of the machines, so that the run can listen where they reach it.
	Hosts(ctx context.Context) ([]string, error)
	// Size is the number of workers to wait for by default, and the most that there can be.
	Size() (usual, most int)
	// Keep runs workers until ctx ends or the run cannot go on. When it returns, they have been stopped.
	Keep(ctx context.Context, run Run) error
}

// leashLane is free at a run's node, which takes no orders.
const leashLane = cluster.Control
