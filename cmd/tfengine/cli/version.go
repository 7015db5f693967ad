package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the build, which all nodes of a cluster must share",
		Args:  cobra.NoArgs,
		RunE:  action(printVersion),
	}
}

func printVersion(*cobra.Command, []string) error {
	build, err := buildID()
	if err == nil {
		fmt.Printf("tfengine %s (%s, %s/%s)\n", build, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	}
	return err
}

// addVersionFlag is not cobra's own, which would need the build worked out at every start.
func addVersionFlag(root *cobra.Command) {
	wanted := root.Flags().Bool("version", false, "print the build")
	root.RunE = action(func(cmd *cobra.Command, args []string) error {
		if *wanted {
			return printVersion(cmd, args)
		}
		return cmd.Help()
	})
}
