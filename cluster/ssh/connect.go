package ssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/cluster/launch"
)

// The host's script reports in lines that start with marker, among whatever its login scripts print.
const marker = "tfengine-says "

// script runs on the host with the binary's hash, size and platform as arguments. It is
// one line with no single quote, backslash or "!", so that any login shell passes it on.
// Nothing is sent to it unasked, since head may read past what it needs.
const script = launch.PlatformScript + `builds=${XDG_CACHE_HOME:-$HOME/.cache}/tfengine/builds; binary=$builds/$1; ` +
	`if [ "$platform" = "$3" ]; then ` +
	`[ -x "$binary" ] || { mkdir -p "$builds" && draft=$(mktemp "$builds/draft.XXXXXX") && echo "` + marker + `send" && ` +
	`head -c "$2" >"$draft" && [ $(wc -c <"$draft") -eq "$2" ] && chmod 700 "$draft" && mv -f "$draft" "$binary"; } || ` +
	`{ rm -f "$draft"; echo "cannot copy tfengine to $builds; make room there, or set XDG_CACHE_HOME on the host" >&2; exit 1; }; ` +
	`touch -c "$binary"; ` + launch.PruneScript +
	`else binary=$(command -v tfengine) || { echo "the host is $platform and this binary is for $3; ` +
	`install the same release for $platform there, as tfengine on the PATH" >&2; exit 1; }; fi; ` +
	`echo "` + marker + `ready"; exec "$binary" ` + launch.WorkerCommand

// loginFailed is ssh's own exit status.
const loginFailed = 255

func (l *Launcher) arguments(h *host, binary launch.Binary, size int64) []string {
	// Nobody could answer many hosts' prompts at once, and a terminal would alter the binary.
	own := []string{"-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes"}
	if !h.hasTimeout {
		own = append(own, "-o", "ConnectTimeout=20")
	}
	command := fmt.Sprintf("exec sh -c '%s' sh %s %d %s", script, binary.Hash, size, launch.Platform)
	return slices.Concat(l.options, own, []string{"--", h.name, command})
}

// connect runs a host's worker, and returns why it ended. It holds a place in starting until the worker starts.
func (l *Launcher) connect(ctx context.Context, h *host, run launch.Run, starting chan struct{}) error {
	starting <- struct{}{}
	started := sync.OnceFunc(func() { <-starting })
	defer started()
	binary, err := os.Open(run.Binary.Path)
	if err != nil {
		return err
	}
	defer binary.Close()
	info, err := binary.Stat()
	if err != nil {
		return err
	}
	var said launch.Tail
	cmd := launch.Command(ctx, "ssh", l.arguments(h, run.Binary, info.Size())...)
	cmd.Stderr = &said
	stdin, stdinErr := launch.Tether(cmd)
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Until there is a worker to wait for, the end of the run kills ssh at once.
	spare := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() }) // it may have ended
	defer spare()
	ready := prepare(stdout, stdin, binary)
	if started(); ready && spare() {
		run.Orders.Name, run.Orders.Tethered = h.name, true
		_, _ = io.WriteString(stdin, run.Orders.Line()) // if ssh has gone, Wait says why
	}
	err = cmd.Wait()
	_, joined := run.Fleet.Joined(h.name)
	return explain(h.name, err, joined, &said)
}

// prepare answers the script until it is ready for orders, or has ended.
func prepare(stdout io.Reader, stdin io.Writer, binary io.Reader) (ready bool) {
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return false
		}
		switch _, word, _ := strings.Cut(line, marker); word {
		case "send\n":
			_, _ = io.Copy(stdin, binary) // the script checks what arrived
		case "ready\n":
			return true
		}
	}
}

func explain(name string, err error, joined bool, said fmt.Stringer) error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case joined:
		return fmt.Errorf("the worker on %s has ended%s", name, said)
	case exited && exit.ExitCode() == loginFailed:
		return fmt.Errorf("cannot log in to %s:%s\ncheck that `ssh %[1]s true` works with no prompt, or leave the host out", name, said)
	default:
		return fmt.Errorf("cannot start a worker on %s:%s", name, said)
	}
}
