package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfengine/tfengine/cluster"
)

// measureFaults prints what faults cost. Its tasks sleep, so its clusters run side by side.
func (h *harness) measureFaults(ctx context.Context, w io.Writer) error {
	os.Setenv(cluster.KeyVariable, cluster.NewKey().Text())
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

var listening = regexp.MustCompile(`listening on (\S+)`)

// onFourWorkers times a script on a new cluster whose last worker is slow, or is killed, if asked.
func (h *harness) onFourWorkers(ctx context.Context, slowness string, killAfter time.Duration, script string, args ...string) (time.Duration, string, error) {
	state, err := os.MkdirTemp(h.scratch, "faults-")
	if err != nil {
		return 0, "", err
	}
	var join []string
	var worker *exec.Cmd
	for i := 1; i <= 4; i++ {
		worker = exec.Command(h.tfengine, append([]string{"worker", "--cpus", "1", "--listen", "127.0.0.1:0", "--state", state}, join...)...)
		if i == 4 {
			worker.Env = append(os.Environ(), "SLOWNESS="+slowness)
		}
		addr, stop, err := startWorker(worker)
		if err != nil {
			return 0, "", err
		}
		defer stop()
		if join == nil {
			join = []string{"--join", addr}
		}
	}
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = worker.Process.Kill() }).Stop()
	}
	run := append([]string{"run", "--state", state, "--min-workers", "4", join[0], join[1], filepath.Join(h.source, "workloads", "faults", script)}, args...)
	began := time.Now()
	printed, err := output(command(ctx, h.tfengine, run...))
	return time.Since(began), printed, err
}

func startWorker(worker *exec.Cmd) (addr string, stop func(), err error) {
	said, err := worker.StderrPipe()
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() { _, _ = worker.Process.Kill(), worker.Wait() } // it may have been killed already
	line, _ := bufio.NewReader(said).ReadString('\n')
	if match := listening.FindStringSubmatch(line); match != nil {
		return match[1], stop, nil
	}
	stop()
	return "", nil, errors.New("a worker did not start: " + line)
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
