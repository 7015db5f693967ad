package controller

import (
	"errors"
	"fmt"
	"path"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/spelling"
	"github.com/tfengine/tfengine/store/files"
)

// output is the Place of a task's output.
type output struct {
	handle *handle
	name   string
	used   bool
}

func displayName(output string) string {
	if output == wire.Stdout {
		return "stdout"
	}
	return output
}

func (c *controller) outputOf(h *handle, name string) *data.Data {
	more := h.more()
	if more.outputs[name] == nil {
		if more.outputs == nil {
			more.outputs = map[string]*data.Origin{}
		}
		more.outputs[name] = &data.Origin{Kind: wire.Blob, Place: &output{handle: h, name: name}}
	}
	return data.New(displayName(name), more.outputs[name])
}

func (c *controller) handleOutput(L *lua.LState) int {
	h, name := check[*handle](L, "handle"), L.OptString(2, wire.Stdout)
	if h.kind != taskHandle {
		command.Raise(L, errors.New("only a task has outputs"))
	}
	if name != wire.Stdout {
		name = path.Clean(name)
	}
	// A function may make outputs that it did not declare.
	if h.program != nil && name != wire.Stdout && !slices.Contains(h.more().declared, name) {
		command.Raise(L, fmt.Errorf("%s has no output %q%s", h, name, spelling.Hint(name, h.more().declared)))
	}
	L.Push(data.Value(L, c.outputOf(h, name)))
	return 1
}

// declare tells the master of a Data, the first time that it matters there.
func (c *controller) declare(origin *data.Origin) wire.DataID {
	if origin.ID != 0 {
		return origin.ID
	}
	declaration := wire.Declaration{Kind: origin.Kind}
	switch place := origin.Place.(type) {
	case userFile:
		declaration.Name, declaration.Source = origin.Described.Name, origin.Described
	case *output:
		declaration.Name, declaration.Task, declaration.Output = displayName(place.name), place.handle.id, place.name
		place.used = true
	default:
		c.declareMade(origin, &declaration)
	}
	c.lastData++
	origin.ID, declaration.ID = c.lastData, c.lastData
	c.Master.Declare(declaration)
	return origin.ID
}

func (c *controller) declareMade(origin *data.Origin, declaration *wire.Declaration) {
	switch origin.Kind {
	case wire.Inline:
		source := wire.InlineSource("text", []byte(origin.Text))
		declaration.Name, declaration.Source = source.Name, &source
	case wire.Directory:
		declaration.Name = "the directory"
	default:
		declaration.Name = "the bundle"
	}
	for i, member := range origin.Members {
		name := member.Name
		if origin.Kind == wire.Directory {
			name = origin.Names[i]
		}
		declaration.Members = append(declaration.Members, wire.Member{Name: name, Data: c.declare(member.Origin), View: member.View})
	}
}

// awaitOutput waits for the task that makes origin, if one does, and returns the
// output if it can be taken from the reply.
func (c *controller) awaitOutput(L *lua.LState, origin *data.Origin) *wire.Source {
	place, ok := origin.Place.(*output)
	if !ok {
		return nil
	}
	h := place.handle
	c.await(L, h, forever)
	h.raiseFailure(L)
	if place.used = true; !h.outcome.Final {
		return nil
	}
	return h.outcome.Result.Output(place.name)
}

// Describe implements data.Host.
func (c *controller) Describe(L *lua.LState, origin *data.Origin) (source *wire.Source, err error) {
	if origin.Described == nil {
		origin.Described = c.awaitOutput(L, origin)
	}
	if origin.Described == nil {
		origin.Described, err = c.Master.Describe(c.declare(origin))
	}
	return origin.Described, err
}

// Open implements data.Host.
func (c *controller) Open(L *lua.LState, origin *data.Origin, view wire.View) ([]files.Section, error) {
	source := c.awaitOutput(L, origin)
	if origin.Kind == wire.File {
		source = origin.Described
	}
	if source != nil {
		return c.Master.Depot().NewReading().Open(c.Master.Context(), source, view)
	}
	return c.Master.Open(c.declare(origin), view)
}

// CheckTarget implements data.Host.
func (c *controller) CheckTarget(path string, dir bool) error { return c.Master.CheckTarget(path, dir) }

func (c *controller) dataWorkers(L *lua.LState) int {
	d := data.Check(L, 1)
	names, err := c.Master.Holders(c.declare(d.Origin), d.View.Member)
	if err != nil {
		command.Raise(L, err)
	}
	slices.Sort(names)
	L.Push(c.stringList(names))
	return 1
}

func (c *controller) dataDrop(L *lua.LState) int {
	// Other views may need the rest of a file or directory.
	if d := data.Check(L, 1); d.View == (wire.View{}) && (d.Origin.ID != 0 || d.Origin.Kind != wire.Inline) {
		c.Master.Drop(c.declare(d.Origin))
	}
	return 0
}
