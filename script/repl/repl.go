// Package repl runs a controller that is typed a line at a time.
//
// Lines mean what they would mean in one file, and run in one actor. Only that
// actor and the scheduler touch Lua; the line editor waits on another goroutine.
package repl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/controller"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

// Name is the chunk name of all lines.
const Name = "repl"

// Options are what a REPL takes from the command line's own display.
type Options struct {
	HistoryFile string
	// ShowProgress shows the tasks' progress while a line runs.
	ShowProgress func() (stop func())
	// Printable keeps a message from controlling the terminal.
	Printable func(string) string
}

// REPL is one session on the process's standard streams.
type REPL struct {
	*console
	Options

	config  controller.Config
	session *controller.Session
	locals  locals
	lines   int // read so far

	unfinished string // the earlier lines of the piece that is being typed
}

// New returns a REPL that owns the terminal until it is closed.
func New(options Options) *REPL {
	r := &REPL{Options: options, locals: locals{}}
	r.console = newConsole(options.HistoryFile, r.complete)
	return r
}

// Run reads and runs lines until the input ends, and ends as controller.Run does.
func (r *REPL) Run(config controller.Config) error {
	config.Streams = lua51.Options{Stdout: r.guard(config.Streams.Stdout), Stderr: r.guard(config.Streams.Stderr)}
	r.config, r.session = config, controller.NewSession(config)
	interrupts, ended := make(chan os.Signal, 4), make(chan error, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() { ended <- r.session.Run(r.loop) }()
	const patience = time.Second
	var overdue <-chan time.Time
	for pressesLeft := -1; ; {
		select {
		case err := <-ended:
			return err
		case <-interrupts:
			if !r.session.Stuck() {
				pressesLeft, overdue = -1, time.After(patience)
			} else if pressesLeft--; pressesLeft == 0 {
				return controller.ErrInterrupted
			}
			r.session.Interrupt()
		case <-overdue:
			if r.session.Stuck() {
				pressesLeft = 2
				config.Warn("the controller is busy; Ctrl-C again kills the actor that is computing, and once more ends the session")
			}
		}
	}
}

func (r *REPL) loop(L *lua.LState) {
	set := r.session.Modules()
	set.AddOwnGlobal("help", L.NewFunction(r.help))
	set.AddOwnGlobal("status", L.NewFunction(r.status))
	if r.interactive {
		r.say("Lua 5.1 with tfengine. help() says more, and Ctrl-D leaves.")
	}
	for warned := false; ; {
		if r.interactive {
			r.tellNews()
		}
		line, err := r.read(L)
		if err == io.EOF {
			if r.mayLeave(warned) {
				return
			}
		} else if err != nil {
			r.say(err.Error())
		} else if line != nil {
			r.run(L, line)
		}
		warned = err == io.EOF
	}
}

// read returns the next whole piece of Lua, or nil if the user gave it up.
func (r *REPL) read(L *lua.LState) (*line, error) {
	var typed []string
	defer func() { r.remember(typed) }()
	var incomplete error
	for prompt, first := "> ", r.lines+1; ; prompt = ">> " {
		var text string
		var err error
		r.unfinished = strings.Join(typed, "\n") + "\n"
		r.session.Wait(L, func() { text, err = r.readLine(prompt) })
		switch {
		case errors.Is(err, errAborted):
			return nil, nil
		case err != nil && incomplete != nil:
			return nil, incomplete
		case err != nil:
			return nil, io.EOF
		}
		r.lines++
		typed = append(typed, text)
		line, err := parse(strings.Join(typed, "\n"), first)
		if !lua51.Incomplete(err) {
			return line, err
		}
		incomplete = err
	}
}

func (r *REPL) run(L *lua.LState, line *line) {
	fn, err := r.locals.compile(L, line)
	if err == nil {
		stop := r.ShowProgress()
		defer stop()
		L.Push(L.NewFunction(func(L *lua.LState) int {
			L.Push(fn)
			L.Push(L.NewFunction(r.locals.keep))
			L.Call(1, lua.MultRet)
			r.printResults(L)
			return 0
		}))
		err = r.session.Line(L)
	}
	if err != nil {
		r.say(r.explain(L, err))
	}
}

// explain adds to an error the user's own lines that led to it, without the frames of the REPL and stdlib.
func (r *REPL) explain(L *lua.LState, err error) string {
	failure, ok := errors.AsType[*lua51.Error](err)
	if !ok {
		return err.Error()
	}
	var own []string
	for _, frame := range strings.Split(failure.Traceback, "\n")[1:] {
		place, _, _ := strings.Cut(strings.TrimSpace(frame), " ")
		if strings.HasSuffix(place, ":") && !strings.HasPrefix(place, "[") && !modules.IsStandard(place) && !strings.HasPrefix(failure.Message, place) {
			own = append(own, "\n\tfrom "+strings.TrimSuffix(place, ":"))
		}
	}
	message := failure.Message
	if failure.Value.Type() == lua.LTTable {
		L.Push(L.NewFunction(func(L *lua.LState) int {
			message = "error: " + r.format(L, failure.Value)
			return 0
		}))
		_ = r.session.Line(L) // if it cannot be printed, Lua's own message stands
	}
	return message + strings.Join(own, "")
}

// say writes a message of the REPL's own.
func (r *REPL) say(message string) {
	r.endLine()
	fmt.Fprintln(r.config.Streams.Stderr, r.Printable(message))
}

func (r *REPL) tellNews() {
	const most = 3
	news := r.session.News()
	for _, failure := range news[:min(len(news), most)] {
		first, _, _ := strings.Cut(failure, "\n")
		r.config.Warn(first)
	}
	if len(news) > most {
		r.config.Warn(fmt.Sprintf("and %d more failures", len(news)-most))
	}
}

// mayLeave answers the end of the input. A person is told of outstanding work and
// asked again; the work of piped lines is waited for, as a script's is.
func (r *REPL) mayLeave(warned bool) bool {
	work := describeWork(r.session.Outstanding())
	switch {
	case work == "" && r.interactive:
		r.tellNews()
	case work == "":
	case !r.interactive:
		r.config.Warn("waiting for outstanding work: " + work)
	case !warned:
		r.config.Warn("outstanding work: " + work + "\nCtrl-D again cancels it and leaves.")
		return false
	default:
		r.tellNews()
		r.session.CancelAll()
	}
	return true
}
