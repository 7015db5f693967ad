// Package controller runs a user's script: its actors, their mailboxes, and the
// commands that they send to the master.
//
// Actors run one at a time, each on its own goroutine, and switch only where they
// wait. Everything here belongs to whichever of them, or the scheduler, is running.
package controller

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/master"
	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/params"
	"github.com/tfengine/tfengine/script/specialise"
	"github.com/tfengine/tfengine/script/system"
	"github.com/tfengine/tfengine/script/usage"
	"github.com/tfengine/tfengine/script/values"
)

// Config describes one run of a controller.
type Config struct {
	Script     params.Script
	Dirs       []string // searched for modules and, after the current directory, for programs
	Samples    fs.FS
	Master     *master.Master
	Cluster    bool // workers may come and go
	MinWorkers int
	Seed       uint64
	Specialise string
	Streams    lua51.Options
	Warn       func(string)
}

// Exit is the error of a controller that called os.exit.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("the controller called os.exit(%d)", int(e)) }

type controller struct {
	Config
	L       *lua.LState
	modules *modules.Set
	build   command.Context
	sending command.Run // reused, since it is large
	types   luaTypes
	session *Session // nil for a script
	scheduler

	notices   []supervisor.Notice
	completed *queue.Queue[func()] // by work that runs beside the actors
	pending   pendingTasks
	lastID    wire.TaskID
	awaited   bool // the master knows that nothing was sent since

	workers     []*wire.WorkerInfo
	watches     []*handle
	failed      []*handle
	withOutputs []*handle
	writes      map[string]chan struct{} // the latest to each path, closed when it ends
	catalog
}

// Run runs a controller, and the commands and actors that it leaves, to their end.
// Its error may be a params.UsageError, params.Help or Exit.
func Run(config Config) error {
	chunk, err := lua51.Compile(config.Script.Source, config.Script.Name)
	if err != nil {
		return err
	}
	c := newController(config, chunk)
	defer lua51.Reset(c.L) // flushes the files that the script left open
	if !c.takesParameters(chunk) {
		if _, err := c.Script.Parse(c.L, c.L.CreateTable(0, 0)); err != nil {
			return err
		}
	}
	return c.run(func(L *lua.LState) int { return c.runScript(L, chunk) })
}

// Environment returns a state with a controller's globals and modules, to be looked at and never run.
func Environment(dirs []string) *modules.Set {
	return newController(Config{Dirs: dirs}, nil).modules
}

func newController(config Config, chunk *lua51.Chunk) *controller {
	c := &controller{
		Config: config, completed: queue.New[func()](),
		writes: map[string]chan struct{}{},
	}
	c.openState(chunk)
	return c
}

func (c *controller) run(main lua.LGFunction) error {
	if err := c.awaitWorkers(); err != nil {
		return err
	}
	c.main = c.spawn(nil, c.L.NewFunction(main), nil)
	if err := c.schedule(); err != nil {
		return err
	}
	return c.verdict()
}

