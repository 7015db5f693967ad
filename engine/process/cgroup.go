package process

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// UsableCPUs is the number of cpus that this process can keep busy. Go's own count
// heeds a cgroup too, but is never below two.
func UsableCPUs() int { return min(goCPUs, ownLimits().cpus) }

var goCPUs = runtime.GOMAXPROCS(0) // before a worker raises it

// UsableMemory is the machine's memory in bytes, or its cgroup's limit if that is less.
func UsableMemory() (int64, error) {
	machine, err := MachineMemory()
	return min(machine, ownLimits().memory), err
}

type limits struct {
	cpus   int
	memory int64
}

var ownLimits = sync.OnceValue(func() limits { return cgroupLimits(os.DirFS("/")) })

// cgroupLimits returns the tightest limits on this process's cgroups and their parents,
// of version 1 or 2. A container sees only some of those folders, and other systems none.
func cgroupLimits(root fs.FS) limits {
	tightest := limits{math.MaxInt, math.MaxInt64}
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || !path.IsAbs(fields[2]) {
			continue
		}
		controllers := strings.Split(fields[1], ",")
		for group := path.Clean(fields[2]); ; group = path.Dir(group) {
			read := func(names ...string) []int64 {
				return readNumbers(root, path.Join("sys/fs/cgroup", fields[1], group), names)
			}
			switch {
			case fields[1] == "":
				tightest.lower(read("cpu.max"), read("memory.max", "memory.high"))
			case slices.Contains(controllers, "cpu"):
				tightest.lower(read("cpu.cfs_quota_us", "cpu.cfs_period_us"), nil)
			case slices.Contains(controllers, "memory"):
				tightest.lower(nil, read("memory.limit_in_bytes"))
			}
			if group == "/" {
				break
			}
		}
	}
	return tightest
}

func (l *limits) lower(quotaAndPeriod, memory []int64) {
	if len(quotaAndPeriod) == 2 {
		l.cpus = min(l.cpus, int(math.Ceil(float64(quotaAndPeriod[0])/float64(quotaAndPeriod[1]))))
	}
	l.memory = slices.Min(append(memory, l.memory))
}

// readNumbers returns the positive numbers in some files; "max" and -1 mean no limit.
func readNumbers(root fs.FS, dir string, names []string) (found []int64) {
	for _, name := range names {
		content, _ := fs.ReadFile(root, path.Join(dir, name))
		for word := range strings.FieldsSeq(string(content)) {
			if n, err := strconv.ParseInt(word, 10, 64); err == nil && n > 0 {
				found = append(found, n)
			}
		}
	}
	return found
}
