package main

import "github.com/tfengine/tfengine/bench/inputs"

// A workload is one piece of work and the programs that do it. Each has a file that adds it to workloads.
type workload struct {
	name string
	// size is a count of unit at scale 1. It sizes the inputs, and is {n} in a command.
	size int
	unit string
	// tenth is the size that is a tenth of the work, if that is not a tenth of size.
	tenth int
	// oneCPU says that the script runs on one cpu, and so never on a cluster.
	oneCPU bool
	// fixed says that -scale leaves the size alone.
	fixed bool
	// inputs are generated files; the one named text is {text} in a command. A name that
	// ends in a slash is a folder of {n} small files.
	inputs map[string]inputs.Generator
	// script is what follows `tfengine run`. It runs locally, or on that many workers.
	script  string
	workers int
	// variants are more arguments for the script. Each is timed too, against the fastest peer.
	variants []string
	// timesItself says that the script prints the time that counts.
	timesItself bool
	peers       []peer
	// agree compares what two programs wrote to {out}. It is nil where each checks its own results.
	agree func(want, got string) error
	// check judges an output that there is no other to compare with.
	check func(inputs, out string) error
}

// A peer is another engine's program for a workload.
type peer struct {
	// name starts with the engine, which -peers selects: spark-sql.
	name string
	// command is split at spaces. {bench} is this folder, and python is that of -python.
	command string
	// warm says that the program repeats its job and prints the time of each, without its start-up.
	warm bool
	// timesItself says that the program does its job once, and prints the time that counts.
	timesItself bool
	// divisor shrinks {n} for a slow peer, which is then compared by rate.
	divisor int
}

var workloads []workload

func add(w workload) { workloads = append(workloads, w) }
