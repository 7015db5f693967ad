// Package lua51 makes gopher-lua mean what Lua 5.1 means.
package lua51

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// Options names the standard streams of a state.
type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// NewState returns a state with the standard globals.
func NewState(o Options) *lua.LState {
	L := lua.NewState(lua.Options{CallStackSize: 1000, RegistrySize: 256, RegistryMaxSize: 1 << 22, RegistryGrowStep: 1024})
	for _, name := range []string{"require", "package", "module", "channel"} {
		L.SetGlobal(name, lua.LNil)
	}
	L.Register("print", func(L *lua.LState) int {
		parts := make([]string, L.GetTop())
		for i := range parts {
			parts[i] = ToString(L, L.Get(i+1))
		}
		_, _ = io.WriteString(o.Stdout, strings.Join(parts, "\t")+"\n")
		return 0
	})
	L.Register("pcall", func(L *lua.LState) int {
		var failure *Error
		if errors.As(Call(L, L.GetTop()-1, lua.MultRet), &failure) {
			L.Push(lua.LFalse)
			L.Push(failure.Value)
			return 2
		}
		L.Insert(lua.LTrue, 1)
		return L.GetTop()
	})
	return L
}

// NewThread returns a thread that shares L's globals.
func NewThread(L *lua.LState) *lua.LState {
	thread, _ := L.NewThread()
	return thread
}

// Chunk is compiled source.
type Chunk struct {
	Name, Source string
	Protos       []*lua.FunctionProto
}

type origin struct {
	chunk *Chunk
	index int
}

var origins sync.Map

// Compile compiles source.
func Compile(source, name string) (*Chunk, error) {
	tree, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return nil, err
	}
	main, err := lua.Compile(tree, name)
	if err != nil {
		return nil, err
	}
	chunk := &Chunk{Name: name, Source: source}
	chunk.add(main)
	return chunk, nil
}

func (c *Chunk) add(p *lua.FunctionProto) {
	origins.Store(p, origin{c, len(c.Protos)})
	c.Protos = append(c.Protos, p)
	for _, child := range p.FunctionPrototypes {
		c.add(child)
	}
}

// Incomplete reports whether more input could cure a Compile error.
func Incomplete(err error) bool {
	var e *parse.Error
	return errors.As(err, &e) && e.Pos.Line == parse.EOF
}

// Origin returns the chunk that holds p.
func Origin(p *lua.FunctionProto) (chunk *Chunk, index int) {
	found, _ := origins.Load(p)
	o, _ := found.(origin)
	return o.chunk, o.index
}

// Fingerprint hashes what p does.
func Fingerprint(p *lua.FunctionProto) [16]byte {
	text := fmt.Append(nil, p.Code, p.Constants)
	for _, child := range p.FunctionPrototypes {
		text = fmt.Append(text, Fingerprint(child))
	}
	sum := sha256.Sum256(text)
	return [16]byte(sum[:])
}

// Error is a Lua error.
type Error struct {
	Value              lua.LValue
	Message, Traceback string
}

func (e *Error) Error() string { return e.Message + "\n" + e.Traceback }

// Unwind is a panic that Lua code cannot catch.
type Unwind struct{ Reason any }

// Call is a protected call.
func Call(L *lua.LState, nargs, nresults int) error {
	var unwind *Unwind
	L.Insert(L.NewFunction(func(L *lua.LState) int {
		defer func() {
			if r := recover(); r != nil {
				if u, ok := r.(Unwind); ok {
					unwind = &u
				}
				panic(r)
			}
		}()
		L.Call(nargs, lua.MultRet)
		return L.GetTop()
	}), L.GetTop()-nargs)
	err := L.PCall(nargs+1, nresults, nil)
	if unwind != nil {
		panic(*unwind)
	}
	var e *lua.ApiError
	if errors.As(err, &e) {
		return &Error{e.Object, ToString(L, e.Object), e.StackTrace}
	}
	return nil
}

// Raise raises value unchanged.
func Raise(_ *lua.LState, value lua.LValue) {
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: value})
}

// Seed seeds math.random.
func Seed(L *lua.LState, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	L.SetField(L.GetGlobal("math"), "random", L.NewFunction(func(L *lua.LState) int {
		switch L.GetTop() {
		case 0:
			L.Push(lua.LNumber(r.Float64()))
		case 1:
			L.Push(lua.LNumber(1 + r.IntN(L.CheckInt(1))))
		default:
			L.Push(lua.LNumber(L.CheckInt(1) + r.IntN(L.CheckInt(2)-L.CheckInt(1)+1)))
		}
		return 1
	}))
}

// Reset clears what a task left behind.
func Reset(L *lua.LState) { L.SetMetatable(lua.LNil, lua.LNil) }

// ToString is Lua's tostring.
func ToString(L *lua.LState, v lua.LValue) string {
	if n, ok := v.(lua.LNumber); ok {
		return string(AppendNumber(nil, float64(n)))
	}
	return L.ToStringMeta(v).String()
}

// AppendNumber appends f as tostring writes it.
func AppendNumber(dst []byte, f float64) []byte { return strconv.AppendFloat(dst, f, 'g', 14, 64) }

// ParseNumber is Lua's tonumber.
func ParseNumber(s string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	return f, err == nil
}

// CheckString returns argument n as a string.
func CheckString(L *lua.LState, n int) string { return L.CheckString(n) }

// CheckNumber returns argument n as a number.
func CheckNumber(L *lua.LState, n int) float64 { return float64(L.CheckNumber(n)) }

// CheckInt returns argument n as an integer.
func CheckInt(L *lua.LState, n int) int { return int(L.CheckNumber(n)) }

// String boxes s.
func String(_ *lua.LState, s string) lua.LValue { return lua.LString(s) }

// Number boxes f.
func Number(_ *lua.LState, f float64) lua.LValue { return lua.LNumber(f) }

// Len is the length operator.
func Len(t *lua.LTable) int { return t.Len() }

// Next is Lua's next.
func Next(t *lua.LTable, key lua.LValue) (k, v lua.LValue) { return t.Next(key) }

// Get is rawget.
func Get(t *lua.LTable, k lua.LValue) lua.LValue { return t.RawGet(k) }

// Set is rawset.
func Set(t *lua.LTable, k, v lua.LValue) { t.RawSet(k, v) }
