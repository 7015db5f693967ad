package cli

import (
	"errors"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/engine/cache"
	"github.com/tfengine/tfengine/engine/worker"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/jobs"
)

func cleanCommand() *cobra.Command {
	var state stateFlag
	var cacheToo bool
	cmd := &cobra.Command{
		Use:   "clean [JOB]",
		Short: "Remove the state of one job, or of all that are not running",
		Long: "Remove the journal and data of one job, or of all that are not running; they can then not be resumed.\n" +
			"With no JOB, the data of stopped workers that used this state directory goes too.\n" +
			"With --cache and no JOB, remove only the cached results. Saved outputs are never touched.",
		Args: jobArgs(1),
		RunE: action(func(_ *cobra.Command, args []string) error {
			root, err := state.root()
			if err != nil {
				return err
			}
			say := newTerminal(true).warn
			if !cacheToo || len(args) > 0 {
				err = removeJobs(root, args, say)
			}
			if cacheToo && err == nil {
				if err = cache.At(root.Cache()).Clear(); err == nil {
					say("emptied the cache")
				}
			}
			return err
		}),
	}
	state.add(cmd.Flags())
	cmd.Flags().BoolVar(&cacheToo, "cache", false, "remove the results of tasks with cache = true")
	return cmd
}

func removeJobs(root jobs.Root, named []string, say func(string)) (err error) {
	ids, removed := named, 0
	if len(named) == 0 {
		if ids, err = root.IDs(); err != nil {
			return err
		}
		if err := worker.CleanDisks(root.Workers()); err != nil {
			return err
		}
	}
	for _, id := range ids {
		switch err := root.Remove(id); {
		case err == nil:
			removed++
		case len(named) == 0 && errors.Is(err, files.ErrLocked):
			say("job " + id + " is running, and is kept")
		default:
			return err
		}
	}
	say("removed " + english.Plural(removed, "job", ""))
	return nil
}
