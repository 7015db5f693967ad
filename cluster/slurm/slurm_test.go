package slurm

import (
	"testing"
	"time"
)

func TestDrainTime(t *testing.T) {
	for _, c := range []struct {
		left, limit string
		want        time.Duration
	}{
		{"0:50", "1:00", 38 * time.Second},
		{"4:00", "2:00:00", -time.Minute},
		{"1-02:05:00", "2-00:00:00", 26 * time.Hour},
		{"UNLIMITED", "UNLIMITED", 1 << 62},
	} {
		if got := (Config{}).drainIn(status{left: parseDuration(c.left), limit: parseDuration(c.limit)}); got != c.want {
			t.Errorf("with %s of %s left it drains in %s, want %s", c.left, c.limit, got, c.want)
		}
	}
}

func TestPoolSize(t *testing.T) {
	const least, most = 2, 6
	for _, c := range []struct {
		name     string
		pool     pool
		queued   int
		longIdle bool
		want     int
	}{
		{"at the start", pool{}, 0, false, least},
		{"before a worker's size is known", pool{coming: 2}, 500, false, 2},
		{"a short queue", pool{working: 2, cpus: 8}, 9, false, 4},
		{"a long queue", pool{working: 2, cpus: 8}, 500, false, most},
		{"no queue", pool{working: 3, coming: 3, cpus: 8}, 0, false, 3},
		{"long idle", pool{working: 5, cpus: 8}, 0, true, least},
	} {
		if got := c.pool.wanted(c.queued, c.longIdle, least, most); got != c.want {
			t.Errorf("%s: %d jobs, want %d", c.name, got, c.want)
		}
	}
}
