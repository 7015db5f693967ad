// Package ssh launches a worker on each of some hosts, through the user's own ssh.
// One connection a host finds or copies the binary, hands over the orders and then
// tethers the worker, which stops when the connection ends.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tfengine/tfengine/cluster/launch"
)

// mostStarting bounds the logins and copies under way. A jump host's sshd drops logins past ten.
const mostStarting = 8

// Launcher is a launch.Launcher.
type Launcher struct {
	hosts   []*host
	options []string
}

type host struct {
	name       string // as the user wrote it
	hasTimeout bool
}

// New returns a launcher that passes options to every ssh.
func New(names, options []string) *Launcher {
	l := &Launcher{options: options}
	for _, name := range names {
		l.hosts = append(l.hosts, &host{name: name})
	}
	return l
}

// Size is one worker a host.
func (l *Launcher) Size() (usual, most int) { return len(l.hosts), len(l.hosts) }

// Hosts asks ssh what its configuration makes of each name.
func (l *Launcher) Hosts(ctx context.Context) ([]string, error) {
	addresses := make([]string, len(l.hosts))
	var asking errgroup.Group
	asking.SetLimit(mostStarting)
	for i, h := range l.hosts {
		asking.Go(func() error {
			settings, err := launch.Output(launch.Command(ctx, "ssh", slices.Concat(l.options, []string{"-G", "--", h.name})...))
			for line := range strings.SplitSeq(settings, "\n") {
				switch name, value, _ := strings.Cut(line, " "); name {
				case "hostname":
					addresses[i] = value
				case "connecttimeout":
					h.hasTimeout = value != "none"
				}
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, fmt.Errorf("--ssh needs a working OpenSSH client; check it, its configuration and --ssh-args: %w", err)
	}
	return addresses, nil
}

// Keep fails if too few workers can start, or once all have gone.
func (l *Launcher) Keep(ctx context.Context, run launch.Run) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	type end struct {
		name string
		err  error
	}
	ends, starting := make(chan end), make(chan struct{}, mostStarting)
	for _, h := range l.hosts {
		go func() { ends <- end{h.name, l.connect(ctx, h, run, starting)} }()
	}
	var failure error
	possible := len(l.hosts)
	for left := len(l.hosts) - 1; left >= 0; left-- {
		e := <-ends
		if ctx.Err() != nil {
			continue
		}
		if _, joined := run.Fleet.Joined(e.name); !joined {
			possible--
		}
		switch {
		case possible < run.Least:
			failure = e.err
		case left == 0:
			failure = errors.Join(e.err, errors.New("no worker is left"))
		default:
			run.Warn(e.err.Error())
			continue
		}
		cancel(failure)
	}
	return failure
}
