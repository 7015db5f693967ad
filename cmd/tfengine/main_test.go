package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfengine/tfengine/cluster"
)

// binary is the real program, built with the race detector if the tests are.
var binary string

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	// Many tests mostly wait. The command line, which is parsed later, overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(max(8, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "tfengine-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "tfengine")
	if err := build(binary, withRace()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	// Nobody reads an executor's stderr, so every process reports its races to a file.
	os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race"))
	os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	os.Setenv(cluster.KeyVariable, cluster.NewKey().Text())
	os.Unsetenv("TFENGINE_STATE")
	status := m.Run()
	races, _ := filepath.Glob(filepath.Join(dir, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		fmt.Fprintf(os.Stderr, "FAIL: a process reported a race\n%s", report)
		status = 1
	}
	return status
}

func build(path string, race bool) error {
	command := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(race), "-o", path, ".")
	if !race && withRace() {
		command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath") // as releases are built
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s%w", output, err)
	}
	return nil
}

var plainBinary = sync.OnceValues(func() (string, error) {
	if !withRace() {
		return binary, nil
	}
	return binary + "-plain", build(binary+"-plain", false)
})

// startPlain starts tfengine without the race detector, which multiplies the memory that a task uses.
func (s *sandbox) startPlain(args ...string) *proc {
	s.t.Helper()
	path, err := plainBinary()
	s.check(err)
	return s.startCommand(append([]string{path}, args...)...)
}

func withRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// TestScripts runs testdata/script. Beside testscript's own commands there are:
//
//	exits N PROGRAM ARGS...   like exec, and the exit status must be N
//	workers N FLAGS...        starts workers w1 to wN on loopback, and sets $JOIN
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:      "testdata/script",
		Deadline: time.Now().Add(3 * hangAfter),
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", os.Getenv("GORACE"))
			env.Setenv("TFENGINE_SPECIALISE", os.Getenv("TFENGINE_SPECIALISE"))
			env.Setenv(cluster.KeyVariable, os.Getenv(cluster.KeyVariable))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
			"workers": func(ts *testscript.TestScript, _ bool, args []string) {
				n, err := strconv.Atoi(args[0])
				ts.Check(err)
				box := &sandbox{t: scriptT{ts}, dir: ts.MkAbs(".")}
				ts.Setenv("JOIN", box.startWorkers(n, args[1:]...)[0].addr)
			},
		},
	})
}

type scriptT struct{ *testscript.TestScript }

func (scriptT) Helper()            {}
func (s scriptT) Cleanup(f func()) { s.Defer(f) }
