package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/cluster/launch"
	"github.com/tfengine/tfengine/cluster/slurm"
	"github.com/tfengine/tfengine/cluster/ssh"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/worker"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/jobs"
)

// launchFlags make a run start its own workers.
type launchFlags struct {
	hosts              []string
	useSlurm           bool
	sshArgs, slurmArgs string
	slurm              slurm.Config
	orders             launch.Orders
	launcher           launch.Launcher // nil without --ssh and --slurm
}

func (f *launchFlags) add(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.hosts, "ssh", nil, "start a worker over ssh on each of `HOSTS`, given with commas or as @FILE")
	flags.StringVar(&f.sshArgs, "ssh-args", "", "pass `OPTIONS` to ssh, as in '-F config -l me'")
	flags.BoolVar(&f.useSlurm, "slurm", false, "start workers on this allocation's nodes or, outside one, as batch jobs")
	flags.StringVar(&f.slurmArgs, "slurm-args", "", "pass `OPTIONS` to sbatch or srun, as in '-c 16 --time 2:00:00'")
	flags.IntVar(&f.slurm.Most, "max-workers", 8, "with --slurm, have at most `N` batch jobs at once")
	flags.DurationVar(&f.slurm.Drain, "slurm-drain", 0, "drain a worker `TIME` before its limit (default a fifth of it, at most 5m)")
	flags.StringVar(&f.orders.Listen, "worker-listen", "", "have the started workers use the UDP address `ADDR`, such as :7946")
	flags.StringVar(&f.orders.State, "worker-state", "", "have the started workers keep data in `DIR` (default a temporary folder)")
}

// checkLaunch refuses flags that do not go together, and picks the launcher.
func (f *jobFlags) checkLaunch() error {
	useSSH := f.set.Changed("ssh")
	for _, rule := range []struct {
		broken         bool
		names, problem string
	}{
		{useSSH || f.useSlurm, "join", "does not go with --ssh or --slurm, which start a cluster of the run's own"},
		{f.useSlurm, "ssh", "does not go with --slurm"},
		{f.useSlurm, "cpus memory gpus", "does not go with --slurm, where workers take what Slurm grants; ask for it in --slurm-args"},
		{!useSSH, "ssh-args", "needs --ssh"},
		{!f.useSlurm, "slurm-args slurm-drain max-workers", "needs --slurm"},
		{strings.HasPrefix(f.orders.State, "~"), "worker-state", "cannot start with ~, which only a shell expands"},
		{!useSSH && !f.useSlurm, "worker-listen worker-state", "needs --ssh or --slurm"},
		{f.slurm.Most < 1, "max-workers", "must be 1 or more"},
		{f.slurm.Drain < 0, "slurm-drain", "must not be negative"},
	} {
		for name := range strings.FieldsSeq(rule.names) {
			if rule.broken && f.set.Changed(name) {
				return usageError("--%s %s", name, rule.problem)
			}
		}
	}
	if !useSSH && !f.useSlurm {
		return nil
	}
	if !f.set.Changed("max-workers") {
		f.slurm.Most = max(f.slurm.Most, f.minWorkers)
	}
	if err := f.pickLauncher(); err != nil {
		return err
	}
	usual, most := f.launcher.Size()
	if !f.set.Changed("min-workers") {
		f.minWorkers = usual
	}
	if f.minWorkers < 1 || f.minWorkers > most {
		return usageError("--min-workers must be from 1 to %d, the most that this run can start, not %d", most, f.minWorkers)
	}
	return nil
}

func (f *launchFlags) pickLauncher() (err error) {
	if f.useSlurm {
		if f.slurm.Options, err = shellquote.Split(f.slurmArgs); err != nil {
			return usageError("--slurm-args: %w", err)
		}
		f.launcher = slurm.New(f.slurm)
		return nil
	}
	hosts, err := ssh.ParseHosts(f.hosts)
	if err != nil {
		return usageError("--ssh: %w", err)
	}
	options, err := shellquote.Split(f.sshArgs)
	if err != nil {
		return usageError("--ssh-args: %w", err)
	}
	f.launcher = ssh.New(hosts, options)
	return nil
}

// found starts the first node of the run's own cluster, whose key is new unless --key-file names one.
func (f *jobFlags) found(ctx context.Context, warn func(string)) (node *cluster.Node, err error) {
	config := cluster.Config{Listen: f.listen, Advertise: f.advertise, Key: cluster.NewKey(), Warn: warn}
	if f.keyFile != "" {
		if config.Key, err = cluster.LoadKey(f.keyFile); err != nil {
			return nil, exitError{exitUsage, err}
		}
	}
	if config.Build, err = buildID(); err != nil {
		return nil, err
	}
	hosts, err := f.launcher.Hosts(ctx)
	if err != nil {
		return nil, err
	}
	f.orders.Key = config.Key.Text()
	return cluster.Start(ctx, config.Facing(ctx, hosts))
}

// launch starts the workers, and calls fail if the run cannot go on for lack of them.
// They outlive the master, which has last words for them, until stop is called.
func (r *jobRun) launch(fail func(error)) (stop func(), err error) {
	f, path := r.flags, process.Executable()
	hash, err := blob.SumFile(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	run := launch.Run{
		Orders: f.orders, Binary: launch.Binary{Path: path, Hash: hash.String()},
		Fleet: launch.NewFleet(ctx, r.node), Least: f.minWorkers, Warn: r.warn,
		Load: func() launch.Load {
			total := sum(r.master.Progress())
			return launch.Load{QueuedCPUs: r.master.Backlog(), Idle: total.Total == total.Done+total.Failed}
		},
	}
	run.Orders.Master, run.Orders.Memory, run.Orders.GPUs, run.Orders.Tags = r.node.Addr(), f.memory, f.gpus, f.tags
	if f.set.Changed("cpus") {
		run.Orders.CPUs = f.cpus
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := f.launcher.Keep(ctx, run); err != nil {
			fail(err)
		}
	}()
	return func() {
		cancel()
		<-stopped
	}, nil
}

// serveLaunched is the worker that a launcher starts.
func serveLaunched() error {
	paceCollector(workerGarbage)
	tether, orders, err := launch.ReadOrders(os.Stdin)
	if err != nil {
		return err
	}
	ticket := orders.Name
	if orders.Slurm {
		ticket = slurm.Granted(&orders)
	}
	size := sizeFlags{cpus: cmp.Or(orders.CPUs, process.UsableCPUs()), gpus: orders.GPUs, memory: orders.Memory, tags: orders.Tags}
	info, err := size.info()
	if err != nil {
		return err
	}
	build, err := buildID()
	if err != nil {
		return err
	}
	os.Unsetenv(cluster.KeyVariable) // tasks never inherit it
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	terminated, unwatch := signal.NotifyContext(tether, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer unwatch()
	dir, release, err := orders.StateDir()
	if err != nil {
		return err
	}
	defer release()
	node, err := orders.Join(terminated, build)
	if err != nil {
		return err
	}
	defer node.Close()
	disk, err := worker.NewDisk(jobs.Root(dir).Workers(), node.Addr(), dataDialer(node))
	if err != nil {
		return err
	}
	info.Addr, info.Name = node.Addr(), orders.Name
	w, leash := newWorker(info, disk), launch.Tie(node, orders.Master, ticket, info.CPUs)
	go w.Listen(context.Background(), node)
	defer w.Stop()
	return leash.Follow(tether, terminated, w.Drain)
}
