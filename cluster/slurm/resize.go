package slurm

import (
	"context"
	"slices"
	"time"
)

const (
	idlePatience = time.Minute
	retryAfter   = time.Minute
)

// pool counts the jobs that are not leaving.
type pool struct {
	working, coming int
	cpus            int // of one worker; zero until one has joined
}

// wanted returns how many jobs there should be.
func (p pool) wanted(queuedCPUs int, longIdle bool, least, most int) int {
	switch {
	case longIdle:
		return least
	case p.cpus == 0:
		return max(least, p.working+p.coming)
	}
	return min(most, max(least, p.working+(queuedCPUs+p.cpus-1)/p.cpus))
}

// resize submits or releases jobs to suit the run's load.
func (b *batch) resize(ctx context.Context) error {
	b.noteJoined()
	load := b.run.Load()
	if !load.Idle {
		b.busyAt = time.Now()
	}
	staying := slices.DeleteFunc(slices.Clone(b.jobs), func(j *job) bool { return j.leaving })
	coming := slices.DeleteFunc(slices.Clone(staying), func(j *job) bool { return j.joined })
	p := pool{len(staying) - len(coming), len(coming), b.cpus}
	wanted := p.wanted(load.QueuedCPUs, time.Since(b.busyAt) > idlePatience, max(b.run.Least, 1), b.Most)
	if wanted >= len(staying) {
		b.neededAt = time.Now()
		return b.grow(ctx, min(wanted-len(staying), b.Most-len(b.jobs)))
	}
	// A place in Slurm's queue is worth keeping through a short lull.
	if time.Since(b.neededAt) > idlePatience {
		if len(coming) > 0 {
			staying = coming
		}
		b.release(ctx, staying[len(staying)-1])
	}
	return nil
}

// grow treats a refusal as final only while the run has too few workers to start: later it may be a passing limit.
func (b *batch) grow(ctx context.Context, count int) error {
	for ; count > 0 && ctx.Err() == nil && time.Now().After(b.retryAt); count-- {
		if err := b.submit(ctx); err != nil && (b.cpus == 0 || len(b.jobs) == 0) {
			return err
		} else if err != nil {
			b.run.Warn(err.Error())
			b.retryAt = time.Now().Add(retryAfter)
		}
	}
	return nil
}

func (b *batch) release(ctx context.Context, j *job) {
	j.leaving = true
	if b.run.Fleet.Drain(j.id); !j.joined {
		_, _ = ask(ctx, "scancel", "--state=PENDING", j.id) // if it starts after all, it drains
	}
}
