package main

import (
	"bytes"
	"fmt"
	"math"

	"github.com/tfengine/tfengine/bench/inputs"
)

// These time a user's function in Lua beside the same function in CPython, on one cpu each.
func init() {
	for _, w := range []workload{
		{name: "levenshtein", size: 50, tenth: 16, unit: "sequences", inputs: sole(inputs.Sequences), agree: sameCells},
		{name: "kmeans", size: 200_000, unit: "points", inputs: sole(inputs.Points), agree: sameLines},
		{name: "pi", size: 20_000_000, unit: "samples", check: isPi},
		{name: "logs", size: 2_000_000, unit: "lines", inputs: sole(inputs.AccessLog), agree: sameLines},
		{name: "rows", size: 2_000_000, unit: "rows", inputs: sole(inputs.Sales), agree: sameLines},
		{name: "compute", size: 2_000_000, unit: "edges", inputs: sole(inputs.Edges), agree: sameShares},
	} {
		input := "{input}"
		if w.inputs == nil {
			input = "{n}"
		}
		w.script = fmt.Sprintf("--cpus 1 {bench}/workloads/functions/%s.lua --input %s --output {out}", w.name, input)
		w.peers = []peer{{name: "cpython", command: fmt.Sprintf("python {bench}/peers/functions.py %s %s {out}", w.name, input), warm: true}}
		w.name, w.oneCPU = "lua-"+w.name, true
		add(w)
	}
}

func sole(input inputs.Generator) map[string]inputs.Generator {
	return map[string]inputs.Generator{"input": input}
}

func isPi(_, out string) error {
	var text bytes.Buffer
	if err := copyOutput(&text, out); err != nil {
		return err
	}
	var samples, estimate float64
	if _, err := fmt.Fscan(&text, &samples, &estimate); err != nil || math.Abs(estimate-math.Pi) < 10/math.Sqrt(samples) {
		return err
	}
	return fmt.Errorf("%g samples gave %g", samples, estimate)
}
