package s3

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/tfengine/tfengine/store/files"
)

const (
	// mark is the metadata by which tfengine knows the objects that it wrote.
	mark        = "Tfengine"
	markVersion = "1"
	successName = "_SUCCESS"

	leastPart = 16 << 20
	mostParts = 10_000
	parallel  = 8
)

var marked = minio.PutObjectOptions{UserMetadata: map[string]string{mark: markVersion}}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// CheckTarget says why a file, or a folder if dir is set, may not be published at target.
func CheckTarget(ctx context.Context, target string, dir bool) error {
	p, err := configured().at(target)
	if err != nil {
		return err
	}
	if !dir && strings.HasSuffix(target, "/") {
		return fmt.Errorf("%s is a folder; name the object to write", target)
	}
	if keys, err := p.replaceable(ctx, dir); err != nil || !dir || len(keys) > 0 || p.key == "" {
		return err
	}
	if info, err := p.StatObject(ctx, p.bucket, p.key, minio.StatObjectOptions{}); err == nil && info.Size > 0 {
		return fmt.Errorf("%s is an object, and the output is a folder; remove it or choose another name", target)
	}
	return nil
}

// replaceable returns the keys in the folder, if tfengine wrote all of them.
func (p place) replaceable(ctx context.Context, dir bool) (keys []string, err error) {
	objects, err := p.list(ctx, p.folder())
	if err != nil {
		return nil, err
	}
	if !dir && (len(objects) > 0 || p.key == "") {
		return nil, fmt.Errorf("%s is a folder; name the object to write", p.url(p.key))
	}
	for _, object := range objects {
		keys = append(keys, strings.TrimPrefix(object.URL, p.url("")))
	}
	return keys, each(ctx, keys, func(ctx context.Context, key string) error {
		info, err := p.StatObject(ctx, p.bucket, key, minio.StatObjectOptions{})
		if err == nil && info.UserMetadata[mark] == "" {
			return fmt.Errorf("%s holds %q, which tfengine did not write; remove the folder or choose another", p.url(p.key), key[len(p.folder()):])
		}
		return p.explain(err)
	})
}

// upload is a file on its way to a key. Its parts stay invisible until it is completed.
type upload struct {
	path, key string
	size      int64
	id        string
	parts     []minio.CompletePart
}

// Publish copies a local file or directory to target. All bytes are uploaded before
// any object appears or goes, and a folder's _SUCCESS is absent while it changes.
func Publish(ctx context.Context, local, target string) error {
	p, err := configured().at(target)
	if err != nil {
		return err
	}
	uploads, dir, err := p.plan(local)
	if err != nil {
		return err
	}
	old, err := p.replaceable(ctx, dir)
	if err != nil {
		return err
	}
	defer p.abort(uploads)
	if err := p.stage(ctx, uploads); err != nil {
		return p.explain(err)
	}
	// Once begun, the switch is quick, and better finished than interrupted.
	return p.explain(p.commit(context.WithoutCancel(ctx), uploads, old))
}

func (p place) plan(local string) (uploads []*upload, dir bool, err error) {
	info, err := files.Stat(local)
	if err != nil || !info.Dir {
		return []*upload{{path: local, key: p.key, size: info.Size}}, false, err
	}
	entries, err := files.Walk(local)
	for _, entry := range entries {
		if !entry.Dir {
			uploads = append(uploads, &upload{path: filepath.Join(local, entry.Name), key: p.folder() + entry.Name, size: entry.Size})
		}
	}
	return uploads, true, err
}

func (p place) stage(ctx context.Context, uploads []*upload) error {
	type part struct {
		*upload
		index        int
		offset, size int64
	}
	var parts []part
	for _, u := range uploads {
		partSize := max(leastPart, (u.size+mostParts-1)/mostParts)
		for offset := int64(0); offset < u.size; offset += partSize {
			parts, u.parts = append(parts, part{u, len(u.parts), offset, min(partSize, u.size-offset)}), append(u.parts, minio.CompletePart{})
		}
	}
	err := each(ctx, uploads, func(ctx context.Context, u *upload) (err error) {
		// Not to be cancelled: an upload whose ID never arrives cannot be aborted.
		if u.size > 0 && ctx.Err() == nil {
			u.id, err = p.NewMultipartUpload(context.WithoutCancel(ctx), p.bucket, u.key, marked)
		}
		return err
	})
	if err != nil {
		return err
	}
	return each(ctx, parts, func(ctx context.Context, part part) error {
		file, err := os.Open(part.path)
		if err != nil {
			return err
		}
		defer file.Close()
		content := io.NewSectionReader(file, part.offset, part.size)
		sent, err := p.PutObjectPart(ctx, p.bucket, part.key, part.id, part.index+1, content, part.size, minio.PutObjectPartOptions{})
		part.parts[part.index] = minio.CompletePart{PartNumber: part.index + 1, ETag: sent.ETag}
		return err
	})
}

func (p place) commit(ctx context.Context, uploads []*upload, old []string) error {
	success := p.folder() + successName
	remove := func(ctx context.Context, key string) error {
		return p.RemoveObject(ctx, p.bucket, key, minio.RemoveObjectOptions{})
	}
	if slices.Contains(old, success) {
		if err := remove(ctx, success); err != nil {
			return err
		}
	}
	var first, last []*upload
	stays := map[string]bool{success: true}
	for _, u := range uploads {
		if stays[u.key] = true; u.key == success {
			last = append(last, u)
		} else {
			first = append(first, u)
		}
	}
	if err := each(ctx, first, p.complete); err != nil {
		return err
	}
	if err := each(ctx, slices.DeleteFunc(old, func(key string) bool { return stays[key] }), remove); err != nil {
		return err
	}
	return each(ctx, last, p.complete)
}

func (p place) complete(ctx context.Context, u *upload) (err error) {
	if u.size == 0 {
		_, err = p.Client.PutObject(ctx, p.bucket, u.key, strings.NewReader(""), 0, marked)
	} else if _, err = p.CompleteMultipartUpload(ctx, p.bucket, u.key, u.id, u.parts, minio.PutObjectOptions{}); err == nil {
		u.id = ""
	}
	return err
}

func (p place) abort(uploads []*upload) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = each(ctx, uploads, func(ctx context.Context, u *upload) error {
		if u.id != "" {
			_ = p.AbortMultipartUpload(ctx, p.bucket, u.key, u.id) // what is left is invisible
		}
		return nil
	})
}
