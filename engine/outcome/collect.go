package outcome

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// inlineBudget bounds the bytes of many small files that ride in one reply.
const inlineBudget = 64 << 10

// Collector turns what a successful task left into its outputs.
type Collector struct {
	Blobs *blob.Store
	Owner uint64
	Work  string // the task's own directory, by a path with no symbolic link in it

	inlined int64
}

// Collect finishes the sinks and adds the declared outputs that they do not cover.
func (c *Collector) Collect(sinks []*Sink, spec *wire.Files) ([]wire.Source, error) {
	var result wire.Result
	for _, sink := range sinks {
		if sink.Name == wire.Stdout && sink.Size() == 0 {
			continue
		}
		output, err := sink.Finish(c.Owner)
		if err != nil {
			return nil, err
		}
		result.Outputs = append(result.Outputs, output)
	}
	if spec == nil {
		return result.Outputs, nil
	}
	dir := c.Work
	if spec.Cwd != "" {
		dir = spec.Cwd
	}
	for _, name := range spec.Outputs {
		if result.Output(name) != nil {
			continue
		}
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("it did not write its output %q", name)
		}
		output, err := c.collect(path, name)
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", name, err)
		}
		result.Outputs = append(result.Outputs, output)
	}
	return result.Outputs, nil
}

func (c *Collector) collect(path, name string) (wire.Source, error) {
	info, err := files.Stat(path)
	if err != nil {
		return wire.Source{}, err
	}
	if !info.Dir {
		return c.file(path, name, info)
	}
	entries, err := files.Walk(path)
	members := make([]wire.Source, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		entry := entries[i]
		if members[i] = wire.Group(wire.Directory, entry.Name, nil); !entry.Dir {
			members[i], err = c.file(filepath.Join(path, entry.Name), entry.Name, entry.Info)
		}
	}
	return wire.Group(wire.Directory, name, members), err
}

func (c *Collector) file(path, name string, info files.Info) (source wire.Source, err error) {
	source = wire.Source{Kind: wire.Blob, Name: name, Size: info.Size}
	switch {
	case info.Size <= wire.InlineLimit && c.inlined+info.Size <= inlineBudget:
		var content []byte
		content, err = os.ReadFile(path)
		source, c.inlined = wire.InlineSource(name, content), c.inlined+info.Size
	case c.isOwn(path):
		source.ID, err = c.Blobs.Link(path, c.Owner)
	default:
		source.ID, err = c.Blobs.Copy(path, c.Owner)
	}
	source.Executable = info.Executable
	return source, err
}

// isOwn reports whether nothing outside the task's directory shares the file,
// so that the store may take it over.
func (c *Collector) isOwn(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || resolved != path {
		return false
	}
	below, err := filepath.Rel(c.Work, path)
	if err != nil || !filepath.IsLocal(below) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1
}

// Clear empties a task's directory for the next task.
func Clear(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, files.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

// BlamesDisk reports whether a task probably failed because the disk of its directory filled.
// One that removes its files as it fails leaves only its complaint to go by.
func BlamesDisk(task *wire.Task, failure *wire.Failure, work string) bool {
	complains := strings.Contains(strings.ToLower(failure.Message+failure.Stderr), syscall.ENOSPC.Error())
	return files.NearlyFull(work) || complains && !task.Policy.Effects
}

// FailureOf describes an error of the engine's own handling of a task.
func FailureOf(err error) *wire.Failure {
	return &wire.Failure{Reason: wire.ReasonError, Message: err.Error(), DiskFull: files.IsFull(err)}
}
