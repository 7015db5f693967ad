package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/tfengine/tfengine/bench/inputs"
)

// openFiles is the usual default limit, which no size may need raised.
const openFiles = 1024

// growths are run at size and at a tenth of the work. Each script checks its own result, or has a check.
var growths = []workload{
	{name: "outstanding", size: 1_000_000, unit: "tasks", script: "{bench}/workloads/outstanding.lua --count {n}"},
	{name: "shuffle", size: 2000, tenth: 632, unit: "producers and consumers", script: "{bench}/workloads/shuffle.lua --width {n}"},
	{
		name: "bigsort", size: 10_000_000_000, unit: "bytes", inputs: map[string]inputs.Generator{"lines": inputs.SortLines},
		script: "--memory 1GB sort.lua --input {lines} --output {out}", check: sortedFrom("lines"),
	},
	{
		name: "smallfiles", size: 100_000, unit: "files", inputs: map[string]inputs.Generator{"logs/": inputs.SortLines},
		script: "{bench}/workloads/smallfiles.lua --input {logs/}/*",
	},
	{name: "actors", size: 200_000, unit: "actors", script: "{bench}/workloads/actors.lua --count {n}"},
	{name: "iterate", size: 1000, unit: "steps", script: "{bench}/workloads/iterate.lua --steps {n}"},
	{name: "workers", size: 200_000, unit: "tasks on 32 workers", script: "{bench}/workloads/tasks.lua --count {n}", workers: 32},
}

// measureGrowth prints how time, memory and disk grow with the work.
func (h *harness) measureGrowth(ctx context.Context, out io.Writer, chosen []workload) error {
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: openFiles}); err != nil {
		return err
	}
	fmt.Fprintln(out, "| Case | Size | Seconds | Peak memory | Peak disk |\n|---|--:|--:|--:|--:|")
	for _, w := range chosen {
		if w.tenth == 0 {
			w.tenth = w.size / 10
		}
		for _, w.size = range []int{w.tenth, w.size} {
			count, seen, err := h.observeOnce(ctx, w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			fmt.Fprintf(out, "| %s | %s | %.2f | %s | %s |\n", w.name, amount(float64(count), w.unit),
				seen.seconds, humanize.Bytes(uint64(seen.memory)), humanize.Bytes(uint64(seen.disk)))
		}
	}
	return nil
}

func (h *harness) observeOnce(ctx context.Context, w workload) (count int, seen peaks, err error) {
	t, err := h.newTrial(w)
	defer func() { _ = os.RemoveAll(t.folder) }()
	if err != nil {
		return 0, seen, err
	}
	err = t.runEngine(ctx, w.workers, func(cmd *exec.Cmd) (err error) {
		seen, err = observe(cmd)
		return err
	})
	return t.count, seen, err
}
