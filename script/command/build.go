package command

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/values"
	"github.com/tfengine/tfengine/store/files"
)

// Context is what building a task takes from the controller.
type Context struct {
	Codec *values.Codec
	// Ship returns the program at a relative path.
	Ship func(path string) (*data.Data, error)
	// Installed returns the program that a name runs on this machine, or nil.
	Installed func(name string) *data.Data

	traits  map[wire.Traits]*wire.Traits // the recent ones
	builder builder                      // reused, since it is large
}

func (c *Context) intern(traits wire.Traits) *wire.Traits {
	const most = 256
	shared := c.traits[traits]
	if shared == nil {
		if c.traits == nil || len(c.traits) == most {
			c.traits = map[wire.Traits]*wire.Traits{}
		}
		shared = new(traits)
		c.traits[traits] = shared
	}
	return shared
}

type builder struct {
	task    *wire.Task
	origins []*data.Origin
	traits  wire.Traits
	indexes map[*data.Origin]int
	staged  map[string]*data.Data
	folders map[string]bool
}

// Build makes the task, with copies of what its function captures. It lacks only the IDs
// of its inputs, whose origins are returned in their order.
func (r *Run) Build(context *Context, scope string) (*wire.Task, []*data.Origin, error) {
	b := &context.builder
	*b = builder{task: &wire.Task{}, traits: wire.Traits{Name: r.name, Scope: scope, Needs: r.needs, Policy: r.policy}}
	b.traits.Needs.CPUs = max(r.needs.CPUs, 1)
	err := b.addFiles(r)
	if err == nil {
		err = b.addWork(r, context)
	}
	b.task.Traits = context.intern(b.traits)
	return b.task, b.origins, err
}

func (b *builder) addWork(r *Run, context *Context) (err error) {
	isProgram := r.cmd != nil || r.sh != nil
	switch {
	case r.fn == nil && !isProgram:
		return errors.New("RunTask needs one of cmd, sh and fn")
	case r.fn != nil && isProgram || r.cmd != nil && r.sh != nil:
		return errors.New("RunTask takes only one of cmd, sh and fn")
	case isProgram:
		return b.addProgram(r, context)
	case r.wrap != nil:
		return errors.New("RunTask's wrap goes with cmd or sh, not with fn")
	}
	if b.traits.Name == "" {
		b.traits.Name = context.Codec.NameOf(r.fn)
	}
	b.task.Function, err = context.Codec.EncodeCall(r.fn, r.args, func(origin *data.Origin) (int, bool) {
		if origin.Place == nil && origin.Kind == wire.Inline {
			return 0, false // text travels as a value
		}
		return b.index(origin), true
	})
	return err
}

func (b *builder) index(origin *data.Origin) int {
	i, ok := b.indexes[origin]
	if !ok {
		if b.indexes == nil {
			b.indexes = map[*data.Origin]int{}
		}
		i, b.indexes[origin], b.origins = len(b.origins), len(b.origins), append(b.origins, origin)
	}
	return i
}

func (b *builder) ref(d *data.Data) wire.Ref { return wire.Ref{Input: b.index(d.Origin), View: d.View} }

func (b *builder) files() *wire.Files {
	if b.task.Files == nil {
		b.task.Files = &wire.Files{}
	}
	return b.task.Files
}

func (b *builder) addFiles(r *Run) (err error) {
	for _, input := range r.inputs {
		if !b.stage(input.Name, input.Value) {
			return fmt.Errorf("RunTask's inputs put %q where another input is", input.Name)
		}
	}
	for _, stdin := range r.stdin {
		if stdin.Origin.Kind == wire.Directory {
			return fmt.Errorf("RunTask's stdin is the directory %s; give it one of its :files()", stdin.Name)
		}
		b.files().Stdin = append(b.files().Stdin, b.ref(stdin))
	}
	for _, variable := range r.env {
		b.files().Env = append(b.files().Env, variable.Name+"="+variable.Value)
	}
	for _, word := range r.depends {
		if word.Data != nil {
			word.Text = fmt.Sprint("\x00", b.ref(word.Data))
		}
		b.files().Depends = append(b.files().Depends, word.Text)
	}
	if len(r.outputs) > 0 {
		b.files().Outputs = slices.Compact(slices.Sorted(slices.Values(r.outputs)))
	}
	if r.cwd != "" {
		if len(r.inputs) > 0 {
			return errors.New("RunTask takes inputs or cwd, not both: inputs are staged in the task's own directory. Pass a Data in cmd or args")
		}
		b.traits.Policy.Effects = true
		b.files().Cwd, err = filepath.Abs(r.cwd)
	}
	return err
}

