package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/master"
	"github.com/tfengine/tfengine/engine/recap"
	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/engine/worker"
	"github.com/tfengine/tfengine/script/controller"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/params"
	examples "github.com/tfengine/tfengine/scripts-examples"
	"github.com/tfengine/tfengine/store/jobs"
)

var errInterrupted = errors.New("interrupted")

// jobRun is one run of a job, from its first task to its summary.
type jobRun struct {
	flags    *jobFlags
	root     jobs.Root
	job      *jobs.Job
	terminal *terminal
	node     *cluster.Node
	master   *master.Master
	local    *worker.Worker
	dismiss  func()  // stops the workers that the run started on other machines
	session  session // nil unless a REPL takes the place of the script

	interrupt context.CancelCauseFunc
	detached  *detached // nil in the foreground
}

// session is a controller that is typed in. It handles Ctrl-C and shows progress itself.
type session interface {
	Run(config controller.Config) error
	// Aside calls print with the prompt out of its way.
	Aside(print func())
}

// sessionScript is what the REPL's job records as its script.
const sessionScript = "(repl)"

func (r *jobRun) warn(message string) {
	if r.session == nil {
		r.terminal.warn(message)
	} else {
		r.session.Aside(func() { r.terminal.warn(message) })
	}
}

func runJob(flags *jobFlags, source *script, words []string) error {
	return withRun(flags, func(r *jobRun) (*script, error) {
		dir, err := os.Getwd()
		if err == nil {
			r.job, err = r.root.Create(words, dir)
		}
		return source, err
	})
}

func resumeJob(flags *jobFlags, id string) error {
	return withRun(flags, func(r *jobRun) (_ *script, err error) {
		if r.job, err = r.root.Open(id); err != nil {
			return nil, err
		}
		if r.job.Words()[0] == sessionScript {
			return nil, fmt.Errorf("job %s was a REPL session, which has no script to run again; name another job", r.job.ID)
		}
		if err := os.Chdir(string(r.job.Dir)); err != nil {
			return nil, fmt.Errorf("job %s cannot go on where it ran: %w", r.job.ID, err)
		}
		return findScript(r.job.Words()[0])
	})
}

// withRun joins the cluster, if there is one, and runs the job that open gives it.
func withRun(flags *jobFlags, open func(*jobRun) (*script, error)) (err error) {
	if err := flags.check(); err != nil {
		return err
	}
	detached := asDetached()
	if flags.detach && detached == nil {
		return detach()
	}
	paceCollector(masterGarbage)
	r := &jobRun{flags: flags, terminal: newTerminal(flags.quiet), detached: detached}
	if r.root, err = flags.root(); err != nil {
		return err
	}
	if len(flags.join) > 0 {
		r.node, err = flags.start(context.Background(), false, r.terminal.warn)
	} else if flags.launcher != nil {
		r.node, err = flags.found(context.Background(), r.terminal.warn)
	}
	if err != nil {
		return err
	}
	if r.node != nil {
		defer r.node.Close()
	}
	os.Unsetenv(cluster.KeyVariable) // tasks never inherit it
	script, err := open(r)
	if err != nil {
		return err
	}
	ctx := r.interruptible()
	if err := r.job.Begin(); err != nil {
		return fmt.Errorf("cannot keep state in %s: %w", r.root, err)
	}
	return r.conclude(r.run(ctx, script))
}

// interruptible returns a context that the first signal ends. A second ends the process.
func (r *jobRun) interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	r.interrupt = cancel
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM)
	if r.session == nil {
		signal.Notify(signals, syscall.SIGINT)
	}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}

func (r *jobRun) startEngine(ctx context.Context, fail func(error)) (err error) {
	config := master.Config{Job: r.job, State: r.root, Redo: r.flags.redo, Shared: r.flags.shared, Explain: r.flags.explain, Warn: r.warn}
	config.Specialise = r.flags.specialise
	if r.node != nil {
		config.Addr, config.Dial = r.node.Addr(), dataDialer(r.node)
	}
	if r.master, err = master.Start(ctx, config); err != nil {
		return err
	}
	if r.node != nil {
		if r.master.Discover(r.node); r.flags.launcher != nil {
			r.dismiss, err = r.launch(fail)
		}
		return err
	}
	info, err := r.flags.info()
	if err != nil {
		return err
	}
	info.Name = "local"
	r.local = newWorker(info, worker.SharedDepot{Depot: r.master.Depot()})
	toWorker, toMaster := link.Pipe()
	go r.local.Serve(toMaster)
	_, err = r.master.Attach(toWorker)
	return err
}

func dataDialer(node *cluster.Node) func(context.Context, string) (net.Conn, error) {
	return func(ctx context.Context, addr string) (net.Conn, error) { return node.Dial(ctx, addr, cluster.Data) }
}

