// Package cli is tfengine's command line: it wires the engine, the cluster and Lua
// together for each command. Other Go programs embed the engine through Run.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/cluster/launch"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/script/runner"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// The binary starts itself under these names for its helper processes.
const (
	executorCommand = "internal-executor"
	keeperCommand   = "internal-keeper"
)

// exitError ends the process with a status, after its message if it has one.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func execute(args []string) int {
	var err error
	switch {
	case len(args) == 1 && args[0] == executorCommand:
		err = failed(runner.Serve())
	case len(args) == 2 && args[0] == keeperCommand:
		process.Keep(os.Stdin, args[1])
	case len(args) == 1 && args[0] == launch.WorkerCommand:
		err = failed(serveLaunched())
	default:
		root := rootCommand()
		root.SetArgs(args)
		err = root.Execute()
	}
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok { // cobra's own
		exit = exitError{exitUsage, fmt.Errorf("%w\nSee: tfengine --help", err)}
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "tfengine:", printable(exit.err.Error()))
	}
	return exit.status
}

// failed gives an error the exit status of a failure, unless it has one.
func failed(err error) error {
	if _, has := errors.AsType[exitError](err); has || err == nil {
		return err
	}
	return exitError{exitFailed, err}
}

// action adapts a command's body, so that only mistakes in its use count as such.
func action(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return failed(run(cmd, args)) }
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "tfengine",
		Short:         "Run parallel jobs, written as short Lua controllers, on one machine or many",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), resumeCommand(), cleanCommand(), workerCommand(), workersCommand(), keygenCommand(), kubernetesCommand())
	root.AddCommand(replCommand(), scriptsCommand(), initCommand(), checkCommand(), versionCommand())
	root.AddCommand(watchCommands()...)
	addVersionFlag(root)
	addCompletion(root)
	return root
}
