// Package depot is one node's share of a job's data. It makes any Source
// readable on this machine, from the user's files, its blobs or another node,
// and serves other nodes. A local run's master and worker share one depot.
//
// A depot serves only blobs and the files that its job named, by ID; no request
// holds a path.
package depot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// Config places a depot in its job.
type Config struct {
	Job     string
	Blobs   *blob.Store
	Scratch string
	Self    string // this node's address
	Master  string
	Shared  []string                                                 // on the master: folders that every worker sees
	Dial    func(ctx context.Context, addr string) (net.Conn, error) // nil in a local run
	Route   func(id blob.ID, asker string) string                    // on the master
	Fetched func(bytes int64)                                        // told of each transfer
	Holds   func(blob.ID)                                            // told of each copy that is fetched
}

// Depot is safe for concurrent use.
type Depot struct {
	Config
	named    sync.Map // blob.ID → namedFile
	objects  sync.Map // blob.ID → *s3.Object
	copied   sync.Map // a file's blob.ID → the ID of its copy in Blobs
	fetching sync.Map // blob.ID → chan struct{}, closed when the fetch ends
	shunned  sync.Map // address → time.Time until which it is tried last
	bands    bands

	relayObjects atomic.Bool // this worker cannot read S3 itself
}

type namedFile struct {
	path, name string
	stamp      files.Stamp
}

// New returns an empty depot.
func New(config Config) *Depot { return &Depot{Config: config} }

// Name makes one version of a user's file part of the job.
func (d *Depot) Name(path, name string, info files.Info) wire.Source {
	digest := taskkey.Digest{}.Text(path).Int(info.Size).Int(info.Modified).Int(info.Changed).Int(int64(info.Inode))
	id := blob.ID{Hash: digest.Sum()}
	d.named.Store(id, namedFile{path, name, info.Stamp})
	return wire.Source{Kind: wire.File, Name: name, Size: info.Size, ID: id, Executable: info.Executable, Place: d.sharedPlace(path, info.Stamp)}
}

// NamedPaths calls visit with the path of each file that the job has named.
func (d *Depot) NamedPaths(visit func(path string) (more bool)) {
	d.named.Range(func(_, file any) bool { return visit(file.(namedFile).path) })
}

// InputError is a fault of an input itself, which no retry can mend.
type InputError string

func (e InputError) Error() string { return string(e) }

func (f namedFile) check() error {
	info, err := files.Stat(f.path)
	if err != nil {
		return InputError(err.Error())
	}
	if info.Stamp != f.stamp {
		return InputError(f.name + " changed while the job was reading it")
	}
	return nil
}

// Drop deletes this node's copy of a blob or file.
func (d *Depot) Drop(id blob.ID) {
	if copied, ok := d.copied.LoadAndDelete(id); ok {
		id = copied.(blob.ID)
	}
	d.bands.forget(id)
	d.Blobs.Remove(id)
}

// DropAll drops several at a time, because freeing the pages of a large file takes long.
func (d *Depot) DropAll(ids []blob.ID) {
	const lanes = 4
	if len(ids) == 0 {
		return
	}
	var others sync.WaitGroup
	for share := range slices.Chunk(ids[1:], len(ids)/lanes+1) {
		others.Go(func() {
			for _, id := range share {
				d.Drop(id)
			}
		})
	}
	d.Drop(ids[0])
	others.Wait()
}

// Tidy removes what only the run that has ended could use: its copies of the
// user's files, and what killed tasks were writing.
func (d *Depot) Tidy() {
	d.copied.Range(func(id, _ any) bool {
		d.Drop(id.(blob.ID))
		return true
	})
	d.Blobs.RemoveDrafts()
}

// stored returns the blob that holds leaf, or blob.ErrMissing.
func (d *Depot) stored(leaf *wire.Source) (files.Section, error) {
	section, err := d.Blobs.Get(d.blobOf(leaf.ID))
	section.Name = leaf.Name
	return section, err
}

// blobOf gives the ID of a file's copy, and leaves any other as it is.
func (d *Depot) blobOf(id blob.ID) blob.ID {
	if copied, ok := d.copied.Load(id); ok {
		return copied.(blob.ID)
	}
	return id
}

// Keep returns this node's own read-only copy of a file or blob, getting one if need be.
func (d *Depot) Keep(ctx context.Context, leaf *wire.Source) (files.Section, error) {
	for {
		if section, err := d.stored(leaf); err == nil {
			return section, nil
		}
		done := make(chan struct{})
		if other, busy := d.fetching.LoadOrStore(leaf.ID, done); busy {
			if err := await(ctx, other); err != nil {
				return files.Section{}, err
			}
			continue
		}
		err := d.obtain(ctx, leaf)
		d.fetching.Delete(leaf.ID)
		close(done)
		if err != nil {
			return files.Section{}, err
		}
		if d.Holds != nil {
			d.Holds(leaf.ID)
		}
	}
}

func await(ctx context.Context, fetch any) error {
	select {
	case <-fetch.(chan struct{}):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *Depot) obtain(ctx context.Context, leaf *wire.Source) error {
	add := func(write func(io.Writer) error) error {
		owner := leaf.ID.Owner
		if leaf.Kind == wire.File {
			owner = leaf.ID.Hash.Uint64() // so that dropping one file leaves its twin
		}
		id, err := d.Blobs.Write(owner, func(draft *blob.Draft) error {
			// The master fetches to save or to publish.
			if d.Self == d.Master && leaf.Kind == wire.Blob || leaf.Size >= uncachedFrom {
				draft.ExpectSync()
			}
			return write(draft)
		})
		switch {
		case err != nil:
		case leaf.Kind == wire.File:
			d.copied.Store(leaf.ID, id)
		case id != leaf.ID:
			d.Blobs.Remove(id)
			err = fmt.Errorf("%s arrived damaged", leaf.Name)
		}
		return err
	}
	if file, ok := d.userFile(leaf); ok {
		return add(func(w io.Writer) error {
			err := files.Copy(w, files.Section{Name: file.name, Path: file.path, Length: file.stamp.Size})
			if err != nil && !files.IsFull(err) {
				err = InputError(err.Error())
			}
			return errors.Join(file.check(), err)
		})
	}
	whole := *leaf
	whole.View = wire.View{}
	return d.fetch(ctx, []wire.Source{whole}, d.parentFor(ctx, leaf), func(r io.Reader, sizes []int64, end func() error) error {
		return add(func(w io.Writer) error {
			if _, err := io.CopyN(w, r, sizes[0]); err != nil {
				return err
			}
			return end()
		})
	})
}
