package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/script/lint"
)

// addCompletion completes each command's first argument by what its usage line calls it.
// Cobra completes commands and flags, and writes the shells' scripts.
func addCompletion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		switch {
		case cmd.ValidArgsFunction != nil:
		case strings.Contains(cmd.Use, "[PARAMS]"):
			cmd.ValidArgsFunction = completeRun
		case strings.Contains(cmd.Use, "SCRIPT"):
			cmd.ValidArgsFunction = completeScript
		case strings.Contains(cmd.Use, "JOB"):
			cmd.ValidArgsFunction = completeJob
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}

// completeScript leaves a word that starts no script's name to the shell, as a path.
func completeScript(_ *cobra.Command, _ []string, start string) (words []string, _ cobra.ShellCompDirective) {
	for _, s := range listScripts() {
		if strings.HasPrefix(s.name, start) {
			words = append(words, cobra.CompletionWithDesc(s.name, printable(s.summary)))
		}
	}
	return words, cobra.ShellCompDirectiveDefault
}

func completeRun(cmd *cobra.Command, args []string, start string) (words []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return completeScript(cmd, args, start)
	}
	if script, err := findScript(args[0]); err == nil && strings.HasPrefix(start, "-") {
		for _, name := range append(lint.Parameters(script.source), "help") {
			if flag := "--" + strings.ReplaceAll(name, "_", "-"); strings.HasPrefix(flag, start) {
				words = append(words, flag)
			}
		}
	}
	return words, cobra.ShellCompDirectiveDefault
}

func completeJob(cmd *cobra.Command, args []string, start string) ([]string, cobra.ShellCompDirective) {
	var state stateFlag
	state.dir, _ = cmd.Flags().GetString("state")
	root, err := state.root()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := root.IDs() // a shell has nowhere to show an error
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, start) })
	slices.Reverse(ids)
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
