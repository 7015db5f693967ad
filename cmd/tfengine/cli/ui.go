package cli

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/cmd/tfengine/page"
)

func uiCommand() *cobra.Command {
	var state stateFlag
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a live page about the jobs, on this machine only",
		Args:  cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error {
			root, err := state.root()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			url, err := page.Serve(root, port)
			if err != nil {
				return err
			}
			fmt.Println(url)
			newTerminal(true).warn("open that address in a browser; Ctrl-C stops the page")
			<-ctx.Done()
			return nil
		}),
	}
	state.add(cmd.Flags())
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on port `N` (default any free one)")
	return cmd
}

// showPage serves the page for as long as the job runs, if that was asked for.
func (r *jobRun) showPage() error {
	if !r.flags.ui {
		return nil
	}
	url, err := page.Serve(r.root, 0)
	if err == nil {
		r.terminal.warn("the job's page is at " + url + "&job=" + r.job.ID)
	}
	return err
}
