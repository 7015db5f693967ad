package controller

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/store/blob"
)

// catalog is the Data that the master has been told of.
type catalog struct {
	lastData  wire.DataID
	named     map[blob.ID]*data.Origin
	installed map[string]*data.Data
}

// userFile is the Place of one of the user's files.
type userFile struct{}

func (c *controller) nameFile(name string) (*data.Data, error) {
	if name == "" {
		return nil, errors.New("the name of a file is empty")
	}
	source, err := c.Master.NameFile(name)
	if err != nil {
		return nil, err
	}
	return c.dataOf(name, source), nil
}

// dataOf makes each file in a directory a Data of its own, so that a task which
// reads one does not depend on the others.
func (c *controller) dataOf(name string, source *wire.Source) *data.Data {
	if source.Kind == wire.Directory {
		origin := &data.Origin{Kind: wire.Directory}
		for i := range source.Members {
			member := &source.Members[i]
			origin.Names, origin.Members = append(origin.Names, member.Name), append(origin.Members, c.dataOf(data.Join(name, member.Name), member))
		}
		return data.New(name, origin)
	}
	origin := c.named[source.ID]
	if origin == nil || origin.Described.Name != name {
		described := *source
		described.Name = name
		origin = &data.Origin{Kind: wire.File, Place: userFile{}, Described: &described}
		if c.named == nil {
			c.named = map[blob.ID]*data.Origin{}
		}
		c.named[source.ID] = origin
	}
	return data.New(name, origin)
}

func (c *controller) file(L *lua.LState) int {
	d, err := c.nameFile(lua51.CheckString(L, 1))
	if err != nil {
		command.Raise(L, err)
	}
	L.Push(data.Value(L, d))
	return 1
}

// files takes a glob or, as a parameter of type list is, a list of them.
func (c *controller) files(L *lua.LState) int {
	var patterns []string
	if list, ok := L.Get(1).(*lua.LTable); ok {
		for i := 1; i <= lua51.Len(list); i++ {
			patterns = append(patterns, lua.LVAsString(list.RawGetInt(i)))
		}
	} else {
		patterns = []string{lua51.CheckString(L, 1)}
	}
	var found []*data.Data
	for _, pattern := range patterns {
		sources, err := c.Master.NameFiles(pattern)
		if err != nil {
			command.Raise(L, err)
		}
		for _, source := range sources {
			found = append(found, c.dataOf(source.Name, source))
		}
	}
	L.Push(data.List(L, found))
	return 1
}

func (c *controller) sample(L *lua.LState) int {
	name := lua51.CheckString(L, 1)
	content, err := fs.ReadFile(c.Samples, path.Join("samples", name))
	if err != nil {
		L.RaiseError("there is no built-in sample %q", name)
	}
	L.Push(data.Value(L, data.Text(name, string(content))))
	return 1
}

func (c *controller) shipProgram(name string) (*data.Data, error) {
	program, err := c.nameFile(name)
	for i := 0; err != nil && i < len(c.Dirs); i++ {
		if other, otherErr := c.nameFile(filepath.Join(c.Dirs[i], name)); otherErr == nil {
			program, err = other, nil
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot ship the program %w", err)
	case program.Origin.Described == nil || !program.Origin.Described.Executable:
		return nil, fmt.Errorf("the program %s is not an executable file; try: chmod +x %s", name, rerun.Quote(program.Name))
	}
	return program, nil
}

func (c *controller) installedProgram(name string) *data.Data {
	program, known := c.installed[name]
	if !known {
		// It may exist on the workers alone.
		if path, err := exec.LookPath(name); err == nil {
			program, _ = c.nameFile(path)
		}
		if c.installed == nil {
			c.installed = map[string]*data.Data{}
		}
		c.installed[name] = program
	}
	return program
}
