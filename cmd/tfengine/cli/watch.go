package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/engine/recap"
	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/store/jobs"
)

func watchCommands() []*cobra.Command {
	return []*cobra.Command{jobsCommand(), statusCommand(), logsCommand(), cancelCommand(), uiCommand(), traceCommand()}
}

// jobArgs allows up to most arguments, of which the first names a job. An empty
// one is usually an unset variable, and must not stand for the latest job.
func jobArgs(most int) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.MaximumNArgs(most), func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && args[0] == "" {
			return usageError("JOB is empty; give a job's id, or \"latest\"")
		}
		return nil
	})
}

// aboutJob completes a command whose first argument names a job, by default the latest.
func aboutJob(cmd *cobra.Command, run func(job *jobs.Glimpse, more []string) error) *cobra.Command {
	var state stateFlag
	state.add(cmd.Flags())
	cmd.RunE = action(func(_ *cobra.Command, args []string) error {
		root, err := state.root()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			args = []string{jobs.Latest}
		}
		job, err := root.Glimpse(args[0])
		if err != nil {
			return err
		}
		return run(job, args[1:])
	})
	return cmd
}

func jobsCommand() *cobra.Command {
	var state stateFlag
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List the jobs, oldest first",
		Args:  cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error {
			root, err := state.root()
			if err != nil {
				return err
			}
			list, err := recap.List(root, recap.Of)
			if err != nil && len(list) == 0 {
				return err
			} else if err != nil {
				newTerminal(true).warn(err.Error())
			}
			if asJSON {
				return json.NewEncoder(os.Stdout).Encode(list)
			}
			return printJobs(list)
		}),
	}
	state.add(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func printJobs(list []recap.Summary) error {
	table := newTable(os.Stdout, "JOB", "STATE", "STARTED", "TIME", "DONE", "FAILED", "COMMAND")
	for _, job := range list {
		table.row(job.ID, job.State, job.Started.Local().Format(time.DateTime), seconds(job.Seconds),
			fmt.Sprintf("%d/%d", job.Tasks.Done, job.Tasks.Total), job.Tasks.Failed, commandLine(job.Command))
	}
	return table.Flush()
}

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "status [JOB]", Short: "Say how far a job is, and why its tasks wait", Args: jobArgs(1)}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return aboutJob(cmd, func(job *jobs.Glimpse, _ []string) error {
		job, answer := recap.Ask(job)
		status := recap.Of(job).Status(answer)
		if asJSON {
			return json.NewEncoder(os.Stdout).Encode(status)
		}
		var text strings.Builder
		describeStatus(&text, status)
		_, err := fmt.Print(printable(text.String()))
		return err
	})
}

func describeStatus(out io.Writer, status *recap.Status) {
	fmt.Fprintf(out, "job %s: %s\n%s after %s: %s\n", status.ID, commandLine(status.Command), status.State, seconds(status.Seconds), status.Tasks)
	for _, remark := range []string{status.Note, status.Error} {
		if remark != "" {
			fmt.Fprintln(out, remark)
		}
	}
	if len(status.Stages) > 0 {
		fmt.Fprintln(out)
		describeStages(out, status.Stages)
	}
	section(out, "Running", status.Running, func(a recap.Attempt) string {
		return strings.TrimSuffix(fmt.Sprintf("task %d (%s), attempt %d on %s, for %s: %s", a.Task, a.Stage, a.Number, a.Worker, seconds(a.Seconds), a.Command), ": ")
	})
	section(out, "Waiting", status.Waiting, recap.Wait.String)
	section(out, "Failed", status.Failures, func(f recap.Failure) string { return fmt.Sprintf("task %d (%s): %s", f.Task, f.Stage, f.Message) })
	section(out, "Counters", slices.Sorted(maps.Keys(status.Counters)), func(name string) string {
		return name + " = " + humanize.Ftoa(float64(status.Counters[name]))
	})
	if status.Tasks.Failed > 0 {
		fmt.Fprintf(out, "\nFor their output, and how to run them by hand: tfengine logs --failed %s\n", status.ID)
	}
}

func describeStages(out io.Writer, stages []recap.Stage) {
	const most = 30
	left := max(len(stages)-most, 0)
	table := newTable(out, "STAGE", "DONE", "RUNNING", "FAILED", "REUSED", "RETRIES", "WRITTEN")
	for _, stage := range stages[left:] {
		tasks := stage.Tasks
		table.row(stage.Name, fmt.Sprintf("%d/%d", tasks.Done, tasks.Total), stage.Running, tasks.Failed, tasks.Reused, tasks.ExtraAttempts, humanize.Bytes(uint64(stage.BytesWritten)))
	}
	if _ = table.Flush(); left > 0 {
		fmt.Fprintf(out, "and %d earlier stages, which --json lists\n", left)
	}
}

func section[T any](out io.Writer, title string, items []T, describe func(T) string) {
	const most = 20
	if len(items) > 0 {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	for _, item := range items[:min(len(items), most)] {
		fmt.Fprintln(out, " ", oneLine(describe(item), 240))
	}
	if len(items) > most {
		fmt.Fprintln(out, "  and more: see --json")
	}
}

type table struct{ writer *tabwriter.Writer }

func newTable(out io.Writer, titles ...any) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(titles...)
	return t
}

func (t table) row(cells ...any) {
	var texts []string
	for _, cell := range cells {
		texts = append(texts, oneLine(fmt.Sprint(cell), 100))
	}
	fmt.Fprintln(t.writer, strings.Join(texts, "\t"))
}

// Flush writes the table.
func (t table) Flush() error { return t.writer.Flush() }

// oneLine keeps a user's text from breaking a list.
func oneLine(text string, longest int) string {
	text = strings.NewReplacer("\n", " ", "\t", " ").Replace(printable(text))
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	}
	return text
}

func commandLine(words []string) string {
	if slices.Equal(words, []string{sessionScript}) {
		return sessionScript
	}
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, rerun.Quote(word))
	}
	return strings.Join(quoted, " ")
}

func seconds(s float64) time.Duration { return recap.Roughly(time.Duration(s * float64(time.Second))) }

func traceCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{Use: "trace [JOB]", Short: "Write a job's timeline in the Chrome trace format", Args: jobArgs(1)}
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to `FILE` instead of stdout")
	return aboutJob(cmd, func(job *jobs.Glimpse, _ []string) (err error) {
		job, _ = recap.Ask(job)
		run := recap.Of(job)
		if err := run.Read(); err != nil {
			return err
		}
		if path == "" {
			return run.Trace(os.Stdout)
		}
		out, err := os.Create(path)
		if err != nil {
			return err
		}
		return cmp.Or(run.Trace(out), out.Close())
	})
}
