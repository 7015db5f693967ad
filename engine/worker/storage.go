package worker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// SharedDepot is the storage of a local run's worker: its master's own.
type SharedDepot struct{ Depot *depot.Depot }

// Open returns the master's depot.
func (s SharedDepot) Open(*wire.MasterHello, func(wire.Report)) (*depot.Depot, error) {
	return s.Depot, nil
}

// Close leaves the depot to the master.
func (SharedDepot) Close(*depot.Depot, bool) {}

// Reclaim has nothing to free.
func (SharedDepot) Reclaim() {}

// keepUnfinished is how long a worker keeps the data of a job that might be resumed.
const keepUnfinished = 7 * 24 * time.Hour

const diskVersion = "v1"

// Disk is the storage of a cluster's worker: a folder for each job.
type Disk struct {
	dir  string
	self string
	dial func(ctx context.Context, addr string) (net.Conn, error)
	lock *os.File

	mu    sync.Mutex
	inUse map[string]bool
}

// NewDisk claims the first folder in root that no other worker is using, so
// that workers can share a state directory and a restarted one finds its data.
func NewDisk(root, self string, dial func(ctx context.Context, addr string) (net.Conn, error)) (*Disk, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	for n := 1; ; n++ {
		d := &Disk{dir: filepath.Join(root, fmt.Sprintf("%s-%d", host, n), diskVersion), self: self, dial: dial, inUse: map[string]bool{}}
		if err = os.MkdirAll(d.dir, 0o700); err == nil {
			d.lock, err = files.Lock(filepath.Join(filepath.Dir(d.dir), "lock"))
		}
		if err == nil {
			d.remove(keepUnfinished)
			return d, nil
		}
		if !errors.Is(err, files.ErrLocked) {
			return nil, fmt.Errorf("cannot keep state in %s: %w; choose another place with --state", root, err)
		}
	}
}

// CleanDisks frees the data of the workers in root that are not running.
func CleanDisks(root string) (err error) {
	folders, _ := os.ReadDir(root) // there may have been no worker
	for _, folder := range folders {
		data, lockPath := filepath.Join(root, folder.Name(), diskVersion), filepath.Join(root, folder.Name(), "lock")
		if _, missing := os.Stat(lockPath); missing != nil {
			continue
		}
		if lock, busy := files.Lock(lockPath); busy == nil {
			err = errors.Join(err, files.RemoveAll(data), lock.Close())
		}
	}
	return err
}

// Open returns the depot of a job, with the blobs that earlier links left.
func (d *Disk) Open(hello *wire.MasterHello, report func(wire.Report)) (*depot.Depot, error) {
	if !wire.SafeName(hello.Job) || strings.Contains(hello.Job, "/") {
		return nil, fmt.Errorf("%q is not the name of a job", hello.Job)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	blobs, scratch := filepath.Join(d.dir, hello.Job, "blobs"), filepath.Join(d.dir, hello.Job, "scratch")
	if err := errors.Join(files.RemoveAll(scratch), os.MkdirAll(blobs, 0o700), os.MkdirAll(scratch, 0o700)); err != nil {
		return nil, err
	}
	d.inUse[hello.Job] = true
	return depot.New(depot.Config{
		Job: hello.Job, Blobs: blob.At(blobs), Scratch: scratch, Self: d.self, Master: hello.Addr, Dial: d.dial,
		Fetched: func(bytes int64) { report(wire.Report{Fetched: bytes}) },
		Holds:   func(id blob.ID) { report(wire.Report{Holds: []blob.ID{id}}) },
	}), nil
}

// Close keeps a job's blobs for a later resume, unless it succeeded.
func (d *Disk) Close(closing *depot.Depot, forget bool) {
	unwanted := closing.Scratch
	if forget {
		unwanted = filepath.Dir(unwanted)
	}
	_ = files.RemoveAll(unwanted) // what is left goes when it is old
	d.mu.Lock()
	delete(d.inUse, closing.Job)
	d.mu.Unlock()
	d.remove(keepUnfinished)
}

// Reclaim removes the data of every job that is not running.
func (d *Disk) Reclaim() { d.remove(0) }

func (d *Disk) remove(olderThan time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	folders, _ := os.ReadDir(d.dir) // this is only tidying
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && !d.inUse[folder.Name()] && time.Since(info.ModTime()) >= olderThan {
			_ = files.RemoveAll(filepath.Join(d.dir, folder.Name()))
		}
	}
}
