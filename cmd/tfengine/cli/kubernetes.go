package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/cluster/kubernetes"
)

func kubernetesCommand() *cobra.Command {
	var pool kubernetes.Pool
	var size sizeFlags
	var keyFile string
	cmd := &cobra.Command{
		Use:     "kubernetes --image IMAGE",
		Short:   "Print Kubernetes manifests for a cluster of workers",
		Long:    "Print Kubernetes manifests for a cluster of workers. They hold the cluster key.",
		Example: "  tfengine kubernetes --image registry.example.com/tfengine:1 --workers 8 | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error {
			info, err := size.info()
			if err != nil {
				return err
			}
			pool.CPUs, pool.GPUs, pool.Memory, pool.Tags = info.CPUs, info.GPUs, info.Memory, info.Tags
			if err = pool.Check(); err == nil {
				pool.Key, err = cluster.LoadKey(keyFile)
			}
			if err != nil {
				return exitError{exitUsage, err}
			}
			return pool.Write(os.Stdout)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&pool.Image, "image", "", "run `IMAGE`, built from tfengine's Dockerfile")
	flags.IntVar(&pool.Workers, "workers", 3, "run `N` workers")
	flags.IntVar(&size.cpus, "cpus", 2, "give each worker `N` cpus")
	flags.StringVar(&size.memory, "memory", "4GiB", "give each worker `SIZE` of memory")
	flags.IntVar(&size.gpus, "gpus", 0, "give each worker `N` NVIDIA GPUs")
	flags.StringSliceVar(&size.tags, "tag", nil, "offer tag `T` to tasks that ask for it; may be repeated")
	flags.StringVar(&pool.Name, "name", "tfengine", "call the objects `NAME`, which is also the address to join")
	flags.StringVar(&pool.Namespace, "namespace", "", "put them in `NAMESPACE` (default kubectl's)")
	flags.DurationVar(&pool.Grace, "grace", 10*time.Minute, "give a worker `TIME` to drain")
	flags.StringVar(&keyFile, "key-file", "", "read the cluster key from `FILE` (default $TFENGINE_KEY, or your own key)")
	return cmd
}
