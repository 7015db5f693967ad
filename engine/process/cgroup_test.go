package process

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimits(t *testing.T) {
	none := limits{math.MaxInt, math.MaxInt64}
	for _, c := range []struct {
		name, memberships string
		files             map[string]string
		want              limits
	}{
		{"no cgroups", "", nil, none},
		{"unlimited", "0::/a\n", map[string]string{"a/cpu.max": "max 100000\n", "a/memory.max": "max\n"}, none},
		{"a container", "0::/\n", map[string]string{"cpu.max": "50000 100000\n", "memory.max": "1000\n"}, limits{1, 1000}},
		{"a tighter parent", "0::/a/b\n", map[string]string{
			"a/cpu.max": "250000 100000\n", "a/memory.high": "700\n", "a/b/cpu.max": "800000 100000\n", "a/b/memory.max": "900\n",
		}, limits{3, 700}},
		{"version 1, seeing only its own folder", "5:memory:/docker/x\n3:cpu,cpuacct:/docker/x\n0::/\n", map[string]string{
			"memory/memory.limit_in_bytes": "4096\n", "cpu,cpuacct/cpu.cfs_quota_us": "400000\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, limits{4, 4096}},
		{"version 1, unlimited", "1:cpu:/\n", map[string]string{"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, none},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.memberships)}}
		for name, content := range c.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := cgroupLimits(root); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
