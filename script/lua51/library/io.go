package library

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
)

var ioFunctions = []function{
	{"close", closeFile},
	{"flush", func(t *interp.Thread) int { return status(t, defaultOutput(t).flush(), "") }},
	{"input", func(t *interp.Thread) int { return chooseDefault(t, &hostOf(t).defaultInput, "r") }},
	{"lines", linesOfPath},
	{"open", func(t *interp.Thread) int { return opened(t, hostOf(t).open) }},
	{"output", func(t *interp.Thread) int { return chooseDefault(t, &hostOf(t).defaultOutput, "w") }},
	{"popen", func(t *interp.Thread) int { return opened(t, hostOf(t).popen) }},
	{"read", func(t *interp.Thread) int { return read(t, defaultInput(t), 1) }},
	{"tmpfile", temporaryFile},
	{"type", fileType},
	{"write", func(t *interp.Thread) int { return write(t, defaultOutput(t), 1) }},
}

var fileMethods = []function{
	{"close", closeFile},
	{"flush", func(t *interp.Thread) int { return status(t, checkFile(t).flush(), "") }},
	{"lines", func(t *interp.Thread) int { return pushLines(t, checkFile(t), false) }},
	{"read", func(t *interp.Thread) int { return read(t, checkFile(t), 2) }},
	{"seek", seek},
	{"setvbuf", setBuffering},
	{"write", func(t *interp.Thread) int { return write(t, checkFile(t), 2) }},
	{"__tostring", describeFile},
}

func openIO(t *interp.Thread, fs *files, streams Streams) *lua.LTable {
	fs.streams = Streams{
		cmp.Or[io.Reader](streams.Stdin, strings.NewReader("")),
		cmp.Or(streams.Stdout, io.Discard),
		cmp.Or(streams.Stderr, io.Discard),
	}
	fs.metatable, fs.unfinished = newTable(t, fileMethods), map[*file]struct{}{}
	setField(fs.metatable, "__index", fs.metatable)
	fs.stdin = fs.wrap(&file{source: fs.streams.Stdin})
	fs.stdout = fs.wrap(&file{sink: fs.streams.Stdout, eager: true})
	fs.reset()
	library := newTable(t, ioFunctions)
	setField(library, "stdin", fs.stdin)
	setField(library, "stdout", fs.stdout)
	setField(library, "stderr", fs.wrap(&file{sink: fs.streams.Stderr, eager: true}))
	return library
}

func asFile(v lua.LValue) *file {
	if data, ok := v.(*lua.LUserData); ok {
		f, _ := data.Value.(*file)
		return f
	}
	return nil
}

func checkFile(t *interp.Thread) *file {
	f := asFile(t.Arg(1))
	if f == nil {
		t.TypeError(1, "FILE*")
	} else if f.closed {
		t.Fail("attempt to use a closed file")
	}
	return f
}

func defaultInput(t *interp.Thread) *file  { return checkDefault(t, hostOf(t).defaultInput, "input") }
func defaultOutput(t *interp.Thread) *file { return checkDefault(t, hostOf(t).defaultOutput, "output") }

func checkDefault(t *interp.Thread, data *lua.LUserData, role string) *file {
	f := asFile(data)
	if f.closed {
		t.Fail("standard %s file is closed", role)
	}
	return f
}

func opened(t *interp.Thread, open func(name, mode string) (*lua.LUserData, error)) int {
	name := t.CheckString(1)
	data, err := open(name, t.OptString(2, "r"))
	if err != nil {
		return status(t, err, name)
	}
	return t.Push(data)
}

// mustOpen opens the file that the first argument names.
func mustOpen(t *interp.Thread, mode string) *lua.LUserData {
	path := t.CheckString(1)
	data, err := hostOf(t).open(path, mode)
	if err != nil {
		reason, _ := describeError(err)
		t.ArgError(1, path+": "+reason)
	}
	return data
}

func chooseDefault(t *interp.Thread, choice **lua.LUserData, mode string) int {
	if lua.LVCanConvToString(t.Arg(1)) {
		*choice = mustOpen(t, mode)
	} else if t.Given(1) {
		checkFile(t)
		*choice = t.Arg(1).(*lua.LUserData)
	}
	return t.Push(*choice)
}

func closeFile(t *interp.Thread) int {
	if len(t.Args()) == 0 {
		t.Push(hostOf(t).defaultOutput)
	}
	f := checkFile(t)
	if f.handle == nil {
		return t.PushAll(lua.LNil, lua.LString("cannot close standard file"))
	}
	return status(t, hostOf(t).close(f), "")
}

func temporaryFile(t *interp.Thread) int {
	handle, err := os.CreateTemp("", "lua_")
	if err != nil {
		return status(t, err, "")
	}
	if err := os.Remove(handle.Name()); err != nil {
		return status(t, errors.Join(err, handle.Close()), "")
	}
	return t.Push(hostOf(t).wrap(&file{handle: handle, source: handle, sink: handle}))
}

func fileType(t *interp.Thread) int {
	switch f := asFile(t.CheckAny(1)); {
	case f == nil:
		return t.Push(lua.LNil)
	case f.closed:
		return t.Push(lua.LString("closed file"))
	}
	return t.Push(lua.LString("file"))
}

func describeFile(t *interp.Thread) int {
	if f := asFile(t.Arg(1)); f != nil && f.closed {
		return t.Push(lua.LString("file (closed)"))
	}
	return t.Push(lua.LString(fmt.Sprintf("file (%p)", checkFile(t))))
}

// write writes the arguments from first on, in one piece.
func write(t *interp.Thread, f *file, first int) int {
	text := t.Scratch
	t.Scratch = nil // a write may block while another thread runs
	for n := first; n <= len(t.Args()); n++ {
		var ok bool
		if text, ok = interp.AppendText(text, t.Arg(n)); !ok {
			t.TypeError(n, "string")
		}
	}
	err := f.write(text)
	if cap(text) <= bufferSize {
		t.Scratch = text[:0]
	}
	return status(t, err, "")
}

// checkOption returns the index of an option in choices.
func checkOption(t *interp.Thread, option string, choices ...string) int {
	index := slices.Index(choices, option)
	if index < 0 {
		t.ArgError(2, "invalid option '"+option+"'")
	}
	return index
}

func seek(t *interp.Thread) int {
	f, whence := checkFile(t), checkOption(t, t.OptString(2, "cur"), "set", "cur", "end")
	position, err := f.seek(int64(t.OptInt(3, 0)), whence)
	if err != nil {
		return status(t, err, "")
	}
	return t.Push(t.Int(int(position)))
}

func setBuffering(t *interp.Thread) int {
	f, mode := checkFile(t), checkOption(t, t.CheckString(2), "full", "line", "no")
	f.eager = mode != 0 || f.handle == nil
	return status(t, f.flush(), "")
}
