package launch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tfengine/tfengine/cluster"
)

const joinPatience = 15 * time.Second

// ReadOrders starts a worker's side. The context ends when a tethered worker's stdin does.
func ReadOrders(stdin io.Reader) (context.Context, Orders, error) {
	var orders Orders
	in := bufio.NewReader(stdin)
	if line, err := in.ReadBytes('\n'); err != nil || json.Unmarshal(line, &orders) != nil {
		return nil, orders, errors.New("no orders came from the run; only run --ssh and run --slurm use this command")
	}
	if !orders.Tethered {
		return context.Background(), orders, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, in) // an error is an end too
	}()
	return ctx, orders, nil
}

// Join starts the worker's node in the run's cluster.
func (o Orders) Join(ctx context.Context, build string) (*cluster.Node, error) {
	key, err := cluster.ParseKey(o.Key)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	node, err := cluster.Start(ctx, cluster.Config{
		Listen: o.Listen, Join: []string{o.Master}, Key: key, Build: build, Worker: true, Patient: true,
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the run does not answer at UDP address %s; if a firewall blocks that, choose open ports with "+
			"--listen and --worker-listen; if the address is wrong from here, give the right one with --advertise", o.Master)
	}
	return node, err
}

// StateDir returns the worker's state folder and a function to call when it ends.
// The default is never in the home directory, which machines often share over NFS.
func (o Orders) StateDir() (dir string, release func(), err error) {
	release = func() {}
	switch {
	case o.Disposable:
		parent := cmp.Or(o.State, os.Getenv("SLURM_TMPDIR"), os.TempDir())
		if err = os.MkdirAll(parent, 0o700); err == nil {
			dir, err = os.MkdirTemp(parent, "tfengine-")
		}
		release = func() { _ = os.RemoveAll(dir) } // nobody is left to tell
	case o.State != "":
		dir, err = o.State, os.MkdirAll(o.State, 0o700)
	default:
		dir = filepath.Join(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), fmt.Sprint("tfengine-", os.Getuid()))
		err = claim(dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot keep state: %w; choose another place with --worker-state", err)
	}
	return dir, release, nil
}

// claim makes a private folder where another user may have come first.
func claim(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid()) {
		return fmt.Errorf("%s is not a folder of yours", dir)
	}
	return err
}
