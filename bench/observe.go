package main

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// The kernel's flag for a child that has not called exec yet, and so reports its parent's memory.
const forkedWithoutExec = 0x40

// peaks are the highest samples of a run, in bytes.
type peaks struct {
	seconds      float64
	memory, disk int
}

// observe runs cmd, and samples its process tree's resident memory and the files in its directory.
func observe(cmd *exec.Cmd) (seen peaks, err error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return seen, err
	}
	ended := make(chan error)
	go func() {
		err := cmd.Wait()
		seen.seconds = time.Since(began).Seconds()
		ended <- err
	}()
	for {
		sampled := time.Now()
		seen.memory, seen.disk = max(seen.memory, treeMemory(cmd.Process.Pid)), max(seen.disk, folderSize(cmd.Dir))
		select {
		case <-time.After(5 * time.Since(sampled)): // so that sampling takes a sixth of one core
		case err := <-ended:
			if err != nil {
				return seen, fmt.Errorf("%w\n%s", err, &stderr)
			}
			return seen, nil
		}
	}
}

func folderSize(root string) (size int) {
	// Files come and go meanwhile.
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += int(info.Size())
		}
		return nil
	})
	return size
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
