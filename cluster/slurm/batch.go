package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfengine/tfengine/cluster/launch"
)

// batch keeps a pool of batch jobs, each of one worker. They share a name that no other run's jobs have.
type batch struct {
	Config
	run          launch.Run
	name, binary string
	logs         string
	jobs         []*job // oldest first
	guardPipe    *os.File
	asking       pace
	busyAt       time.Time // when a task was last unfinished
	neededAt     time.Time // when all of the jobs were last wanted
	cpus         int       // of the latest worker to join
	retryAt      time.Time // after a refused submission
	failures     int       // jobs that ended without joining, since the last one joined
}

type job struct {
	status
	id                    string
	seen, joined, leaving bool
}

func (b *batch) Size() (usual, most int) { return 1, b.Most }

func (b *batch) Hosts(ctx context.Context) ([]string, error) { return nodeAddresses(ctx) }

func (b *batch) Keep(ctx context.Context, run launch.Run) (err error) {
	run.Orders.Slurm, run.Orders.Disposable = true, true
	b.run, b.name, b.busyAt = run, "tfengine-"+strings.ToLower(rand.Text()[:10]), time.Now()
	if b.binary, err = share(ctx, run.Binary); err != nil {
		return err
	}
	if b.logs, err = cacheDir(filepath.Join("slurm", b.name)); err != nil {
		return err
	}
	cancelAll, err := b.guard()
	if err != nil {
		return err
	}
	defer cancelAll()
	for {
		// The first pause spares the queue a run that only prints its help.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(shortestPause):
		}
		if b.asking.due() {
			err = b.review(ctx)
		}
		if err == nil {
			err = b.resize(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// guard starts a process that cancels the jobs once this one closes its pipe, or dies.
func (b *batch) guard() (cancelAll func(), err error) {
	const script = `trap "" HUP TERM; read nothing; scancel --user="$(id -u)" --name="$1" && rm -rf "$2"`
	cmd := launch.Command(context.Background(), "sh", "-c", script, "sh", b.name, b.logs)
	cmd.Env = unfiltered()
	stdin, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	cmd.Stdin, b.guardPipe = stdin, pipe
	return func() {
		if pipe.Close(); cmd.Wait() != nil {
			b.run.Warn("cannot cancel the workers' jobs; try: scancel --name=" + b.name)
		}
	}, cmd.Start()
}

// submit hands sbatch the orders inside the script, which Slurm shows to nobody but its owner and its administrators.
func (b *batch) submit(ctx context.Context) error {
	own := []string{
		"--parsable", "--job-name=" + b.name, "--nodes=1", "--no-requeue", "--output=" + filepath.Join(b.logs, "%j.log"),
		"/dev/stdin", b.binary, launch.Platform,
	}
	// It runs to its end and holds the guard back, or its job could appear after the others were cancelled.
	cmd := launch.Command(context.WithoutCancel(ctx), "sbatch", slices.Concat(b.Options, own)...)
	cmd.ExtraFiles = []*os.File{b.guardPipe}
	cmd.Stdin = strings.NewReader("#!/bin/sh\n" + workerScript + " <<'END'\n" + b.run.Orders.Line() + "END\n")
	output, err := launch.Output(cmd)
	if err != nil {
		return fmt.Errorf("the job for a worker was refused: %w\ncheck --slurm-args: the partition, the account and the limits", err)
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	id, _, _ := strings.Cut(lines[len(lines)-1], ";")
	b.jobs, b.asking = append(b.jobs, &job{id: id, pending: true}), pace{}
	return nil
}

// review brings the jobs up to date with Slurm's queue.
func (b *batch) review(ctx context.Context) error {
	if len(b.jobs) == 0 {
		return nil
	}
	listed, err := squeue(ctx, "--name="+b.name)
	if err != nil {
		return nil // a busy controller is asked again
	}
	b.noteJoined()
	for _, j := range slices.Clone(b.jobs) {
		if now, ok := listed[j.id]; ok {
			err = b.update(j, now)
		} else {
			err = b.bury(j)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) noteJoined() {
	for _, j := range b.jobs {
		if cpus, joined := b.run.Fleet.Joined(j.id); joined && !j.joined {
			j.joined, b.cpus, b.failures = true, cpus, 0
		}
	}
}

func (b *batch) update(j *job, now status) error {
	switch {
	case !j.seen && now.limit > 0 && now.limit <= b.Drain:
		return fmt.Errorf("a worker's time limit of %s leaves no time before --slurm-drain %s; lower that, or raise --time", now.limit, b.Drain)
	case now.pending && now.reason != j.reason && now.reason != "None":
		b.run.Warn(fmt.Sprintf("Slurm job %s waits in the queue (%s)", j.id, now.reason))
	case j.pending && !now.pending:
		b.run.Warn(fmt.Sprintf("Slurm job %s is running a worker", j.id))
	}
	j.status, j.seen = now, true
	if wait := b.drainIn(now); wait > 0 {
		b.asking.within(wait)
	} else if !j.leaving {
		j.leaving = true
		b.run.Fleet.Drain(j.id)
		b.run.Warn(fmt.Sprintf("Slurm job %s ends in %s: its worker drains", j.id, now.left))
	}
	return nil
}

// bury forgets a job that has ended. One that never joined would fail again, unless others have worked.
func (b *batch) bury(j *job) error {
	const mostFailures = 3
	b.jobs = slices.DeleteFunc(b.jobs, func(other *job) bool { return other == j })
	if j.joined || j.leaving {
		return nil
	}
	said, err := os.ReadFile(filepath.Join(b.logs, j.id+".log"))
	if err != nil || len(said) == 0 {
		said = fmt.Appendf(nil, "it left no log in %s; unless it was cancelled, %s", b.logs, shareAdvice)
	}
	failure := fmt.Errorf("the worker of Slurm job %s ended before it joined:%s", j.id, launch.Indent(string(said)))
	if b.failures++; b.cpus == 0 || b.failures >= mostFailures {
		return failure
	}
	b.run.Warn(failure.Error())
	return nil
}
