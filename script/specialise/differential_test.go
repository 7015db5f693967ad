package specialise

import (
	"io"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/differential"
)

func evaluate(t testing.TB, L *lua.LState, source string) string {
	t.Helper()
	chunk, err := lua51.Compile(source, "job.lua")
	if err == nil {
		L.Push(L.NewFunctionFromProto(chunk.Protos[0]))
		err = lua51.Call(L, 0, 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer L.Pop(1)
	return lua51.ToString(L, L.Get(-1))
}

// newState returns a state whose functions are hot after so many runs of their length.
func newState(warmUp int, log io.Writer) (*lua.LState, *Specialiser) {
	L := lua51.NewState(lua51.Options{})
	s := New(L)
	s.warmUp = warmUp
	s.Start(Log, log)
	return L, s
}

// compare checks specialised code against the VM, and that against lua5.1. Every other
// batch starts on the VM, so that frames change over in mid-run, and most allow few
// versions, so that states are merged.
func compare(t *testing.T, generate differential.Generator, count int) {
	t.Parallel()
	batches := 0
	differential.Compare(t, generate, count, func(body string) string {
		L, s := newState(batches%2, io.Discard)
		s.maxVersions = [...]int{usualVersions, 1, 2}[batches%3]
		s.passCost = 0 // so that short loops run in batches too
		batches++
		specialised, plain := evaluate(t, L, body), evaluate(t, lua51.NewState(lua51.Options{}), body)
		want := strings.Split(plain, "\n")
		for i, got := range strings.Split(specialised, "\n") {
			if got != want[i] {
				t.Errorf("case %d of batch %d:\nspecialised %s\n     the VM %s", i, batches, got, want[i])
			}
		}
		return specialised
	})
}

func TestHotFunctionsAgree(t *testing.T) { compare(t, differential.HotFunctions, 800) }
func TestHotLoopsAgree(t *testing.T)     { compare(t, differential.Loops, 600) }
func TestProgramsAgree(t *testing.T)     { compare(t, differential.Program, 400) }
func TestLibraryCallsAgree(t *testing.T) { compare(t, differential.LibraryCalls, 500) }

func TestConformance(t *testing.T) {
	differential.Conform(t, differential.WeakTables, func(body string) string {
		L, _ := newState(0, io.Discard)
		return evaluate(t, L, body)
	})
}
