package library

import (
	"bufio"
	"errors"
	"io"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/number"
)

// read reads one value for each format from argument first on. Each reader
// below returns io.EOF when there is no value.
func read(t *interp.Thread, f *file, first int) (count int) {
	if len(t.Args()) < first {
		t.Push(lua.LString("*l"))
	}
	for n, last := first, len(t.Args()); n <= last; n++ {
		value, err := readFormat(t, f.input(), n)
		if errors.Is(err, io.EOF) {
			return count + t.Push(lua.LNil)
		} else if err != nil {
			return status(t, err, "")
		}
		count += t.Push(value)
	}
	return count
}

func readFormat(t *interp.Thread, r *bufio.Reader, n int) (lua.LValue, error) {
	if t.Arg(n).Type() == lua.LTNumber {
		if _, err := r.Peek(1); err != nil {
			return nil, err
		}
		if size := t.CheckInt(n); size >= 0 {
			return readAll(io.LimitReader(r, int64(size)))
		}
		return readAll(r)
	}
	switch format, _ := interp.ToText(t.Arg(n)); {
	case strings.HasPrefix(format, "*l"):
		return readLine(t, r)
	case strings.HasPrefix(format, "*n"):
		return readNumber(r)
	case strings.HasPrefix(format, "*a"):
		return readAll(r)
	case strings.HasPrefix(format, "*"):
		t.ArgError(n, "invalid format")
	}
	t.ArgError(n, "invalid option")
	return nil, io.EOF
}

func readAll(r io.Reader) (lua.LValue, error) {
	var text strings.Builder
	_, err := io.Copy(&text, r)
	return lua.LString(text.String()), err
}

func readLine(t *interp.Thread, r *bufio.Reader) (lua.LValue, error) {
	line, err := r.ReadString('\n')
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return t.String(strings.TrimSuffix(line, "\n")), err
}

// readNumber skips spaces and takes bytes for as long as they could begin a number.
func readNumber(r *bufio.Reader) (lua.LValue, error) {
	const longest = 1000
	text := ""
	for len(text) < longest {
		c, err := r.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		isSpace := c == ' ' || c-'\t' < 5
		if isSpace && text == "" {
			continue
		}
		if _, ok := number.Parse(text + string(rune(c)) + "0"); !ok || isSpace {
			_ = r.UnreadByte() // cannot fail after ReadByte
			break
		}
		text += string(rune(c))
	}
	if f, ok := number.Parse(text); ok {
		return lua.LNumber(f), nil
	}
	return nil, io.EOF
}

func linesOfPath(t *interp.Thread) int {
	if t.Given(1) {
		return pushLines(t, asFile(mustOpen(t, "r")), true)
	}
	return pushLines(t, defaultInput(t), false)
}

// lines is the iterator of io.lines and file:lines.
type lines struct {
	interp.Iterator
	file       *file
	closeAtEnd bool
}

func pushLines(t *interp.Thread, f *file, closeAtEnd bool) int {
	l := &lines{file: f, closeAtEnd: closeAtEnd}
	return t.Push(l.Function(t, l))
}

func (l *lines) Step(t *interp.Thread, _, _ lua.LValue) (line, _ lua.LValue) {
	if l.file.closed {
		t.Fail("file is already closed")
	}
	line, err := readLine(t, l.file.input())
	if errors.Is(err, io.EOF) {
		if line, err = nil, nil; l.closeAtEnd {
			err = hostOf(t).close(l.file)
		}
	}
	if err != nil {
		reason, _ := describeError(err)
		t.Fail("%s", reason)
	}
	return line, nil
}
