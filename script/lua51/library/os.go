package library

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

var osFunctions = []function{
	{"clock", clock},
	{"date", date},
	{"difftime", func(t *interp.Thread) int { return t.Push(t.Int(t.CheckInt(1) - t.OptInt(2, 0))) }},
	{"execute", execute},
	{"exit", exit},
	{"getenv", getVariable},
	{"remove", func(t *interp.Thread) int { return status(t, os.Remove(t.CheckString(1)), t.CheckString(1)) }},
	{"rename", rename},
	{"setlocale", setLocale},
	{"time", timestamp},
	{"tmpname", temporaryName},
}

// describeError words an error as C's strerror does.
func describeError(err error) (reason string, code int) {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err.Error(), int(syscall.EIO)
	}
	reason = errno.Error()
	return strings.ToUpper(reason[:1]) + reason[1:], int(errno)
}

// status returns true, or nil, a message about path and an error number.
func status(t *interp.Thread, err error, path string) int {
	if err == nil {
		return t.Push(lua.LTrue)
	}
	reason, code := describeError(err)
	if path != "" {
		reason = path + ": " + reason
	}
	return t.PushAll(lua.LNil, lua.LString(reason), lua.LNumber(code))
}

func clock(t *interp.Thread) int {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fail("cannot read the clock: %s", err)
	}
	return t.Push(t.Number(time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()))
}

// shell prepares a command on the state's standard streams.
func (fs *files) shell(script string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-c", script)
	command.Stdout, command.Stderr = fs.streams.Stdout, fs.streams.Stderr
	command.WaitDelay = time.Second                   // a child in the background may hold the output for ever
	if stdin, ok := fs.streams.Stdin.(*os.File); ok { // any other reader would be drained, wanted or not
		command.Stdin = stdin
	}
	return command
}

func execute(t *interp.Thread) int {
	if !t.Given(1) {
		return t.Push(t.Int(1)) // there is a shell
	}
	command := hostOf(t).shell(t.CheckString(1))
	if err := command.Run(); err != nil && command.ProcessState == nil {
		return t.Push(t.Int(-1))
	}
	return t.Push(t.Int(int(command.ProcessState.Sys().(syscall.WaitStatus))))
}

// exit leaves it to the host to end the process: it unwinds with the status as its reason.
func exit(t *interp.Thread) int { panic(interp.Unwind{Reason: t.OptInt(1, 0)}) }

func getVariable(t *interp.Thread) int {
	if value, ok := os.LookupEnv(t.CheckString(1)); ok {
		return t.Push(lua.LString(value))
	}
	return t.Push(lua.LNil)
}

func rename(t *interp.Thread) int {
	from := t.CheckString(1)
	return status(t, syscall.Rename(from, t.CheckString(2)), from)
}

func setLocale(t *interp.Thread) int {
	if name := t.OptString(1, ""); name == "" || name == "C" || name == "POSIX" {
		return t.Push(lua.LString("C"))
	}
	return t.Push(lua.LNil)
}

func temporaryName(t *interp.Thread) int {
	created, err := os.CreateTemp("", "lua_")
	if err == nil {
		err = created.Close()
	}
	if err != nil {
		t.Fail("unable to generate a unique filename: %s", err)
	}
	return t.Push(lua.LString(created.Name()))
}
