package master

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// mostRefetches bounds how often one read has its data rebuilt.
const mostRefetches = 10

// NameFile makes the present version of a file or directory part of the job.
func (m *Master) NameFile(name string) (*wire.Source, error) {
	if isURL(name) {
		return m.nameURL(name)
	}
	info, err := files.Stat(name)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if !info.Dir && info.Size == 0 && files.HasContent(path) {
		return nil, fmt.Errorf("%s has no fixed size, like the files in /proc; read it with io.open, or copy it first", name)
	}
	if !info.Dir {
		source := m.depot.Name(path, name, info)
		return &source, nil
	}
	// Reading the journal's own lock file would release the lock.
	entries, err := files.Walk(name, string(m.config.State))
	if err != nil {
		return nil, err
	}
	members := make([]wire.Source, len(entries))
	for i, entry := range entries {
		members[i].Kind = wire.Directory
		if !entry.Dir {
			members[i] = m.depot.Name(filepath.Join(path, entry.Name), filepath.Join(name, entry.Name), entry.Info)
		}
		members[i].Name = entry.Name
	}
	source := wire.Group(wire.Directory, name, members)
	return &source, nil
}

func (m *Master) locate(id wire.DataID, fetch bool) (*wire.Source, error) {
	return ask(m, func(answer func(*wire.Source, error)) { m.supervisor.Locate(id, fetch, answer) })
}

func (m *Master) release(id wire.DataID) { m.events.Put(func() { m.supervisor.Release(id) }) }

// Describe waits until a Data exists and says what it holds.
func (m *Master) Describe(id wire.DataID) (*wire.Source, error) {
	defer m.release(id)
	return m.locate(id, false)
}

// Hold keeps a Data from being freed by a later Drop until release is called.
func (m *Master) Hold(id wire.DataID) (release func()) {
	m.events.Put(func() { m.supervisor.Hold(id) })
	return func() { m.release(id) }
}

// read gives use the whereabouts of a Data, again if it has to be rebuilt.
func (m *Master) read(id wire.DataID, use func(*wire.Source) error) error {
	for tries := 0; ; tries++ {
		source, err := m.locate(id, true)
		if err == nil {
			err = use(source)
		}
		m.release(id)
		unavailable, ok := errors.AsType[*wire.Unavailable](err)
		if !ok || tries == mostRefetches {
			return err
		}
		m.events.Put(func() { m.supervisor.Unreachable(unavailable) })
	}
}

// Open waits until a Data exists and makes a view of it readable for the rest of the run.
func (m *Master) Open(id wire.DataID, view wire.View) (sections []files.Section, err error) {
	m.events.Put(func() { m.supervisor.Keep(id) })
	err = m.read(id, func(source *wire.Source) error {
		sections, err = m.depot.NewReading().Open(m.ctx, source, view)
		return err
	})
	return sections, err
}

// CheckTarget says why a model may not publish a file, or a folder if dir is set, at target.
// Publish is more lenient: a controller may replace a file that it has read.
func (m *Master) CheckTarget(target string, dir bool) error {
	if !dir && m.isInput(target) {
		return fmt.Errorf("%s is an input of this job; choose another output", target)
	}
	return m.checkTarget(target, dir)
}

func (m *Master) isInput(target string) (found bool) {
	if isURL(target) {
		m.depot.NamedObjects(func(url string) bool {
			found = url == target
			return !found
		})
	} else if file, err := os.Stat(target); err == nil {
		m.depot.NamedPaths(func(path string) bool {
			input, err := os.Stat(path)
			found = err == nil && os.SameFile(file, input)
			return !found
		})
	}
	return found
}

func holdsInput(target, input string) error {
	return fmt.Errorf("%s holds an input of this job (%s); choose another output", target, filepath.Base(input))
}

func (m *Master) checkTarget(target string, dir bool) error {
	if isURL(target) {
		return m.checkURL(target, dir)
	}
	folder, err := os.Stat(target)
	if err == nil && folder.IsDir() && dir {
		inside := map[string]bool{}
		m.depot.NamedPaths(func(path string) bool {
			if parent := filepath.Dir(path); !inside[parent] {
				if inside[parent] = true; isWithin(parent, target) {
					err = holdsInput(target, path)
				}
			}
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return files.CheckTarget(target, dir)
}

func isWithin(path, folder string) bool {
	canonical := func(path string) string {
		path, _ = filepath.Abs(path) // both exist; if not, "" is within nothing
		path, _ = filepath.EvalSymlinks(path)
		return path + string(filepath.Separator)
	}
	return strings.HasPrefix(canonical(path), canonical(folder))
}

func (m *Master) route(id blob.ID, asker string) string {
	parent, _ := ask(m, func(answer func(string, error)) { answer(m.supervisor.Route(id, asker), nil) }) // none once stopped
	return parent
}

func (m *Master) findDepot(job string) *depot.Depot {
	if job != m.config.Job.ID {
		return nil
	}
	return m.depot
}
