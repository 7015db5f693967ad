package process

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const maxRSSUnit = 1024

// The parent-death signal covers the moment before the keeper has been told.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Pipe returns the descriptors of a pipe's reading and writing ends, which no child inherits unasked.
func Pipe() (ends [2]int, err error) {
	err = syscall.Pipe2(ends[:], syscall.O_CLOEXEC)
	return ends, os.NewSyscallError("pipe", err)
}

// ExitNotice returns a descriptor that can be read once the first process has ended, or -1 if the system has none.
func (g *Group) ExitNotice() int {
	fd, err := unix.PidfdOpen(g.ID, 0)
	if err != nil {
		return -1
	}
	return fd
}

// Glance waits a few milliseconds at most for a descriptor to be ready. Go's scheduler is not
// told, so it wakes no other thread to take this one's place.
func Glance(polled []unix.PollFd) {
	patience := unix.NsecToTimespec(int64(3 * time.Millisecond))
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&polled[0])), uintptr(len(polled)), uintptr(unsafe.Pointer(&patience)), 0, 0, 0)
}

// Executable is a path that starts this program even after its file was replaced.
func Executable() string {
	if path, err := os.Executable(); err == nil {
		named, namedErr := os.Stat(path)
		if running, err := os.Stat("/proc/self/exe"); err != nil || namedErr == nil && os.SameFile(named, running) {
			return path
		}
	}
	return "/proc/self/exe"
}

// MachineMemory is the size of the machine's memory in bytes.
func MachineMemory() (int64, error) {
	var info syscall.Sysinfo_t
	err := syscall.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit), err
}

// Processes come and go while /proc is read, so whatever cannot be read is passed over.
func eachProcess(visit func(pid int, dir string)) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			visit(pid, "/proc/"+entry.Name())
		}
	}
}

// numbers returns the fields of a /proc file that follow the program's name, if it
// has one: the first as it is, and all as numbers.
func numbers(path string, atLeast int) (first string, values []int64) {
	content, _ := os.ReadFile(path)
	fields := bytes.Fields(content[bytes.LastIndexByte(content, ')')+1:])
	values = make([]int64, max(atLeast, len(fields)))
	for i, field := range fields {
		values[i], _ = strconv.ParseInt(string(field), 10, 64)
	}
	if len(fields) > 0 {
		first = string(fields[0])
	}
	return first, values
}

// Measure returns the usage of each of the given groups that has a process.
func Measure(wanted func(group int) bool) map[int]Usage {
	const userTime, systemTime, resident, fileBacked = 11, 12, 1, 2
	usages := map[int]Usage{}
	eachProcess(func(pid int, dir string) {
		group, err := syscall.Getpgid(pid)
		if err != nil || !wanted(group) {
			return
		}
		state, stat := numbers(dir+"/stat", systemTime+1)
		_, pages := numbers(dir+"/statm", fileBacked+1)
		usages[group] = usages[group].with(state, (pages[resident]-pages[fileBacked])*int64(os.Getpagesize()), stat[userTime]+stat[systemTime])
		// If the machine runs out first, the kernel should take a task and not the worker.
		_ = os.WriteFile(dir+"/oom_score_adj", []byte("900"), 0)
	})
	return usages
}

func killMarked(mark string) (killed int) {
	eachProcess(func(pid int, dir string) {
		environment, _ := os.ReadFile(dir + "/environ")
		if bytes.Contains(environment, []byte(mark)) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	})
	return killed
}
