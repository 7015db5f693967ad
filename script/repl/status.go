package repl

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/controller"
)

func (r *REPL) status(*lua.LState) int {
	const mostActors = 20
	work, progress := r.session.Outstanding(), r.config.Master.Progress()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if len(progress.Stages) > 0 {
		fmt.Fprintln(table, "TASKS\tOUTSTANDING\tDONE\tFAILED")
	}
	for _, stage := range progress.Stages {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", stage.Name, stage.Sent-stage.Done-stage.Failed, stage.Done, stage.Failed)
	}
	_ = table.Flush() // into memory
	for _, path := range work.Writes {
		fmt.Fprintln(&text, "writing", path)
	}
	for _, actor := range shorten(work.Actors, mostActors) {
		fmt.Fprintln(&text, actor)
	}
	fmt.Fprintf(&text, "%s, %s\n", english.Plural(progress.Workers, "worker", ""), english.Plural(len(work.Actors), "other actor", ""))
	r.print(text.String())
	return 0
}

// describeWork names outstanding work in one line, which is "" if there is none.
func describeWork(work controller.Work) string {
	const most = 5
	var tasks, writes []string
	for _, group := range work.Tasks {
		tasks = append(tasks, fmt.Sprintf("%s (%s)", english.Plural(group.Count, "task", ""), group.Name))
	}
	for _, path := range work.Writes {
		writes = append(writes, "a write to "+path)
	}
	return strings.Join(slices.Concat(shorten(tasks, most), shorten(writes, most), shorten(work.Actors, most)), ", ")
}

func shorten(list []string, most int) []string {
	if len(list) <= most {
		return list
	}
	return append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
}
