package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const maxRSSUnit = 1

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Pipe returns the descriptors of a pipe's reading and writing ends, which no child inherits unasked.
func Pipe() (ends [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err = syscall.Pipe(ends[:]); err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends, os.NewSyscallError("pipe", err)
}

// ExitNotice returns -1: the system has no descriptor for a process's end.
func (g *Group) ExitNotice() int { return -1 }

// Glance returns at once on this system.
func Glance([]unix.PollFd) {}

// Executable is a path that starts this program.
func Executable() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return os.Args[0]
}

// MachineMemory is the size of the machine's memory in bytes.
func MachineMemory() (int64, error) {
	size, err := unix.SysctlUint64("hw.memsize")
	return int64(size), err
}

// Measure returns the usage of each of the given groups that has a process.
func Measure(wanted func(group int) bool) map[int]Usage {
	usages := map[int]Usage{}
	listing, _ := exec.Command("ps", "-axo", "pgid=,state=,rss=,time=").Output() // without it, no limit is enforced
	for line := range strings.Lines(string(listing)) {
		var group int
		var state string
		var kilobytes, minutes, seconds, hundredths int64
		if _, err := fmt.Sscanf(line, "%d %s %d %d:%d.%d", &group, &state, &kilobytes, &minutes, &seconds, &hundredths); err == nil && wanted(group) {
			usages[group] = usages[group].with(state[:1], kilobytes*1024, (minutes*60+seconds)*100+hundredths)
		}
	}
	return usages
}

// Without /proc, a process that left its group cannot be found.
func killMarked(string) int { return 0 }
