package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/tfengine/tfengine/script/lint"
	examples "github.com/tfengine/tfengine/scripts-examples"
)

// listedScript is a script that can be run by its bare name.
type listedScript struct {
	name, summary string
	builtin       bool
}

// listScripts returns those in ./scripts, then the built-in ones that they do not hide.
func listScripts() (list []listedScript) {
	for i, dir := range []fs.FS{os.DirFS(scriptsDir), examples.Files} {
		names, _ := fs.Glob(dir, "*.lua") // the pattern is valid
		for _, name := range names {
			source, err := fs.ReadFile(dir, name)
			if err == nil && !slices.ContainsFunc(list, func(s listedScript) bool { return s.name == name }) {
				list = append(list, listedScript{name, summaryOf(string(source)), i > 0})
			}
		}
	}
	return list
}

// summaryOf returns the first line of text in the comment that opens a script.
func summaryOf(source string) string {
	inBlock := false
	for line := range strings.Lines(strings.TrimPrefix(source, "\ufeff")) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#!") || strings.HasPrefix(line, "---@") {
			continue
		}
		if !inBlock && !strings.HasPrefix(line, "--") {
			break
		}
		if line, opens := strings.CutPrefix(line, "--[["); opens || inBlock {
			text, _, closes := strings.Cut(line, "]]")
			if inBlock = !closes; strings.Trim(text, "- ") != "" {
				return strings.Trim(text, "- ")
			}
		} else if text := strings.TrimLeft(line, "- \t"); text != "" {
			return text
		}
	}
	return ""
}

func scriptsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "scripts",
		Short: "List the controllers in ./scripts and the built-in ones",
		Args:  cobra.NoArgs,
		RunE: action(func(*cobra.Command, []string) error {
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, s := range listScripts() {
				place := "./" + scriptsDir
				if s.builtin {
					place = "built in"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", printable(s.name), place, printable(s.summary))
			}
			return table.Flush()
		}),
	}
}

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check SCRIPT...",
		Short: "Find mistakes in controllers without running them",
		Long: "Find syntax errors, unknown globals, missing modules, and misspelt fields and setters of commands,\n" +
			"in each SCRIPT and in the modules that it requires. Nothing is run.",
		DisableFlagsInUseLine: true,
		RunE: action(func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("check needs a script, as in: tfengine check hello.lua")
			}
			return checkScripts(args)
		}),
	}
}

func checkScripts(names []string) error {
	var found []lint.Mistake
	for _, name := range names {
		script, err := findScript(name)
		if err != nil {
			return err
		}
		for _, mistake := range lint.Script(script.name, script.source, script.dirs) {
			if !slices.Contains(found, mistake) { // scripts may share a module
				found = append(found, mistake)
				fmt.Fprintln(os.Stderr, printable(mistake.String()))
			}
		}
	}
	if len(found) > 0 {
		return errors.New("found " + english.Plural(len(found), "mistake", ""))
	}
	fmt.Fprintln(os.Stderr, "tfengine: found no mistakes")
	return nil
}