func (c *controller) openState(chunk *lua51.Chunk) {
	L := lua51.NewState(c.Streams)
	c.L = L
	specialise.New(L).Start(c.Specialise, c.Streams.Stderr)
	data.Install(L, c, map[string]lua.LGFunction{"workers": c.dataWorkers, "save": c.dataSave, "drop": c.dataDrop})
	L.SetGlobal("Text", L.NewFunction(data.NewText))
	L.SetGlobal("now", L.NewFunction(system.Now))
	L.SetGlobal("sleep", L.NewFunction(c.sleep))
	L.SetField(L.GetGlobal("os"), "exit", L.NewFunction(func(L *lua.LState) int {
		panic(lua51.Unwind{Reason: Exit(system.ExitCode(L))})
	}))

	c.modules = modules.New(L)
	c.modules.Dirs = c.Dirs
	c.modules.AddModule("samples", modules.NewTable(L, []modules.Field{{Key: lua.LString("file"), Value: L.NewFunction(c.sample)}}))
	for _, global := range []struct {
		name string
		fn   lua.LGFunction
	}{
		{"params", c.params}, {"send", c.send}, {"receive", c.receive}, {"spawn", c.luaSpawn}, {"self", c.self},
		{"workers", c.listWorkers}, {"remember", c.remember}, {"File", c.file}, {"Files", c.files},
	} {
		c.modules.AddOwnGlobal(global.name, L.NewFunction(global.fn))
	}
	for _, constructor := range command.Constructors(L) {
		c.modules.AddOwnGlobal(constructor.Key.String(), constructor.Value)
	}
	L.SetGlobal("package", c.modules.Resolve("package"))
	arg := c.stringList(c.Script.Args)
	lua51.Set(arg, lua.LNumber(0), lua.LString(c.Script.Name))
	L.SetGlobal("arg", arg)

	c.build = command.Context{Codec: values.Install(c.modules), Ship: c.shipProgram, Installed: c.installedProgram}
	c.build.Codec.Controller = chunk
	c.types = c.newTypes()
}

// takesParameters reports whether the script might look at its command line.
func (c *controller) takesParameters(chunk *lua51.Chunk) bool {
	uses := usage.Of(chunk.Protos[0])
	return uses.Varargs ||
		slices.ContainsFunc(uses.Globals, func(name string) bool {
			return slices.Contains([]string{"params", "arg", "_G", "dofile", "loadfile"}, name)
		}) ||
		slices.ContainsFunc(uses.Required, func(name string) bool {
			module, err := c.modules.FindUser(name)
			return module != nil || err != nil
		})
}

func (c *controller) runScript(L *lua.LState, chunk *lua51.Chunk) int {
	L.Push(L.NewFunctionFromProto(chunk.Protos[0]))
	for _, word := range c.Script.Args {
		L.Push(lua.LString(word))
	}
	L.Call(len(c.Script.Args), 0)
	if main, ok := L.G.Global.RawGetString("main").(*lua.LFunction); ok {
		L.Push(main)
		L.Call(0, 0)
	} else if usage.NeverCalls(chunk.Protos[0], "main") {
		c.Warn(chunk.Name + ": main is local and never called; declare it as function main()")
	}
	return 0
}

func (c *controller) params(L *lua.LState) int {
	parsed, err := c.Script.Parse(L, L.CheckTable(1))
	if err != nil && c.session != nil {
		command.Raise(L, err)
	} else if err != nil {
		panic(lua51.Unwind{Reason: err})
	}
	L.Push(parsed)
	return 1
}

// verdict fails a job whose controller ended well but never heard of a failure.
func (c *controller) verdict() error {
	var unheard []error
	for _, h := range c.failed {
		if !h.heard && !h.owner.abandoned {
			unheard = append(unheard, errors.New(h.errorText()))
		}
	}
	if unheard = append(c.unheardActorErrors(), unheard...); len(unheard) > 0 {
		return summarize("the controller never received", unheard)
	}
	c.warnOfUnusedOutputs()
	return nil
}

func summarize(prefix string, failures []error) error {
	if len(failures) == 1 {
		return fmt.Errorf("%s this failure: %w", prefix, failures[0])
	}
	return fmt.Errorf("%s %d failures; the first: %w", prefix, len(failures), failures[0])
}

func (c *controller) warnOfUnusedOutputs() {
	unused, first := 0, ""
	for _, h := range c.withOutputs {
		for _, name := range h.rare.declared {
			if origin := h.rare.outputs[name]; h.outcome.Failure == nil && (origin == nil || !origin.Place.(*output).used) {
				if unused++; unused == 1 {
					first = fmt.Sprintf("%q of %s", name, h)
				}
			}
		}
	}
	if unused > 1 {
		first += fmt.Sprintf(", and %d more,", unused-1)
	}
	if unused > 0 {
		c.Warn("the output " + first + " was never read or saved, and is not kept; use :save(path)")
	}
}