func (r *jobRun) run(ctx context.Context, script *script) error {
	if err := r.directOutput(); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	if err := r.startEngine(ctx, fail); err != nil {
		return err
	}
	defer r.answerInquiries()()
	r.detached.releaseWhenBusy(r.master)
	config := controller.Config{
		Script:  params.Script{Name: script.name, Source: script.source, Args: r.job.Words()[1:]},
		Dirs:    script.dirs,
		Samples: examples.Files,
		Master:  r.master, Cluster: r.node != nil, MinWorkers: r.flags.minWorkers, Seed: r.job.Seed,
		Streams: lua51.Options{Stdin: os.Stdin, Stdout: r.terminal.guard(os.Stdout), Stderr: r.terminal.guard(os.Stderr)},
		Warn:    r.warn, Specialise: r.flags.specialise,
	}
	r.flags.set.VisitAll(func(flag *pflag.Flag) { config.Script.EngineFlags = append(config.Script.EngineFlags, "--"+flag.Name) })
	control := controller.Run
	if r.session != nil {
		control = r.session.Run
	} else {
		defer r.terminal.showProgress(r.master.Progress)()
	}
	// The controller may be in a loop of its own when the job is stopped.
	ended := make(chan error, 1)
	go func() { ended <- control(config) }()
	var err error
	select {
	case err = <-ended:
	case <-r.master.Context().Done():
	}
	if cause := context.Cause(r.master.Context()); cause != nil {
		return cause
	}
	return err
}

func (r *jobRun) stopEngine(succeeded bool) (err error) {
	if r.master != nil {
		err = r.master.Close(succeeded)
	}
	if r.local != nil {
		r.local.Stop()
	}
	if r.dismiss != nil {
		r.dismiss()
	}
	return err
}

// conclude stops the engine, records how the job ended and tells the user.
func (r *jobRun) conclude(err error) error {
	state, status := jobs.Failed, exitFailed
	var reason error // why it failed, if the script itself gave no error
	help, isHelp := errors.AsType[params.Help](err)
	_, isUsage := errors.AsType[params.UsageError](err)
	if exit, ok := errors.AsType[controller.Exit](err); ok {
		if status, err = int(exit), nil; status != 0 {
			reason = fmt.Errorf("the script called os.exit(%d)", status)
		}
	} else if err == nil || isHelp {
		status, err = 0, nil
	} else if isUsage {
		status = exitUsage
	} else if errors.Is(err, errInterrupted) {
		state, status, err = jobs.Interrupted, exitInterrupted, nil
	}
	if stopErr := r.stopEngine(status == 0); stopErr != nil && status == 0 {
		status, err = exitFailed, stopErr
	}
	if (isHelp || isUsage) && r.job.Epoch == 1 && r.detached.reattach() {
		fmt.Print(string(help))
		return exitError{status, errors.Join(err, r.job.Discard())}
	}
	if status == 0 {
		state = jobs.Done
	}
	if err != nil && r.master != nil && len(r.master.Progress().Stages) == 0 {
		r.detached.reattach() // it never got under way, so a caller that still waits gets the error
	}
	defer r.detached.release()
	tell := sync.OnceFunc(func() {
		if r.session == nil {
			r.terminal.endLine()
		}
		if err != nil {
			r.terminal.warn(err.Error())
		}
		if reason != nil {
			r.terminal.summary(reason.Error())
		}
		r.summarize(state)
	})
	if r.detached != nil {
		tell() // logs --follow stops reading once the job has ended
	}
	r.job.Ending = r.ending(cmp.Or(err, reason))
	if endErr := r.job.End(state); endErr != nil {
		r.terminal.warn("cannot record the end of the job: " + endErr.Error())
	}
	tell()
	return exitError{status: status}
}

func (r *jobRun) summarize(state jobs.State) {
	if r.master == nil {
		return
	}
	total := sum(r.master.Progress())
	r.terminal.summary(fmt.Sprintf("%s in %s: %s", state, recap.Roughly(time.Since(r.terminal.began)), total))
	if r.session == nil && (state == jobs.Interrupted || state == jobs.Failed && total.Total > 0) {
		r.terminal.warn("to go on, keeping the finished tasks: " + r.resumeLine())
	}
}

// resumeLine repeats this run's flags, except those that it has used up.
func (r *jobRun) resumeLine() string {
	words := []string{"tfengine", "resume"}
	r.flags.set.Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		if flag.Name == "slurm" && r.flags.useSlurm {
			words = append(words, "--slurm")
		} else if flag.Name != "redo" && flag.Value.Type() != "bool" {
			words = append(words, "--"+flag.Name, rerun.Quote(value))
		}
	})
	return strings.Join(append(words, r.job.ID), " ")
}
