package s3

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/minio/minio-go/v7"
)

// Object is one version of an object.
type Object struct {
	Service
	URL  string
	ETag string
	Size int64
}

func (p place) object(info minio.ObjectInfo) Object {
	return Object{p.service, p.url(info.Key), strings.Trim(info.ETag, `"`), info.Size}
}

// list returns the objects whose keys start with prefix, sorted, without the markers of folders.
func (p place) list(ctx context.Context, prefix string) (objects []Object, err error) {
	for info := range p.ListObjectsIter(ctx, p.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if info.Err != nil {
			return nil, p.explain(info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") {
			objects = append(objects, p.object(info))
		}
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.URL, b.URL) })
	return objects, ctx.Err()
}

// Find returns the object of that name or, if it is a folder, the objects in it. None is an error.
func Find(ctx context.Context, name string) (objects []Object, isFolder bool, err error) {
	p, err := configured().at(name)
	if err != nil {
		return nil, false, err
	}
	if p.key != "" && !strings.HasSuffix(name, "/") {
		info, err := p.StatObject(ctx, p.bucket, p.key, minio.StatObjectOptions{})
		// Some stores answer for a folder too, with no ETag or no content.
		if err == nil && info.Size > 0 {
			return []Object{p.object(info)}, false, nil
		}
		if err == nil {
			objects = []Object{p.object(info)}
		} else if minio.ToErrorResponse(err).StatusCode != http.StatusNotFound {
			return nil, false, p.explain(err)
		}
	}
	inside, err := p.list(ctx, p.folder())
	switch {
	case len(inside) > 0:
		return inside, true, err
	case len(objects) > 0:
		return objects, false, nil
	}
	return nil, false, cmp.Or(err, fmt.Errorf("%s: no such object or folder", name))
}

// Glob returns the objects that match pattern, whose wildcards pass over hidden names. None is an error.
func Glob(ctx context.Context, pattern string) ([]Object, error) {
	p, err := configured().at(pattern)
	if err != nil {
		return nil, err
	}
	prefix := p.key[:max(strings.IndexAny(p.key, wildcards), 0)]
	objects, err := p.list(ctx, prefix)
	objects = slices.DeleteFunc(objects, func(o Object) bool {
		key := strings.TrimPrefix(o.URL, p.url(""))
		hidden := strings.Contains(("/" + key)[len(prefix):], "/.") && !strings.Contains(p.key[len(prefix):], "/.")
		return key != p.key && (hidden || !doublestar.MatchUnvalidated(p.key, key))
	})
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("no object matches %s", pattern)
	}
	return objects, err
}

const wildcards = `*?[{\`

// IsPattern reports whether name has wildcards.
func IsPattern(name string) bool { return strings.ContainsAny(name, wildcards) }

// Copy writes a range of the object to w, going on where a broken download stopped.
// This process's own endpoint, if it has one, takes the place of the object's.
func (o *Object) Copy(ctx context.Context, w io.Writer, offset, length int64) error {
	own := configured()
	p, err := Service{cmp.Or(own.Endpoint, o.Endpoint), cmp.Or(own.Region, o.Region)}.at(o.URL)
	if err != nil {
		return err
	}
	for tries := 0; length > 0; tries++ {
		var options minio.GetObjectOptions
		if err := cmp.Or(options.SetRange(offset, offset+length-1), options.SetMatchETag(o.ETag)); err != nil {
			return p.explain(err)
		}
		body, info, _, err := p.GetObject(ctx, p.bucket, p.key, options)
		if err != nil {
			return p.explain(err)
		}
		if p.object(info).ETag != o.ETag { // not every store honours If-Match
			body.Close()
			return p.explain(ErrChanged)
		}
		destination := &watchedWriter{Writer: w}
		n, err := io.CopyN(destination, body, length)
		body.Close()
		if offset, length = offset+n, length-n; destination.failed {
			return err
		} else if err != nil && tries == retries {
			return p.explain(err)
		}
	}
	return nil
}

// watchedWriter tells a failed write from a failed read.
type watchedWriter struct {
	io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}
