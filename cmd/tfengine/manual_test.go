package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestManual runs the examples of each page in order, in a copy of testdata/manual.
// The words after a block's opening fence say what it is:
//
//	lua, sh          run as a controller, or by bash -e
//	... fails        it must fail, and its output is its stderr
//	... norun        it needs other machines or tools, so only its syntax is checked
//	... file=PATH    saved there
//	text output      what the example before it prints: runs of blanks are equal, and ... is anything
//	text repl        a session, in which what follows "> " and ">> " is typed
func TestManual(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := reader{sandbox: newSandbox(t), t: t}
			r.env = []string{"XDG_CONFIG_HOME=" + t.TempDir()}
			r.check(os.CopyFS(r.dir, os.DirFS("testdata/manual")))
			text, err := os.ReadFile(page)
			r.check(err)
			if _, err := exec.LookPath("python3"); err != nil && strings.Contains(string(text), "python3") {
				t.Skip("its examples need python3")
			}
			for _, b := range blocksOf(filepath.Base(page), string(text)) {
				r.follow(b)
			}
		})
	}
}

type block struct {
	place, language, text string
	words                 []string
}

func blocksOf(page, text string) (blocks []block) {
	fenced := regexp.MustCompile("(?ms)^( *)```([^\n]*)\n(.*?)^ *```$")
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		language, words, _ := strings.Cut(text[at[4]:at[5]], " ")
		body := strings.ReplaceAll(text[at[6]-1:at[7]], "\n"+text[at[2]:at[3]], "\n")[1:]
		blocks = append(blocks, block{fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:at[0]], "\n")), language, body, strings.Fields(words)})
	}
	return blocks
}

// reader does what a page says.
type reader struct {
	*sandbox
	t       *testing.T
	printed string // by the latest example
}

// leavesTheSandbox matches examples that would use the network or change the machine.
var leavesTheSandbox = regexp.MustCompile(`(?m)://|--join|--listen|tfengine (worker|ui)\b|--(ssh|slurm|kubernetes|ui)\b|^(go|sudo|apt-get|micromamba|ssh|sbatch|kubectl) `)

func (r *reader) follow(b block) {
	is := func(word string) bool { return slices.Contains(b.words, word) }
	isCode := b.language == "lua" || b.language == "sh"
	switch path, isFile := strings.CutPrefix(strings.Join(b.words, " "), "file="); {
	case isFile:
		r.write(path, b.text)
	case is("output"):
		r.compare(b, r.printed, b.text)
	case is("repl"):
		r.replay(b)
	case !isCode:
	case is("norun"):
		r.execute(b, []string{binary, "check"}, []string{"bash", "-n"})
	case leavesTheSandbox.MatchString(b.text):
		r.t.Errorf("%s: mark this example norun, since it has %q", b.place, leavesTheSandbox.FindString(b.text))
	default:
		r.execute(b, []string{binary, "run"}, []string{"bash", "-e", "-o", "pipefail"})
	}
}

func (r *reader) execute(b block, forLua, forShell []string) {
	name, fails := "example."+b.language, slices.Contains(b.words, "fails")
	r.write(name, b.text)
	p := r.startCommand(append(map[string][]string{"lua": forLua, "sh": forShell}[b.language], name)...)
	if status := p.wait(); (status != 0) != fails {
		r.t.Errorf("%s: exit status %d: %s", b.place, status, p)
	}
	if r.printed = p.stdout.String(); fails {
		r.printed = p.stderr.String()
	}
}

func (r *reader) replay(b block) {
	var typed, shown string
	for line := range strings.Lines(b.text) {
		if prompt, text, _ := strings.Cut(line, " "); prompt == ">" || prompt == ">>" {
			typed += text
		} else {
			shown += line
		}
	}
	r.write("typed.lua", typed)
	p := r.startCommand("bash", "-c", "exec tfengine repl --quiet <typed.lua 2>&1")
	r.compare(b, p.expect(0), shown)
}

func (r *reader) compare(b block, got, want string) {
	squeeze := func(text string) string {
		var lines []string
		for line := range strings.Lines(strings.TrimSpace(text)) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return strings.Join(lines, "\n")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(want)), `\.\.\.`, ".*")
	if !regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(squeeze(got)) {
		r.t.Errorf("%s: it prints\n%s\nbut the page says\n%s", b.place, got, want)
	}
}
