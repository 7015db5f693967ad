// Command bench times tfengine beside other engines and prints a Markdown table.
// No time is shown for a program that failed or whose result disagrees.
// docs/benchmarks.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// The peers' programs are tuned for this many cores.
const cores = 2

type options struct {
	python                  string
	peers                   []string
	repeats                 int
	scale                   float64
	tfengine                string
	cluster, faults, growth bool
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 1 && args[0] == stopwatchCommand {
		return stopwatch(args[1:])
	}
	if len(args) == 2 && args[0] == quicCommand {
		return timeBareStream(args[1])
	}
	opts, chosen, err := parseArguments(args)
	if err != nil {
		return err
	}
	if runtime.NumCPU() > cores && !slices.Equal(opts.peers, []string{"none"}) {
		return fmt.Errorf("the peers use %d cores; for a fair comparison, put `taskset -c 0,1` before the command", cores)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h, err := newHarness(ctx, opts)
	if err != nil {
		return err
	}
	defer h.close()
	if opts.faults {
		return h.measureFaults(ctx, os.Stdout)
	}
	if opts.growth {
		return h.measureGrowth(ctx, os.Stdout, chosen)
	}
	var results []result
	var failures []error
	for _, w := range chosen {
		measured, err := h.compare(ctx, w)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		results, failures = append(results, measured...), append(failures, err)
	}
	printTable(os.Stdout, results)
	return errors.Join(failures...)
}

func parseArguments(args []string) (opts options, chosen []workload, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&opts.python, "python", "", "the `folder` of a Python environment with the peers")
	peers := flags.String("peers", "all", "all, none, or a list such as dask,spark,xargs")
	flags.IntVar(&opts.repeats, "repeats", 3, "timed runs of each program")
	flags.Float64Var(&opts.scale, "scale", 1, "multiplies the size of each workload")
	flags.StringVar(&opts.tfengine, "tfengine", "", "a `binary` to time instead of building one")
	flags.BoolVar(&opts.cluster, "cluster", false, "also time each workload on two workers that share no files")
	flags.BoolVar(&opts.growth, "growth", false, "measure the growth cases, each at two sizes, in place of the workloads")
	flags.BoolVar(&opts.faults, "faults", false, "measure what faults cost, with no peers and no other workloads")
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "usage: go run ./bench [FLAGS] [WORKLOAD...]\nworkloads: %s\ngrowth cases: %s\n", namesOf(workloads), namesOf(growths))
		flags.PrintDefaults()
	}
	_ = flags.Parse(args) // it exits on an error
	opts.peers = strings.Split(*peers, ",")
	if opts.faults || opts.growth {
		opts.peers = []string{"none"}
	}
	if chosen = workloads; opts.growth {
		chosen = growths
	}
	if opts.repeats < 1 || opts.scale <= 0 {
		return opts, nil, errors.New("-repeats and -scale must be above 0")
	}
	if chosen, err = choose(chosen, flags.Args()); err != nil {
		return opts, nil, err
	}
	return opts, chosen, opts.checkPeers(chosen)
}

func namesOf(all []workload) string {
	var names []string
	for _, w := range all {
		names = append(names, w.name)
	}
	return strings.Join(names, " ")
}

func choose(all []workload, names []string) ([]workload, error) {
	if len(names) == 0 {
		return all, nil
	}
	var chosen []workload
	for _, name := range names {
		i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no workload is named %q; flags come first, then any of: %s", name, namesOf(all))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (p peer) answersTo(name string) bool {
	return name == "all" || name == p.name || strings.HasPrefix(p.name, name+"-")
}

func (o options) peersOf(w workload) []peer {
	return slices.DeleteFunc(slices.Clone(w.peers), func(p peer) bool { return !slices.ContainsFunc(o.peers, p.answersTo) })
}

func (o options) checkPeers(chosen []workload) error {
	var peers []peer
	for _, w := range chosen {
		peers = append(peers, o.peersOf(w)...)
	}
	for _, name := range o.peers {
		if name != "none" && !slices.ContainsFunc(peers, func(p peer) bool { return p.answersTo(name) }) {
			return fmt.Errorf("these workloads have no peer named %q", name)
		}
	}
	for _, p := range peers {
		if o.python == "" && strings.HasPrefix(p.command, "python ") {
			return fmt.Errorf("%s needs -python FOLDER (see docs/benchmarks.md); or choose others with -peers", p.name)
		}
	}
	return nil
}
