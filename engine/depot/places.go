package depot

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/s3"
)

// NameObject makes one version of an object in S3 part of the job.
func (d *Depot) NameObject(object s3.Object) wire.Source {
	id := blob.ID{Hash: taskkey.Digest{}.Text(object.URL).Text(object.ETag).Int(object.Size).Sum()}
	d.objects.Store(id, &object)
	return wire.Source{Kind: wire.File, Name: object.URL, Size: object.Size, ID: id, Place: &wire.Place{Object: &object}}
}

// NamedObjects calls visit with the URL of each object that the job has named.
func (d *Depot) NamedObjects(visit func(url string) (more bool)) {
	d.objects.Range(func(_, object any) bool { return visit(object.(*s3.Object).URL) })
}

// sharedPlace says where workers see a file, if it is on a shared file system.
func (d *Depot) sharedPlace(path string, stamp files.Stamp) *wire.Place {
	isAbove := func(dir string) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(filepath.Clean(dir), "/")+"/")
	}
	if !slices.ContainsFunc(d.Shared, isAbove) {
		return nil
	}
	return &wire.Place{Path: path, Size: stamp.Size, Modified: stamp.Modified, Changed: stamp.Changed}
}

// userFile returns the user's own file if this node can read it in place. A worker
// that sees another version, as it may for a while on NFS, gets it from the master.
func (d *Depot) userFile(leaf *wire.Source) (namedFile, bool) {
	if file, ok := d.named.Load(leaf.ID); ok {
		return file.(namedFile), true
	}
	place := leaf.Place
	if place == nil || place.Path == "" {
		return namedFile{}, false
	}
	info, err := files.Stat(place.Path)
	same := err == nil && info.Size == place.Size && info.Modified == place.Modified && info.Changed == place.Changed
	return namedFile{place.Path, leaf.Name, info.Stamp}, same
}

// object returns where in S3 a leaf is, or nil.
func (d *Depot) object(leaf *wire.Source) *s3.Object {
	if object, ok := d.objects.Load(leaf.ID); ok {
		return object.(*s3.Object)
	}
	if leaf.Place != nil {
		return leaf.Place.Object
	}
	return nil
}

// download gets leaves from S3, and reports false if the master should be asked
// instead, as it is by a worker that has no credentials.
func (d *Depot) download(ctx context.Context, leaves []wire.Source, receive receiver) (settled bool, err error) {
	if d.object(&leaves[0]) == nil || d.relayObjects.Load() {
		return false, nil
	}
	sizes := make([]int64, len(leaves))
	for i := range leaves {
		if leaves[i].View.Part > 0 {
			return true, InputError(leaves[i].Name + " is in S3, where partitions cannot be read")
		}
		sizes[i] = leaves[i].View.Clip(d.object(&leaves[i]).Size)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		var err error
		for i := 0; i < len(leaves) && err == nil; i++ {
			err = d.object(&leaves[i]).Copy(ctx, w, leaves[i].View.Offset, sizes[i])
		}
		w.CloseWithError(err)
	}()
	switch err = receive(r, sizes, func() error { return nil }); {
	case ctx.Err() != nil:
		return true, context.Cause(ctx)
	case err == nil || files.IsFull(err):
		return true, err
	case d.Self == d.Master || errors.Is(err, s3.ErrChanged):
		return true, InputError(err.Error())
	}
	d.relayObjects.Store(true)
	return false, nil
}
