package repl

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/peterh/liner"
	"golang.org/x/term"
)

var errAborted = liner.ErrPromptAborted

// console reads lines, through the line editor on a terminal, and keeps what
// actors print meanwhile from running into the line that is being typed.
type console struct {
	interactive bool
	editor      *liner.State // nil without a terminal that can edit
	plain       *bufio.Reader
	history     history

	mu        sync.Mutex
	prompting bool
	midLine   bool
	guards    []*guard
}

func newConsole(historyFile string, complete liner.WordCompleter) *console {
	c := &console{interactive: term.IsTerminal(syscall.Stdin)}
	if !c.interactive || !term.IsTerminal(syscall.Stdout) || !liner.TerminalSupported() {
		c.plain = bufio.NewReader(os.Stdin)
		return c
	}
	c.editor, c.history = liner.NewLiner(), history(historyFile)
	c.editor.SetCtrlCAborts(true)
	c.editor.SetTabCompletionStyle(liner.TabPrints)
	c.editor.SetWordCompleter(complete)
	for _, entry := range c.history.load() {
		c.editor.AppendHistory(entry)
	}
	return c
}

// Close restores the terminal.
func (c *console) Close() {
	if c.editor != nil {
		c.editor.Close()
	}
}

func (c *console) readLine(prompt string) (string, error) {
	if c.editor == nil {
		return c.readPlainLine(prompt)
	}
	c.endLine()
	c.setPrompting(true)
	defer c.setPrompting(false)
	text, err := c.editor.Prompt(prompt)
	if err == io.EOF {
		fmt.Println()
	}
	return text, err
}

func (c *console) readPlainLine(prompt string) (string, error) {
	if c.interactive {
		fmt.Fprint(os.Stderr, prompt)
	}
	text, err := c.plain.ReadString('\n')
	if text != "" {
		err = nil // the last line need not end
	}
	return strings.TrimPrefix(strings.TrimRight(text, "\r\n"), "\ufeff"), err
}

func (c *console) remember(typed []string) {
	if c.editor != nil {
		for _, entry := range entriesOf(typed) {
			c.editor.AppendHistory(entry)
			c.history.add(entry)
		}
	}
}

// endLine ends a line that Lua has printed a part of.
func (c *console) endLine() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.midLine {
		c.midLine = false
		fmt.Println()
	}
}

func (c *console) setPrompting(prompting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompting = prompting
	for _, g := range c.guards {
		_, _ = g.send(g.held) // its Write has long returned
		g.held = nil
	}
}

// Aside calls print with the prompt out of its way.
func (c *console) Aside(print func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aside(print)
}

func (c *console) aside(print func()) {
	if !c.prompting {
		print()
		return
	}
	fmt.Print("\r\x1b[K")
	print()
	_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH) // the editor redraws on this, and on nothing else
}

// guard returns what Lua writes to in place of w.
func (c *console) guard(w io.Writer) io.Writer {
	if c.editor == nil {
		return w
	}
	c.guards = append(c.guards, &guard{console: c, to: w})
	return c.guards[len(c.guards)-1]
}

type guard struct {
	*console
	to   io.Writer
	held []byte // the start of a line, which the prompt would erase
}

func (g *guard) Write(p []byte) (_ int, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.prompting {
		return g.send(p)
	}
	g.held = append(g.held, p...)
	if bytes.IndexByte(p, '\n') >= 0 {
		end := bytes.LastIndexByte(g.held, '\n') + 1
		g.aside(func() { _, err = g.send(g.held[:end]) })
		g.held = g.held[end:]
	}
	return len(p), err
}

func (g *guard) send(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	g.midLine = p[len(p)-1] != '\n'
	return g.to.Write(p)
}
