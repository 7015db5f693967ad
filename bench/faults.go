package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// measureFaults prints what faults cost. Its tasks sleep, so its clusters run side by side.
func (h *harness) measureFaults(ctx context.Context, w io.Writer) error {
	count := strconv.Itoa(int(480 * h.scale))
	var sound, killed, slow, frozen time.Duration
	naps := func(took *time.Duration, slowness string, killAfter time.Duration) func() error {
		return func() (err error) {
			*took, _, err = h.onFourWorkers(ctx, slowness, killAfter, "naps.lua", "--count", count)
			return err
		}
	}
	var runs errgroup.Group
	runs.Go(naps(&sound, "1", 0))
	runs.Go(naps(&killed, "1", time.Duration(30*h.scale*float64(time.Second))))
	runs.Go(naps(&slow, "10", 0))
	runs.Go(func() error {
		_, printed, err := h.onFourWorkers(ctx, "1", 0, "frozen.lua")
		if err == nil {
			frozen, err = time.ParseDuration(strings.TrimSpace(printed) + "s")
		}
		return err
	})
	if err := runs.Wait(); err != nil {
		return err
	}
	resumed, err := h.resumeFinished(ctx)
	fmt.Fprintf(w, "| Case | Seconds | Of the fault-free time |\n|---|--:|--:|\n| No fault | %.1f | |\n", sound.Seconds())
	fmt.Fprintf(w, "| One of four workers killed halfway | %.1f | %.3fx |\n", killed.Seconds(), float64(killed)/float64(sound))
	fmt.Fprintf(w, "| One of four workers ten times slower | %.1f | %.3fx |\n", slow.Seconds(), float64(slow)/float64(sound))
	fmt.Fprintf(w, "| From SIGSTOP until the task has run elsewhere | %.1f | |\n", frozen.Seconds())
	fmt.Fprintf(w, "| Resuming 100,000 finished tasks | %.2f | |\n", resumed.Seconds())
	return err
}

// onFourWorkers times a script on a new cluster whose last worker is slow, or is killed, if asked.
func (h *harness) onFourWorkers(ctx context.Context, slowness string, killAfter time.Duration, script string, args ...string) (time.Duration, string, error) {
	state, err := os.MkdirTemp(h.scratch, "faults-")
	if err != nil {
		return 0, "", err
	}
	cluster, err := h.startWorkers(state, 4, "SLOWNESS="+slowness)
	defer cluster.stop()
	if err != nil {
		return 0, "", err
	}
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = cluster.processes[3].Process.Kill() }).Stop()
	}
	run := append(cluster.run(), "--state", state, filepath.Join(h.source, "workloads", "faults", script))
	began := time.Now()
	printed, err := output(command(ctx, h.tfengine, append(run, args...)...))
	return time.Since(began), printed, err
}

func (h *harness) resumeFinished(ctx context.Context) (time.Duration, error) {
	state := filepath.Join(h.scratch, "resumed")
	if _, err := output(command(ctx, h.tfengine, "run", "--state", state, filepath.Join(h.source, "workloads", "tasks.lua"), "--count", "100000")); err != nil {
		return 0, err
	}
	began := time.Now()
	summary, err := command(ctx, h.tfengine, "resume", "--state", state).CombinedOutput()
	if err == nil && !strings.Contains(string(summary), "100000 of them reused") {
		err = fmt.Errorf("not every task was reused: %s", summary)
	}
	return time.Since(began), err
}
