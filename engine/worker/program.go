package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfengine/tfengine/engine/executor"
	"github.com/tfengine/tfengine/engine/outcome"
	"github.com/tfengine/tfengine/engine/process"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
)

// Exit codes for a program that could not start, as in a shell.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

func (f *focus) runProgram() (result wire.Result, err error) {
	b, err := f.session.takeBay()
	if err != nil {
		return result, err
	}
	defer f.session.returnBay(b)
	if err := f.stage(b.work); err != nil {
		return result, err
	}
	command, err := f.command(b)
	if err != nil {
		return result, err
	}
	var meter outcome.Meter
	var stderr outcome.Tail
	stdout := &outcome.Sink{Name: wire.Stdout, Blobs: f.session.depot.Blobs}
	defer stdout.Discard()
	b.lines = statusLines{meter: &meter}

	var feed outcome.Feed
	endRelay := f.relay(&feed)
	result.Failure, err = f.execute(command, b, feed.Stdout(stdout), feed.Stderr(&stderr))
	endRelay()
	b.lines.flush()
	if err = errors.Join(err, stdout.Err(), f.verifyInputs()); err == nil && result.Failure == nil && f.ctx.Err() == nil {
		collector := outcome.Collector{Blobs: stdout.Blobs, Owner: f.Seed, Work: b.work}
		result.Outputs, err = collector.Collect([]*outcome.Sink{stdout}, f.Task.Files)
		if result.Counters = meter.Counters(); err == nil {
			return result, nil
		}
	}
	if result.Failure == nil {
		result.Failure = &wire.Failure{}
	}
	result.Failure.Stderr = stderr.String()
	result.Failure.DiskFull = outcome.BlamesDisk(f.Task, result.Failure, b.work)
	return result, err
}

func (f *focus) command(b *bay) (command process.Command, err error) {
	command.Owner, command.Dir = f.session.hello.Job, b.work
	if spec := f.Task.Files; spec != nil && spec.Cwd != "" {
		if info, err := files.Stat(spec.Cwd); err != nil || !info.Dir {
			return command, fmt.Errorf("its cwd %s is not a directory on this worker", spec.Cwd)
		}
		command.Dir = spec.Cwd
	}
	for _, arg := range f.Task.Program.Args {
		// A relative path is the same on every worker, so output that shows it is too.
		if arg.Staged && command.Dir != b.work {
			arg.Text = filepath.Join(b.work, arg.Text)
		}
		command.Args = append(command.Args, arg.Text)
	}
	if len(command.Args) == 0 {
		return command, errors.New("it has no command")
	}
	own := []string{"PWD=" + command.Dir, "TF_STATUS=" + b.statusPath}
	command.Env = f.session.worker.environment(slices.Concat(own, f.env, executor.Environment(f.Assignment))...)
	command.Path = lookPath(command)
	return command, nil
}

// lookPath searches the task's own PATH, which exec.LookPath cannot.
func lookPath(command process.Command) string {
	name := command.Args[0]
	if strings.Contains(name, "/") {
		return name
	}
	for _, setting := range command.Env {
		if list, ok := strings.CutPrefix(setting, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				if !filepath.IsAbs(dir) {
					dir = filepath.Join(command.Dir, dir)
				}
				if info, err := files.Stat(filepath.Join(dir, name)); err == nil && info.Executable && !info.Dir {
					return filepath.Join(dir, name)
				}
			}
		}
	}
	return ""
}

// execute runs a command to its end, and returns a failure if it did not succeed.
func (f *focus) execute(command process.Command, b *bay, stdout, stderr io.Writer) (*wire.Failure, error) {
	if command.Path == "" {
		return &wire.Failure{Reason: wire.ReasonExit, ExitCode: exitNotFound, Message: fmt.Sprintf("%q is not found in PATH", command.Args[0])}, nil
	}
	stdin, err := f.openStdin()
	if err != nil {
		return nil, err
	}
	streams, err := b.connect(stdin, stdout, stderr)
	defer streams.close()
	if err := errors.Join(err, f.ctx.Err()); err != nil {
		return nil, err
	}
	command.Files = streams.child[:]
	group, err := f.session.worker.keeper.Start(command)
	if err != nil {
		return cannotStart(command, err), nil
	}
	defer group.Close()
	defer f.oversee(group, b.lines.meter.Status)()
	exit := streams.await(group)
	if busy := awaitChildren(group, streams); busy && exit.Code == 0 {
		return nil, errors.New("it ended while a process that it started was still working; wait for that process")
	}
	group.Close()
	if err := streams.finish(); err != nil {
		return nil, err
	}
	return judge(exit, f.Task.Needs.Memory), nil
}

func cannotStart(command process.Command, err error) *wire.Failure {
	failure := &wire.Failure{Reason: wire.ReasonExit, ExitCode: exitCannotRun, Message: fmt.Sprintf("cannot start %s: %v", command.Args[0], err)}
	if errors.Is(err, os.ErrNotExist) {
		failure.ExitCode = exitNotFound
		failure.Message += " (or the interpreter on its #! line is missing, as when that line ends in CRLF)"
	}
	return failure
}

func judge(exit process.Exit, memory int64) *wire.Failure {
	switch {
	case memory > 0 && exit.Peak > memory:
		return failureOf(overReservation(exit.Peak, memory))
	case exit.Signal != 0:
		return &wire.Failure{Reason: wire.ReasonExit, ExitCode: exit.Code, Message: fmt.Sprintf("ended by signal %d (%v)", exit.Signal, exit.Signal)}
	case exit.Code != 0:
		return &wire.Failure{Reason: wire.ReasonExit, ExitCode: exit.Code, Message: fmt.Sprintf("exit code %d", exit.Code)}
	}
	return nil
}

func (f *focus) openStdin() (sections []files.Section, err error) {
	if f.Task.Files != nil {
		for _, ref := range f.Task.Files.Stdin {
			more, err := f.open(ref)
			if err != nil {
				return nil, err
			}
			sections = append(sections, more...)
		}
	}
	return sections, nil
}
