package slurm

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tfengine/tfengine/cluster/launch"
)

// allocation runs one step, with a worker on each node of the job that this process is in.
type allocation struct {
	Config
	id   string
	size int
}

func (a *allocation) Size() (usual, most int) { return a.size, a.size }

func (a *allocation) Hosts(ctx context.Context) ([]string, error) {
	return nodeAddresses(ctx, "--all", "--nodes="+os.Getenv("SLURM_JOB_NODELIST"))
}

// stepArguments give each worker all that the job has on its node, even if the run is itself a step.
func (a *allocation) stepArguments(binary string) []string {
	size := strconv.Itoa(a.size)
	own := []string{
		"--job-name=tfengine", "--nodes=" + size, "--ntasks=" + size, "--ntasks-per-node=1", "--overlap", "--whole",
		"--cpu-bind=none", "--mpi=none", "--input=all", "--kill-on-bad-exit=0", "--no-kill", "--wait=0",
	}
	return slices.Concat(own, a.Options, []string{"/bin/sh", "-c", workerScript, "sh", binary, launch.Platform})
}

// stepEnvironment drops the settings by which srun would shape the step like the job's own tasks.
func stepEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return strings.HasSuffix(name, "_PER_TASK") && (strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SRUN_")) ||
			strings.HasPrefix(name, "SLURM_CPU_BIND") || strings.HasPrefix(name, "SLURM_NTASKS_PER_")
	})
}

var memoryField = regexp.MustCompile(`MinMemory(CPU|Node)=([\d.]+[MGT])`)

// memorySetting returns the variable that says what memory the job has, which salloc leaves out when that is the site's default.
func (a *allocation) memorySetting(ctx context.Context) []string {
	if os.Getenv("SLURM_MEM_PER_CPU")+os.Getenv("SLURM_MEM_PER_NODE") != "" {
		return nil
	}
	description, _ := ask(ctx, "scontrol", "show", "job", a.id) // without it, the worker's cgroup or machine decides
	if field := memoryField.FindStringSubmatch(description); field != nil {
		if size, err := humanize.ParseBytes(field[2] + "iB"); err == nil {
			return []string{fmt.Sprintf("SLURM_MEM_PER_%s=%d", strings.ToUpper(field[1]), size>>20)}
		}
	}
	return nil
}

func (a *allocation) Keep(ctx context.Context, run launch.Run) error {
	binary, err := share(ctx, run.Binary)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var said launch.Tail
	cmd := launch.Command(ctx, "srun", a.stepArguments(binary)...)
	cmd.Env, cmd.Stderr = append(stepEnvironment(), a.memorySetting(ctx)...), &said
	stdin, err := launch.Tether(cmd)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	run.Orders.Slurm, run.Orders.Disposable, run.Orders.Tethered = true, true, true
	_, _ = io.WriteString(stdin, run.Orders.Line()) // if srun has gone, Wait says why
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // what it said tells more than its status
	}()
	err = a.watch(ctx, run, ended, &said)
	cancel()
	<-ended
	return err
}

// taskFailure matches srun's report of a task that ended badly, while the step goes on.
var taskFailure = regexp.MustCompile(`srun: error: .*tasks? [\d,-]+:`)

func (a *allocation) watch(ctx context.Context, run launch.Run, ended <-chan struct{}, said fmt.Stringer) error {
	var asking pace
	for draining, warned := false, false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ended:
			if draining {
				return fmt.Errorf("the time of Slurm job %s is nearly up; resume in another allocation", a.id)
			}
			return fmt.Errorf("srun ended, and no worker is left; check --slurm-args and the nodes:%s", said)
		case <-time.After(shortestPause):
		}
		if joined := a.joined(run.Fleet); !warned && joined < a.size && taskFailure.MatchString(said.String()) {
			failure := fmt.Errorf("cannot start a worker on every node; --min-workers allows fewer:%s", said)
			if run.Least == a.size {
				return failure
			}
			warned = true
			run.Warn(failure.Error())
		}
		if !draining && asking.due() {
			draining = a.drainIfLate(ctx, run, &asking)
		}
	}
}

func (a *allocation) joined(fleet *launch.Fleet) (count int) {
	for task := range a.size {
		if _, joined := fleet.Joined(ticketOf(a.id, strconv.Itoa(task))); joined {
			count++
		}
	}
	return count
}

func (a *allocation) drainIfLate(ctx context.Context, run launch.Run, asking *pace) bool {
	jobs, _ := squeue(ctx, "--jobs="+a.id) // a busy controller is asked again
	job := jobs[a.id]
	if wait := a.drainIn(job); wait > 0 {
		asking.within(wait)
		return false
	}
	run.Warn(fmt.Sprintf("Slurm job %s ends in %s: its workers drain", a.id, job.left))
	for task := range a.size {
		run.Fleet.Drain(ticketOf(a.id, strconv.Itoa(task)))
	}
	return true
}
