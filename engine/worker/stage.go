package worker

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// linkFrom is the size from which tasks share the worker's copy of an input.
// A smaller one is as quickly copied for each.
const linkFrom = 1 << 20

type stagedCopy struct {
	name, path string
	stamp      files.Stamp
}

func (f *focus) input(i int) (*wire.Source, error) {
	if i < 0 || i >= len(f.Inputs) {
		return nil, fmt.Errorf("the task has no input %d", i)
	}
	return &f.Inputs[i].Value, nil
}

func (f *focus) open(ref wire.Ref) ([]files.Section, error) {
	source, err := f.input(ref.Input)
	if err != nil {
		return nil, err
	}
	return f.reading.Open(f.ctx, source, ref.View)
}

// stage puts the task's inputs in dir.
func (f *focus) stage(dir string) error {
	if f.Task.Files == nil {
		return nil
	}
	for _, staged := range f.Task.Files.Staged {
		source, err := f.input(staged.Input)
		if err != nil {
			return err
		}
		if source, err = source.Member(staged.View.Member); err != nil {
			return depot.InputError(err.Error())
		}
		staged.View.Member = ""
		if err := f.place(source, staged.View, dir, staged.Name); err != nil {
			return err
		}
	}
	return nil
}

func (f *focus) place(source *wire.Source, view wire.View, dir, name string) error {
	if !wire.SafeName(name) {
		return fmt.Errorf("%q is not a path inside the task's directory", name)
	}
	path := filepath.Join(dir, name)
	if source.Kind == wire.Directory {
		err := os.MkdirAll(path, 0o777)
		for i := 0; i < len(source.Members) && err == nil; i++ {
			member := &source.Members[i]
			err = f.place(member, member.View, dir, filepath.Join(name, member.Name))
		}
		return err
	}
	mode := fs.FileMode(0o444)
	if source.Executable {
		mode = 0o555
	}
	if source.Kind != wire.Bundle && view == (wire.View{}) && source.Size >= linkFrom {
		return f.link(source, path, name)
	}
	sections, err := f.reading.Open(f.ctx, source, view)
	if err != nil {
		return err
	}
	if err := files.Create(path, mode, false, func(w io.Writer) error { return files.Copy(w, sections...) }); err != nil {
		return err
	}
	stamp, err := blob.Seal(path)
	f.staged = append(f.staged, stagedCopy{name, path, stamp})
	return err
}

func (f *focus) link(source *wire.Source, path, name string) error {
	if err := f.reading.Link(f.ctx, source, path); err != nil {
		return err
	}
	info, err := files.Stat(path)
	f.staged = append(f.staged, stagedCopy{name, path, info.Stamp})
	return err
}

// verifyInputs fails a task whose inputs did not stay as they were. A task may
// remove or replace its link to one.
func (f *focus) verifyInputs() error {
	for _, staged := range f.staged {
		if now, err := files.Stat(staged.path); err == nil && now.Inode == staged.stamp.Inode && !blob.Untouched(staged.path, staged.stamp) {
			return fmt.Errorf("its input %q was changed while it ran; inputs are read-only, so change a copy", staged.name)
		}
	}
	f.staged = nil
	return f.reading.Verify()
}

// copyInputs gives the worker its own copy of each input.
func (f *focus) copyInputs() (err error) {
	if !f.session.isRemote() {
		return nil // a local worker reads everything in place
	}
	for _, input := range f.Inputs {
		input.Value.Leaves(func(leaf *wire.Source) {
			if leaf.Kind != wire.Inline && err == nil {
				_, err = f.session.depot.Keep(f.ctx, leaf)
			}
		})
	}
	return err
}