// stage reports false if name is taken, or lies inside a staged input or holds one.
func (b *builder) stage(name string, d *data.Data) bool {
	if other := b.staged[name]; other != nil || b.folders[name] {
		return other != nil && *other == *d
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if b.staged[dir] != nil {
			return false
		}
	}
	if b.staged == nil {
		b.staged, b.folders = map[string]*data.Data{}, map[string]bool{}
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		b.folders[dir] = true
	}
	b.staged[name] = d
	b.files().Staged = append(b.files().Staged, wire.Staged{Name: name, Ref: b.ref(d)})
	return true
}

// argument stages a Data under its own last name, which programs often go by.
func (b *builder) argument(word Word, isProgram bool) wire.Argument {
	if word.Data == nil {
		return wire.Argument{Text: word.Text}
	}
	base := path.Base(word.Data.Name)
	if !wire.SafeName(base) {
		base = "input"
	}
	isOutput := func(name string) bool {
		return slices.ContainsFunc(b.files().Outputs, func(output string) bool { return output == name || strings.HasPrefix(output, name+"/") })
	}
	name := base
	for n := len(b.staged) + 1; isOutput(name) || !b.stage(name, word.Data); n++ {
		name = "input-" + strconv.Itoa(n) + "/" + base
	}
	if isProgram || strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return wire.Argument{Text: name, Staged: true}
}

func (b *builder) addProgram(r *Run, context *Context) error {
	args, err := readEach(r.args, readWord)
	if err != nil {
		return fmt.Errorf("RunTask's args %w", err)
	}
	words, name := r.cmd, "sh"
	if r.sh != nil {
		words = []Word{{Text: "bash"}, {Text: "-e"}, {Text: "-o"}, {Text: "pipefail"}, {Text: "-c"}, {Text: "--"}, {Text: *r.sh}, {Text: "sh"}}
	} else if name = words[0].Text; words[0].Data != nil {
		name = words[0].Data.Name
	}
	b.traits.Name, b.task.Program = cmp.Or(b.traits.Name, path.Base(name)), &wire.Program{}
	for i, word := range slices.Concat(r.wrap, words, args) {
		isProgram := i == 0 && r.wrap != nil || i == len(r.wrap) && r.sh == nil
		if isProgram && word.Data == nil {
			if word.Data, err = b.locateProgram(word.Text, context); err != nil {
				return err
			}
		}
		b.task.Program.Args = append(b.task.Program.Args, b.argument(word, isProgram))
	}
	return nil
}

// locateProgram returns the file to ship, if any. An installed program is not
// shipped, but its version here is part of the task's key.
func (b *builder) locateProgram(name string, context *Context) (*data.Data, error) {
	if spec := b.task.Files; spec != nil && spec.Cwd != "" && !filepath.IsAbs(name) && strings.Contains(name, "/") {
		if _, err := files.Stat(filepath.Join(spec.Cwd, name)); err == nil {
			name = filepath.Join(spec.Cwd, name)
		}
	}
	if filepath.IsAbs(name) || !strings.Contains(name, "/") {
		if installed := context.Installed(name); installed != nil {
			b.index(installed.Origin)
		}
		return nil, nil
	}
	for staged := path.Clean(name); staged != "."; staged = path.Dir(staged) {
		if b.staged[staged] != nil {
			return nil, nil
		}
	}
	return context.Ship(name)
}
