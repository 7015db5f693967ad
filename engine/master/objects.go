package master

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/s3"
)

// NameFiles makes the matches of a glob part of the job, in order.
func (m *Master) NameFiles(pattern string) (sources []*wire.Source, err error) {
	if s3.IsURL(pattern) && s3.IsPattern(pattern) {
		objects, err := s3.Glob(m.ctx, pattern)
		for _, object := range objects {
			sources = append(sources, new(m.depot.NameObject(object)))
		}
		return sources, err
	}
	names := []string{pattern}
	if !isURL(pattern) {
		names, err = files.Glob(pattern)
	}
	sources = make([]*wire.Source, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		sources[i], err = m.NameFile(names[i])
	}
	return sources, err
}

func isURL(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && !strings.Contains(scheme, "/")
}

func checkScheme(url string) error {
	if !s3.IsURL(url) {
		return fmt.Errorf("%s: the only URLs that can be read and written start with s3://", url)
	}
	return nil
}

func (m *Master) nameURL(url string) (*wire.Source, error) {
	if err := checkScheme(url); err != nil {
		return nil, err
	}
	objects, isFolder, err := s3.Find(m.ctx, url)
	if err != nil {
		return nil, err
	}
	if !isFolder {
		return new(m.depot.NameObject(objects[0])), nil
	}
	members := make([]wire.Source, len(objects))
	for i, object := range objects {
		members[i] = m.depot.NameObject(object)
		if members[i].Name = strings.TrimPrefix(object.URL, strings.TrimSuffix(url, "/")+"/"); !wire.SafeName(members[i].Name) {
			return nil, fmt.Errorf("%s holds %q, which cannot be a path in a directory; name the objects with a glob", url, members[i].Name)
		}
	}
	return new(wire.Group(wire.Directory, url, members)), nil
}

func (m *Master) checkURL(target string, dir bool) error {
	err := checkScheme(target)
	m.depot.NamedObjects(func(url string) bool {
		if strings.HasPrefix(url, strings.TrimSuffix(target, "/")+"/") {
			err = holdsInput(target, url)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	return s3.CheckTarget(m.ctx, target, dir)
}

// upload gathers the whole of source here first, so that a loss on the way leaves the target as it was.
func (m *Master) upload(source *wire.Source, view wire.View, target string) error {
	dir, err := os.MkdirTemp(m.config.Job.Scratch(), "upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	local := filepath.Join(dir, "content")
	if err := (&writing{Master: m}).write(source, view, local); err != nil {
		return err
	}
	return s3.Publish(m.ctx, local, target)
}
