package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// The kernel's flag for a child that has not called exec yet, and so reports its parent's memory.
const forkedWithoutExec = 0x40

// peakMemory runs cmd and returns the highest sample of its process tree's resident bytes.
func peakMemory(cmd *exec.Cmd) (int, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for peak := 0; ; {
		peak = max(peak, treeMemory(cmd.Process.Pid))
		select {
		case <-time.After(2 * time.Millisecond):
		case err := <-ended:
			if err != nil {
				return 0, fmt.Errorf("%w\n%s", err, &stderr)
			}
			return peak, nil
		}
	}
}

// treeMemory is 0 on a system without /proc.
func treeMemory(root int) int {
	processes, _ := procfs.AllProcs()
	resident, children := map[int]int{}, map[int][]int{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // it may have ended
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
			if stat.Flags&forkedWithoutExec == 0 {
				resident[stat.PID] = stat.ResidentMemory()
			}
		}
	}
	total := 0
	for pending := []int{root}; len(pending) > 0; pending = append(pending[1:], children[pending[0]]...) {
		total += resident[pending[0]]
	}
	return total
}
