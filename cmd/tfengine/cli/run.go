package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfengine/tfengine/script/specialise"
	"github.com/tfengine/tfengine/script/spelling"
	examples "github.com/tfengine/tfengine/scripts-examples"
)

// jobFlags are those of run and resume.
type jobFlags struct {
	stateFlag
	sizeFlags
	clusterFlags
	launchFlags
	minWorkers     int
	quiet, explain bool
	ui, detach     bool
	specialise     string
	redo, shared   []string
	set            *pflag.FlagSet
}

func (f *jobFlags) add(flags *pflag.FlagSet) {
	f.set, flags.SortFlags = flags, false
	f.sizeFlags.add(flags)
	f.clusterFlags.add(flags)
	f.launchFlags.add(flags)
	flags.IntVar(&f.minWorkers, "min-workers", 1, "on a cluster, wait for `N` workers before starting")
	flags.StringSliceVar(&f.shared, "shared", nil, "read files in `DIR` in place, because every worker sees it; may be repeated")
	f.stateFlag.add(flags)
	flags.BoolVar(&f.explain, "explain", false, "say why each task with cache = true is not reused")
	flags.StringVar(&f.specialise, "specialise", "", "`MODE` for hot Lua functions: on, off, or log to say which (default $TFENGINE_SPECIALISE, or on)")
	flags.BoolVar(&f.ui, "ui", false, "serve the job page while the job runs, and print its address")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress and no summary")
}

func (f *jobFlags) check() error {
	if err := f.checkLaunch(); err != nil {
		return err
	}
	for _, name := range sizeFlagNames {
		if f.set.Changed(name) && len(f.join) > 0 {
			return usageError("--%s sizes a local run's own worker; with --join, give it to tfengine worker", name)
		}
	}
	f.specialise = cmp.Or(f.specialise, os.Getenv("TFENGINE_SPECIALISE"), specialise.On)
	switch {
	case !slices.Contains([]string{specialise.On, specialise.Off, specialise.Log}, f.specialise):
		return usageError("--specialise and TFENGINE_SPECIALISE take on, off or log, not %q", f.specialise)
	case f.set.Changed("join") && len(f.join) == 0:
		return usageError("--join needs an address")
	case len(f.join) == 0 && f.launcher == nil && (f.minWorkers > 1 || f.listen != "" || f.advertise != ""):
		return usageError("--min-workers, --listen and --advertise need --join, --ssh or --slurm")
	}
	for i, dir := range f.shared {
		_, err := os.Stat(dir)
		if err == nil {
			f.shared[i], err = filepath.Abs(dir)
		}
		if err != nil {
			return usageError("--shared: %w", err)
		}
	}
	_, err := f.info()
	return err
}

func runCommand() *cobra.Command {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:   "run [FLAGS] SCRIPT [PARAMS]",
		Short: "Run a controller",
		Long: "Run a controller. FLAGS are the engine's, and PARAMS the script's: see tfengine run SCRIPT --help.\n" +
			"SCRIPT is a path, a script in ./scripts, or a built-in example; .lua is optional.",
		DisableFlagsInUseLine: true,
		RunE: action(func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("run needs a script, as in: tfengine run mapreduce.lua")
			}
			script, err := findScript(args[0])
			if err != nil {
				return err
			}
			return runJob(&flags, script, args)
		}),
	}
	flags.add(cmd.Flags())
	flags.addDetach()
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func resumeCommand() *cobra.Command {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:                   "resume [FLAGS] [JOB]",
		Short:                 "Go on with a job, by default the latest, reusing the tasks that finished",
		Args:                  jobArgs(1),
		DisableFlagsInUseLine: true,
		RunE: action(func(_ *cobra.Command, args []string) error {
			return resumeJob(&flags, strings.Join(args, ""))
		}),
	}
	flags.add(cmd.Flags())
	flags.addDetach()
	cmd.Flags().StringArrayVar(&flags.redo, "redo", nil, "run the tasks named `NAME` again; may be repeated")
	return cmd
}

const scriptsDir = "scripts"

// script is a controller's source.
type script struct {
	name, source string
	dirs         []string // where its modules are
}

func findScript(name string) (*script, error) {
	for _, dir := range []string{"", scriptsDir} {
		for _, candidate := range []string{name, name + ".lua"} {
			candidate = filepath.Join(dir, candidate)
			if info, err := os.Stat(candidate); err != nil || info.IsDir() || dir != "" && filepath.IsAbs(name) {
				continue
			}
			source, err := os.ReadFile(candidate)
			if err != nil {
				return nil, exitError{exitUsage, err}
			}
			return &script{candidate, string(source), slices.Compact([]string{filepath.Dir(candidate), scriptsDir})}, nil
		}
	}
	builtin := strings.TrimSuffix(name, ".lua") + ".lua"
	source, err := examples.Files.ReadFile(builtin)
	if err != nil {
		return nil, noSuchScript(name, builtin)
	}
	return &script{builtin, string(source), []string{scriptsDir}}, nil
}

func noSuchScript(name, file string) error {
	builtin, builtinErr := fs.Glob(examples.Files, "*.lua")
	own, ownErr := fs.Glob(os.DirFS(scriptsDir), "*.lua")
	if err := errors.Join(builtinErr, ownErr); err != nil {
		return err
	}
	return exitError{exitUsage, fmt.Errorf("there is no script %q here, in ./scripts or built in%s", name, spelling.Hint(path.Base(file), append(own, builtin...)))}
}
