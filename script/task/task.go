// Package task lets Go functions that Lua calls reach the task they run in.
package task

import (
	"io"

	lua "github.com/yuin/gopher-lua"
)

// Task is the running task. Its methods are for the goroutine that runs Lua,
// except Progress and Count, which any goroutine may call.
type Task interface {
	// CreateOutput starts a named output. It is kept if the task succeeds.
	CreateOutput(name string) (io.WriteCloser, error)
	// TempDir is a directory on the worker's disk that is removed with the task.
	TempDir() string
	// Memory is how many bytes the task's process may use in all.
	Memory() int64
	Progress(fraction float64, text string)
	Count(name string, n float64)
	// Defer runs cleanup when the task ends, however it ends.
	Defer(cleanup func())
	// Log is the task's stderr, whose end is shown if it fails. Any goroutine may write to it.
	Log() io.Writer
	// Environ is the environment for programs that the task starts.
	Environ() []string
}

// ExpectPublishing says that an output, not yet written to, is in a form for the user.
// It is then sent to the disk while it is written, which shortens the wait for its sync.
func ExpectPublishing(output io.Writer) {
	if file, ok := output.(interface{ ExpectSync() }); ok {
		file.ExpectSync()
	}
}

const registryKey = "tfengine.task"

// Install makes t the task of a state.
func Install(L *lua.LState, t Task) {
	L.G.Registry.RawSetString(registryKey, &lua.LUserData{Value: t, Metatable: lua.LNil})
}

// Lookup returns the running task, or false in a controller.
func Lookup(L *lua.LState) (Task, bool) {
	if holder, ok := L.G.Registry.RawGetString(registryKey).(*lua.LUserData); ok {
		return holder.Value.(Task), true
	}
	return nil, false
}

// Current returns the running task, and raises an error in a controller.
func Current(L *lua.LState) Task {
	t, ok := Lookup(L)
	if !ok {
		L.RaiseError("this works only inside a task")
	}
	return t
}
