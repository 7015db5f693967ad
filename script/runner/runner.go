// Package runner runs tasks' Lua functions inside an executor. One Lua state
// serves all of them, and each sees fresh globals, libraries and captures.
package runner

import (
	"fmt"
	"io"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/executor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/specialise"
	"github.com/tfengine/tfengine/script/task"
	"github.com/tfengine/tfengine/script/values"
	"github.com/tfengine/tfengine/store/files"
)

// runner stands for whichever attempt is running.
type runner struct {
	*executor.Attempt
	L       *lua.LState
	modules *modules.Set
	codec   *values.Codec
	globals globals
	hot     *specialise.Specialiser

	origins []*data.Origin
	stdin   io.Reader
}

// Serve is the life of an executor process.
func Serve() error {
	r := &runner{}
	r.L = lua51.NewState(lua51.Options{
		Stdin:  readerFunc(r.readStdin),
		Stdout: writerFunc(func(p []byte) (int, error) { return r.Output(wire.Stdout).Write(p) }),
		Stderr: writerFunc(r.writeLog),
	})
	r.hot = specialise.New(r.L)
	data.Install(r.L, r, nil)
	task.Install(r.L, r)
	r.installAPI()
	r.modules = modules.New(r.L)
	r.codec = values.Install(r.modules)
	r.globals.init(r)
	return executor.Serve(r.run, r.forget)
}

func (r *runner) forget() {
	files.ForgetRecalled()
	r.codec.ForgetBuilt()
}

type (
	writerFunc func([]byte) (int, error)
	readerFunc func([]byte) (int, error)
)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
func (f readerFunc) Read(p []byte) (int, error)  { return f(p) }

func (r *runner) writeLog(p []byte) (int, error) { return r.Log().Write(p) }

// exit is why a task that calls os.exit unwinds.
type exit int

func (r *runner) run(attempt *executor.Attempt) (value []byte, failure *wire.Failure) {
	r.Attempt, r.origins, r.stdin = attempt, nil, nil
	r.globals.renew()
	r.hot.Start(attempt.Specialise(), writerFunc(r.writeLog))
	lua51.Seed(r.L, attempt.Seed)
	defer func() {
		cause := recover()
		if unwind, ok := cause.(lua51.Unwind); ok {
			code := int(unwind.Reason.(exit))
			failure = &wire.Failure{Reason: wire.ReasonExit, ExitCode: code, Message: fmt.Sprintf("it called os.exit(%d)", code)}
		} else if cause != nil {
			panic(cause)
		}
		r.L.SetTop(0)
		lua51.Reset(r.L)
		r.hot.Forget()
	}()
	value, err := r.call()
	if err != nil {
		return nil, &wire.Failure{Reason: wire.ReasonError, Message: err.Error()}
	}
	return value, nil
}

func (r *runner) call() ([]byte, error) {
	fn, args, err := r.codec.DecodeCall(r.Task.Function, r.origin)
	if err != nil {
		return nil, err
	}
	r.L.Push(fn)
	for _, arg := range args {
		r.L.Push(arg)
	}
	if err := lua51.Call(r.L, len(args), 1); err != nil || r.L.Get(-1) == lua.LNil {
		return nil, err
	}
	value, err := r.codec.Append(nil, r.L.Get(-1), func(origin *data.Origin) (int, bool) {
		index, ok := origin.Place.(int)
		return index, ok
	})
	if err != nil {
		return nil, fmt.Errorf("cannot return %w", err)
	}
	return value, nil
}

func (r *runner) origin(index int) *data.Origin {
	if index >= len(r.Task.Inputs) {
		return nil
	}
	if r.origins == nil {
		r.origins = make([]*data.Origin, len(r.Task.Inputs))
	}
	if r.origins[index] == nil {
		r.origins[index] = &data.Origin{Place: index}
	}
	return r.origins[index]
}

// Describe implements data.Host.
func (r *runner) Describe(_ *lua.LState, origin *data.Origin) (source *wire.Source, err error) {
	if origin.Described == nil {
		origin.Described, err = r.Attempt.Describe(origin.Place.(int))
	}
	return origin.Described, err
}

// Open implements data.Host.
func (r *runner) Open(_ *lua.LState, origin *data.Origin, view wire.View) ([]files.Section, error) {
	return r.Attempt.Open(wire.Ref{Input: origin.Place.(int), View: view})
}

// CheckTarget implements data.Host.
func (r *runner) CheckTarget(string, bool) error {
	return fmt.Errorf("a task cannot publish; write an output, and let the controller save it")
}

func (r *runner) readStdin(p []byte) (int, error) {
	if r.stdin == nil {
		var sections []files.Section
		for i := 0; r.Task.Files != nil && i < len(r.Task.Files.Stdin); i++ {
			more, err := r.Attempt.Open(r.Task.Files.Stdin[i])
			if err != nil {
				return 0, err
			}
			sections = append(sections, more...)
		}
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(files.Copy(writer, sections...)) }()
		r.Defer(func() { reader.Close() })
		r.stdin = reader
	}
	return r.stdin.Read(p)
}
