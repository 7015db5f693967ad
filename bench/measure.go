package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	engineName    = "tfengine"
	clusterName   = "tfengine on two workers"
	variantPrefix = "tfengine with "
	// bench runs itself with this first argument to time a peer inside its isolation, whose set-up must not count.
	stopwatchCommand = "--stopwatch"
	// Times are printed as lines that start with one of these.
	processLabel, jobLabel = "process_s ", "job_s "
)

// measureEngine takes the median of whole processes. Sampling memory costs time, so it has a run of its own.
func (t *trial) measureEngine(ctx context.Context, workers int) (result, error) {
	r := result{count: t.count, warm: t.timesItself}
	var times []float64
	for repeat := range 1 + t.repeats {
		err := t.runEngine(ctx, workers, func(cmd *exec.Cmd) error {
			if repeat == 0 {
				seen, err := observe(cmd)
				if workers == 0 {
					r.memory = seen.memory
				}
				return err
			}
			start := time.Now()
			printed, err := output(cmd)
			if t.timesItself {
				times = append(times, parseTimes(printed, jobLabel)...)
			} else {
				times = append(times, time.Since(start).Seconds())
			}
			return err
		})
		if err != nil {
			return r, err
		}
	}
	slices.Sort(times)
	r.seconds = times[len(times)/2]
	return r, nil
}

// runEngine has run execute the script once, with a fresh state and fresh workers.
func (t *trial) runEngine(ctx context.Context, workers int, run func(*exec.Cmd) error) error {
	return t.attempt(engineName, t.script, t.count, func(folder string, args []string) error {
		cluster, err := t.startWorkers(folder, workers)
		defer cluster.stop()
		if err != nil {
			return err
		}
		cmd := command(ctx, t.tfengine, append(cluster.run(), args...)...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "TFENGINE_STATE="+filepath.Join(folder, "state"))
		return run(cmd)
	})
}

// measurePeer takes the best time: of the jobs of one process if the peer is warm, else of whole processes.
func (t *trial) measurePeer(ctx context.Context, p peer) (result, error) {
	processes, jobs, label := t.repeats, 1, processLabel
	if p.warm {
		processes, jobs, label = 1, 1+t.repeats, jobLabel
	} else if p.timesItself {
		label = jobLabel
	}
	r := result{count: max(1, t.count/max(1, p.divisor)), warm: label == jobLabel}
	var times []float64
	for range processes {
		err := t.attempt(p.name, p.command, r.count, func(folder string, args []string) error {
			printed, err := t.runIsolated(ctx, folder, jobs, args)
			times = append(times, parseTimes(printed, label)...)
			return err
		})
		if err != nil {
			return r, err
		}
	}
	if len(times) != processes*jobs {
		return r, fmt.Errorf("it printed %d times, not %d", len(times), processes*jobs)
	}
	r.seconds = slices.Min(times)
	return r, nil
}

func (h *harness) runIsolated(ctx context.Context, folder string, jobs int, args []string) (string, error) {
	environment := append(os.Environ(), "REPEAT="+strconv.Itoa(jobs))
	if args[0] == "python" {
		bin := filepath.Join(h.python, "bin")
		args[0] = filepath.Join(bin, "python")
		environment = append(environment, "PATH="+os.Getenv("PATH")+":"+bin) // it has a Java for Spark
	}
	args = append([]string{filepath.Join(h.source, "peers", "isolated.sh"), h.self, stopwatchCommand}, args...)
	if os.Geteuid() != 0 {
		args = append([]string{"unshare", "--map-root-user"}, args...)
	}
	cmd := command(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = folder, environment
	return output(cmd)
}

func stopwatch(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	err := cmd.Run()
	fmt.Printf("\n%s%f\n", processLabel, time.Since(start).Seconds())
	return err
}

func parseTimes(printed, label string) []float64 {
	var times []float64
	for line := range strings.Lines(printed) {
		if digits, found := strings.CutPrefix(line, label); found {
			if seconds, err := strconv.ParseFloat(strings.TrimSpace(digits), 64); err == nil {
				times = append(times, seconds)
			}
		}
	}
	return times
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // lets it clean up
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// output runs cmd and returns its stdout. An error holds its stderr.
func output(cmd *exec.Cmd) (string, error) {
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w\n%s", err, exit.Stderr)
	}
	return string(printed), err
}
