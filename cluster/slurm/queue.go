package slurm

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfengine/tfengine/cluster/launch"
)

// status is what squeue says of a job that has not ended.
type status struct {
	pending     bool
	left, limit time.Duration // zero without a limit
	reason      string
}

// squeue returns jobs by ID.
func squeue(ctx context.Context, filter ...string) (map[string]status, error) {
	listing, err := ask(ctx, "squeue", append(filter, "--noheader", "--all", "--format=%A|%T|%L|%l|%r")...)
	jobs := map[string]status{}
	for line := range strings.Lines(listing) {
		if f := strings.Split(strings.TrimSpace(line), "|"); len(f) == 5 && f[1] != "COMPLETING" {
			jobs[f[0]] = status{f[1] != "RUNNING", parseDuration(f[2]), parseDuration(f[3]), f[4]}
		}
	}
	return jobs, err
}

func ask(ctx context.Context, name string, args ...string) (string, error) {
	cmd := launch.Command(ctx, name, args...)
	cmd.Env = unfiltered()
	return launch.Output(cmd)
}

// unfiltered is the environment without the user's default filters, which could hide our jobs.
func unfiltered() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_")
	})
}

// parseDuration reads [[DAYS-]HOURS:]MINUTES:SECONDS. Words such as UNLIMITED give zero.
func parseDuration(text string) (total time.Duration) {
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	fields := strings.Split(strings.Replace(text, "-", ":", 1), ":")
	slices.Reverse(fields)
	for i, field := range fields {
		n, err := strconv.Atoi(field)
		if err != nil || i >= len(units) {
			return 0
		}
		total += time.Duration(n) * units[i]
	}
	return total
}

// drainIn says how long a running job's workers may still take tasks.
func (c Config) drainIn(job status) time.Duration {
	const never = 1 << 62
	if job.pending || job.limit == 0 {
		return never
	}
	if c.Drain > 0 {
		return job.left - c.Drain
	}
	return job.left - min(job.limit/5, 5*time.Minute)
}

// pace spaces out the questions to Slurm's controller, which a whole site shares.
type pace struct {
	pause time.Duration
	next  time.Time
}

const shortestPause, longestPause = 500 * time.Millisecond, 30 * time.Second

func (p *pace) due() bool {
	if time.Now().Before(p.next) {
		return false
	}
	p.pause = min(max(p.pause*3/2, shortestPause), longestPause)
	p.next = time.Now().Add(p.pause)
	return true
}

// within makes the next question due in at most d.
func (p *pace) within(d time.Duration) {
	if d < time.Until(p.next) {
		p.next = time.Now().Add(max(d, shortestPause))
	}
}
