package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// stopPatience is how long workers get to end by themselves.
const stopPatience = 10 * time.Second

// Command is exec.CommandContext, out of reach of the terminal's Ctrl-C: the run decides what that ends.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, stopPatience
	return cmd
}

// Output runs a short command. Its error holds what the command said.
func Output(cmd *exec.Cmd) (string, error) {
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s failed (%w)%s", cmd.Args[0], err, Indent(string(exit.Stderr)))
	}
	return string(output), err
}

// Tether returns the stdin of a Command that carries tethered workers. The end of
// its context closes that, and the command is killed only if it lingers.
func Tether(cmd *exec.Cmd) (io.Writer, error) {
	stdin, err := cmd.StdinPipe()
	if err == nil {
		cmd.Cancel = stdin.Close
	}
	return stdin, err
}

// Tail keeps the last words of a process.
type Tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const most = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, p...)
	t.last = t.last[max(0, len(t.last)-most):]
	return len(p), nil
}

// String returns them indented.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Indent(string(t.last))
}
