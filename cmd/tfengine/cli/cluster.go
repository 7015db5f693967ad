package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/cluster/kubernetes"
	"github.com/tfengine/tfengine/cmd/tfengine/metrics"
	"github.com/tfengine/tfengine/engine/master"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/engine/worker"
)

type workerFlags struct {
	stateFlag
	sizeFlags
	clusterFlags
	name, probes, metrics string
}

func workerCommand() *cobra.Command {
	var flags workerFlags
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Offer this machine to a cluster",
		Long: "Offer this machine to a cluster: start one, or join one with --join.\n" +
			"On SIGTERM the worker finishes its running tasks and hands over its data; on Ctrl-C it stops at once.",
		Args: cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error { return flags.serve() }),
	}
	cmd.Flags().SortFlags = false
	flags.clusterFlags.add(cmd.Flags())
	cmd.Flags().StringVar(&flags.name, "name", "", "call this worker `NAME` (default HOST:PORT)")
	cmd.Flags().StringVar(&flags.probes, "probes", "", "answer HTTP probes of /live and /ready on the TCP address `ADDR`")
	flags.sizeFlags.add(cmd.Flags())
	cmd.Flags().StringVar(&flags.metrics, "metrics", "", "serve Prometheus metrics on the TCP address `ADDR`, such as 127.0.0.1:9100")
	flags.stateFlag.add(cmd.Flags())
	return cmd
}

func (f *workerFlags) serve() error {
	paceCollector(workerGarbage)
	info, err := f.info()
	if err != nil {
		return err
	}
	root, err := f.root()
	if err != nil {
		return err
	}
	var probes kubernetes.Probes
	if f.probes != "" {
		if err := probes.Listen(f.probes); err != nil {
			return err
		}
	}
	say := newTerminal(true).warn
	node, err := f.start(context.Background(), true, say)
	if err != nil {
		return err
	}
	defer node.Close()
	os.Unsetenv(cluster.KeyVariable) // tasks never inherit it
	disk, err := worker.NewDisk(root.Workers(), node.Addr(), dataDialer(node))
	if err != nil {
		return err
	}
	info.Addr, info.Name = node.Addr(), cmp.Or(f.name, defaultName(node.Addr()))
	w := newWorker(info, disk)
	if f.metrics != "" {
		url, err := metrics.Serve(f.metrics, w.Stats)
		if err != nil {
			return fmt.Errorf("cannot serve --metrics: %w", err)
		}
		say("metrics are at " + url)
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the reader of its messages may go away
	go w.Listen(context.Background(), node)
	probes.Ready.Store(true)
	say(fmt.Sprintf("worker %s is listening on %s with %d cpus and %s", info.Name, info.Addr, info.CPUs, humanize.Bytes(uint64(info.Memory))))

	if <-signals == syscall.SIGINT {
		w.Stop()
		return exitError{status: exitInterrupted}
	}
	probes.Ready.Store(false)
	say("draining: running tasks finish first; signal again to stop at once")
	go func() {
		<-signals
		w.Stop()
	}()
	w.Drain()
	return nil
}

func defaultName(addr string) string {
	host, hostErr := os.Hostname()
	_, port, err := net.SplitHostPort(addr)
	if hostErr != nil || err != nil {
		return addr
	}
	return host + ":" + port
}

func workersCommand() *cobra.Command {
	var flags clusterFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "workers --join ADDR",
		Short: "List a cluster's live workers",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if len(flags.join) == 0 {
				return usageError("workers needs --join ADDR, the address of any worker")
			}
			node, err := flags.start(cmd.Context(), false, newTerminal(true).warn)
			if err != nil {
				return err
			}
			defer node.Close()
			workers := master.Survey(cmd.Context(), node)
			slices.SortFunc(workers, func(a, b *wire.WorkerInfo) int { return cmp.Compare(a.Name, b.Name) })
			if asJSON {
				return printWorkersJSON(workers)
			}
			return printWorkers(workers)
		}),
	}
	flags.add(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func printWorkers(workers []*wire.WorkerInfo) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tADDRESS\tCPUS\tMEMORY\tGPUS\tTAGS")
	for _, w := range workers {
		fmt.Fprintln(table, printable(fmt.Sprintf("%s\t%s\t%d\t%s\t%d\t%s", w.Name, w.Addr, w.CPUs, humanize.Bytes(uint64(w.Memory)), w.GPUs, strings.Join(w.Tags, ","))))
	}
	return table.Flush()
}

func printWorkersJSON(workers []*wire.WorkerInfo) error {
	rows := []map[string]any{}
	for _, w := range workers {
		rows = append(rows, map[string]any{
			"name": w.Name, "address": w.Addr, "cpus": w.CPUs, "memory": w.Memory, "gpus": w.GPUs, "tags": append([]string{}, w.Tags...),
		})
	}
	return json.NewEncoder(os.Stdout).Encode(rows)
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen",
		Short: "Print a new cluster key",
		Args:  cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error {
			_, err := fmt.Println(cluster.NewKey().Text())
			return err
		}),
	}
}
