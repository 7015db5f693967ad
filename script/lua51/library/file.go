package library

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"weak"

	lua "github.com/yuin/gopher-lua"
)

const bufferSize = 16 << 10

// file is an open stream with C's buffering: it holds read-ahead or unwritten bytes, never both.
type file struct {
	source io.Reader // nil if the file is not for reading
	sink   io.Writer // nil if it is not for writing
	handle *os.File  // nil for a standard stream
	child  *exec.Cmd // of popen
	reader *bufio.Reader
	writer *bufio.Writer
	eager  bool // each write goes out at once
	closed bool
}

// files is the state of the io library.
type files struct {
	streams                     Streams
	metatable                   *lua.LTable
	stdin, stdout               *lua.LUserData
	defaultInput, defaultOutput *lua.LUserData
	unfinished                  map[*file]struct{}   // those that the garbage collector cannot close for us
	reading                     []weak.Pointer[file] // the others
}

type refusing struct{}

func (refusing) Read([]byte) (int, error) { return 0, syscall.EBADF }

// input returns the file's reader.
func (f *file) input() *bufio.Reader {
	if err := f.flush(); err != nil || f.source == nil {
		return bufio.NewReaderSize(refusing{}, 0)
	}
	if f.reader == nil {
		f.reader = bufio.NewReaderSize(f.source, bufferSize)
	}
	return f.reader
}

func (f *file) write(text []byte) error {
	if f.sink == nil {
		return syscall.EBADF
	}
	if f.reader != nil && f.reader.Buffered() > 0 {
		if _, err := f.seek(0, io.SeekCurrent); err != nil {
			return err
		}
	}
	sink := f.sink
	if !f.eager {
		if f.writer == nil {
			f.writer = bufio.NewWriterSize(f.sink, bufferSize)
		}
		sink = f.writer
	}
	_, err := sink.Write(text)
	return err
}

func (f *file) flush() error {
	if f.writer == nil {
		return nil
	}
	return f.writer.Flush()
}

func (f *file) seek(offset int64, whence int) (int64, error) {
	if f.handle == nil {
		return 0, syscall.ESPIPE
	}
	if err := f.flush(); err != nil {
		return 0, err
	}
	if f.reader != nil && whence == io.SeekCurrent {
		offset -= int64(f.reader.Buffered())
	}
	position, err := f.handle.Seek(offset, whence)
	if err == nil && f.reader != nil {
		f.reader.Reset(f.source)
	}
	return position, err
}

func (fs *files) close(f *file) error {
	f.closed = true
	delete(fs.unfinished, f)
	err := errors.Join(f.flush(), f.handle.Close())
	if f.child != nil {
		_ = f.child.Wait() // Lua 5.1 does not report the status
	}
	return err
}

func (fs *files) reset() {
	fs.defaultInput, fs.defaultOutput = fs.stdin, fs.stdout
	for f := range fs.unfinished {
		if err := fs.close(f); err != nil {
			fmt.Fprintln(fs.streams.Stderr, "warning: a file left open was not fully written:", err)
		}
	}
	for _, pointer := range fs.reading {
		if f := pointer.Value(); f != nil && !f.closed {
			_ = fs.close(f) // nothing can be lost
		}
	}
	fs.reading = nil
}

// flushAll lets others see what was written. An error stays with its file.
func (fs *files) flushAll() {
	for f := range fs.unfinished {
		_ = f.flush()
	}
}

func isGone(pointer weak.Pointer[file]) bool {
	f := pointer.Value()
	return f == nil || f.closed
}

func (fs *files) wrap(f *file) *lua.LUserData {
	if f.handle != nil && (f.sink != nil || f.child != nil) {
		fs.unfinished[f] = struct{}{}
	} else if f.handle != nil {
		if len(fs.reading) == cap(fs.reading) {
			fs.reading = slices.DeleteFunc(fs.reading, isGone)
		}
		fs.reading = append(fs.reading, weak.Make(f))
	}
	return &lua.LUserData{Value: f, Metatable: fs.metatable, Env: fs.metatable}
}

func (fs *files) open(path, mode string) (*lua.LUserData, error) {
	flags, ok := map[string]int{
		"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
		"r+": os.O_RDWR, "w+": os.O_RDWR | os.O_CREATE | os.O_TRUNC, "a+": os.O_RDWR | os.O_CREATE | os.O_APPEND,
	}[strings.NewReplacer("b", "", "t", "").Replace(mode)]
	if !ok {
		return nil, syscall.EINVAL
	}
	handle, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, syscall.EMFILE) {
		runtime.GC() // closes the files that were read and dropped
		runtime.Gosched()
		handle, err = os.OpenFile(path, flags, 0o666)
	}
	if err != nil {
		return nil, err
	}
	f := &file{handle: handle}
	if flags&os.O_WRONLY == 0 {
		f.source = handle
	} else {
		_, _ = handle.Seek(0, io.SeekEnd) // where an append goes; a pipe has no end
	}
	if flags != os.O_RDONLY {
		f.sink = handle
	}
	return fs.wrap(f), nil
}

func (fs *files) popen(script, mode string) (*lua.LUserData, error) {
	if mode != "r" && mode != "w" {
		return nil, syscall.EINVAL
	}
	fs.flushAll()
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	f, theirs := &file{child: fs.shell(script)}, writeEnd
	if mode == "r" {
		f.handle, f.source, f.child.Stdout = readEnd, readEnd, writeEnd
	} else {
		f.handle, f.sink, f.child.Stdin, theirs = writeEnd, writeEnd, readEnd, readEnd
	}
	if err := errors.Join(f.child.Start(), theirs.Close()); err != nil {
		return nil, errors.Join(err, f.handle.Close())
	}
	return fs.wrap(f), nil
}
