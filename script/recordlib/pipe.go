package recordlib

import (
	"bytes"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/streaming"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/task"
	"github.com/tfengine/tfengine/store/files"
)

var programOptions = []string{"cmd", "sh", "args", "env", "inputs", "separator", "key_fields", "input_separator", "plain", "each_file"}

// A filter is a program made ready to run, perhaps several times, in a directory of its own.
type filter struct {
	options
	m       *module
	task    task.Task
	program streaming.Program
}

// pipe runs a program to its end, with its stdout in a file, and only then
// yields what it wrote. So Lua code on either side of it runs on one thread.
func (m *module) pipe(L *lua.LState) int {
	f := m.newFilter(optionsOf(L, L.CheckTable(1), programOptions...))
	source := L.CheckAny(2)
	if f.has("each_file") {
		f.runForEachFile(source)
	} else {
		f.run(nil, f.flag("plain"), func(stdin io.Writer) { f.feed(source, stdin) })
	}
	pairs := streaming.NewPairs(f.printed(), f.text("separator"), int(f.whole("key_fields", 1, math.MaxInt32)))
	return push(L, m.iterator(&stream{Source: pairs}))
}

// printed reads what the program wrote.
func (f *filter) printed() *formats.Lines {
	written, err := f.program.Stdout.Stat()
	check(f.L, err)
	stdout := files.Section{Name: "the output of " + f.program.Label, Path: f.program.Stdout.Name(), Length: written.Size()}
	lines, err := formats.OpenLines(formats.Piece{Section: stdout}, formats.Options{})
	check(f.L, err)
	f.task.Defer(lines.Close)
	return lines
}

func (m *module) newFilter(o options) *filter {
	t := task.Current(o.L)
	dir, err := os.MkdirTemp(t.TempDir(), "program-")
	check(o.L, err)
	stdout, err := os.OpenFile(dir+".out", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(o.L, err)
	t.Defer(func() { stdout.Close() })
	f := &filter{options: o, m: m, task: t}
	f.program = streaming.Program{
		Dir: dir, Stdout: stdout, Log: t.Log(), Count: t.Count,
		Status: func(text string) { t.Progress(math.NaN(), text) },
	}
	o.fields("inputs", func(name string, value lua.LValue) {
		d, ok := data.From(value)
		if !ok {
			fail(o.L, "inputs[%q] must be a Data, not %s", name, describe(value))
		}
		f.stage(name, d)
	})
	f.setCommand()
	searched := dir + string(os.PathListSeparator) + os.Getenv("PATH")
	f.program.Env = append(slices.Concat(t.Environ(), []string{"PATH=" + searched, "PWD=" + dir}), environment(o, "env")...)
	return f
}

func environment(o options, name string) (variables []string) {
	o.fields(name, func(variable string, value lua.LValue) {
		variables = append(variables, variable+"="+lua51.ToString(o.L, value))
	})
	return variables
}

func (f *filter) setCommand() {
	p := &f.program
	if f.has("sh") == (len(f.list("cmd")) > 0) {
		fail(f.L, "a program needs either cmd = {...} or sh = \"...\"")
	}
	for _, word := range slices.Concat(f.list("cmd"), f.list("args")) {
		if d, ok := data.From(word); ok {
			// A folder for each keeps files of the same name apart.
			name := path.Join(".arguments", strconv.Itoa(len(p.Args)), path.Base(d.Name))
			p.Args, p.Label = append(p.Args, f.stage(name, d)), p.Label+" "+d.Name
		} else if word.Type() == lua.LTString || word.Type() == lua.LTNumber {
			text := lua51.ToString(f.L, word)
			p.Args, p.Label = append(p.Args, text), p.Label+" "+text
		} else {
			fail(f.L, "an argument of a program must be a string, a number or a Data, not %s", describe(word))
		}
	}
	if f.has("sh") {
		p.Args, p.Label = append([]string{"bash", "-e", "-o", "pipefail", "-c", f.text("sh"), "bash"}, p.Args...), f.text("sh")
	} else if staged := filepath.Join(p.Dir, p.Args[0]); !filepath.IsAbs(p.Args[0]) {
		if info, err := os.Stat(staged); err == nil && !info.IsDir() {
			p.Args[0] = staged
		}
	}
	p.Label = "`" + strings.TrimSpace(p.Label) + "`"
}

// stage copies a file or a directory to the program's directory and returns its path.
func (f *filter) stage(name string, d *data.Data) string {
	if !wire.SafeName(name) {
		fail(f.L, "%q cannot name an input: it must be a relative path without '..'", name)
	}
	target := filepath.Join(f.program.Dir, name)
	if data.IsDir(f.L, d) {
		names, members := data.Entries(f.L, d)
		for i, member := range members {
			f.stage(path.Join(name, names[i]), member)
		}
		return target
	}
	check(f.L, files.Create(target, 0o700, false, func(w io.Writer) error { return files.Copy(w, data.Sections(f.L, d)...) }))
	return target
}

// run runs the program once. Unless always is set, it starts only if it gets input.
func (f *filter) run(env []string, always bool, feed func(stdin io.Writer)) {
	program := f.program
	program.Env = slices.Concat(program.Env, env)
	defer program.Kill()
	if always {
		check(f.L, program.Start())
	}
	feed(&program)
	check(f.L, program.Wait())
	check(f.L, endLastLine(program.Stdout.Name()))
}

// endLastLine keeps the output of one run apart from that of the next.
func endLastLine(name string) error {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	last := []byte{'\n'}
	if err == nil && size > 0 {
		_, err = file.ReadAt(last, size-1)
	}
	if err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}

func (f *filter) feed(source lua.LValue, stdin io.Writer) {
	text := f.m.text()
	text.Separator, text.AlwaysSeparate = f.text("input_separator"), !f.flag("plain")
	if !isProducer(source) {
		s := f.m.open(source)
		if c, ok := s.Source.(*cursor); ok && c.Format == "lines" {
			text.AlwaysSeparate = false
		}
		source = f.m.iterator(s)
	}
	lines := records.NewTextEncoder(stdin, text)
	f.m.drain(source, lines)
	check(f.L, lines.Flush())
}

func (f *filter) runForEachFile(source lua.LValue) {
	c := f.m.newCursor(OpenInput(f.L, source, lua.LNil))
	if c.Format != "lines" {
		fail(f.L, "a program reads its input as lines, not in the format %q", c.Format)
	}
	for c.advance() {
		piece := c.Pieces[c.next-1]
		env := f.L.CreateTable(0, 1)
		env.RawSetString("each_file", f.m.call(f.get("each_file"), c.name, lua.LNumber(piece.Start), lua.LNumber(piece.Length)))
		f.run(environment(options{f.L, env}, "each_file"), true, func(stdin io.Writer) {
			for block, ok := c.lines.Block(); ok; block, ok = c.lines.Block() {
				if bytes.IndexByte(block, '\r') >= 0 {
					block = bytes.ReplaceAll(block, []byte("\r\n"), []byte("\n"))
				}
				_, err := stdin.Write(block)
				check(f.L, err)
				c.report()
			}
			check(f.L, c.lines.Err())
		})
	}
	check(f.L, c.err)
}
