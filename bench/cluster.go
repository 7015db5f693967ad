package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// workers is a cluster on loopback. Each has one cpu and its own folder, so all data moves over QUIC.
type workers struct {
	processes []*exec.Cmd
	seed      string
}

var listening = regexp.MustCompile(`listening on (\S+)`)

// startWorkers adds lastEnv to the environment of the last one. The caller stops them, also after an error.
func (h *harness) startWorkers(folder string, count int, lastEnv ...string) (*workers, error) {
	w := &workers{}
	for i := 1; i <= count; i++ {
		worker := exec.Command(h.tfengine, "worker", "--cpus", "1", "--listen", "127.0.0.1:0", "--state", filepath.Join(folder, "worker"+strconv.Itoa(i)))
		if w.seed != "" {
			worker.Args = append(worker.Args, "--join", w.seed)
		}
		if i == count {
			worker.Env = append(os.Environ(), lastEnv...)
		}
		if err := w.start(worker); err != nil {
			return w, err
		}
	}
	return w, nil
}

func (w *workers) start(worker *exec.Cmd) error {
	said, err := worker.StderrPipe()
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return err
	}
	w.processes = append(w.processes, worker)
	line, _ := bufio.NewReader(said).ReadString('\n')
	match := listening.FindStringSubmatch(line)
	if match == nil {
		return errors.New("a worker did not start: " + line)
	}
	if w.seed == "" {
		w.seed = match[1]
	}
	return nil
}

// run returns the start of a command line that runs a script on the workers, or locally if there are none.
func (w *workers) run() []string {
	if w.seed == "" {
		return []string{"run"}
	}
	return []string{"run", "--join", w.seed, "--min-workers", strconv.Itoa(len(w.processes))}
}

func (w *workers) stop() {
	for _, worker := range w.processes {
		_, _ = worker.Process.Kill(), worker.Wait() // it may have been killed already
	}
}
