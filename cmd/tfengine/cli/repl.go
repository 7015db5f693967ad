package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/script/controller"
	"github.com/tfengine/tfengine/script/repl"
)

func replCommand() *cobra.Command {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:                   "repl [FLAGS]",
		Short:                 "Type a controller a line at a time, or pipe lines in",
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  action(func(*cobra.Command, []string) error { return runREPL(&flags) }),
	}
	flags.add(cmd.Flags())
	return cmd
}

func runREPL(flags *jobFlags) error {
	var prompt *repl.REPL
	defer func() {
		if prompt != nil {
			prompt.Close()
		}
	}()
	return withRun(flags, func(r *jobRun) (*script, error) {
		dir, err := os.Getwd()
		if err == nil {
			r.job, err = r.root.Create([]string{sessionScript}, dir)
		}
		if err != nil {
			return nil, err
		}
		prompt = repl.New(repl.Options{
			HistoryFile:  filepath.Join(string(r.root), "repl-history"),
			ShowProgress: func() func() { return r.terminal.showProgress(r.master.Progress) },
			Printable:    printable,
		})
		r.session = replSession{prompt}
		return &script{name: repl.Name, dirs: []string{".", scriptsDir}}, nil
	})
}

type replSession struct{ *repl.REPL }

func (s replSession) Run(config controller.Config) error {
	err := s.REPL.Run(config)
	if errors.Is(err, controller.ErrInterrupted) {
		return errInterrupted
	}
	return err
}
