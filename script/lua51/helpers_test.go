package lua51_test

import (
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

func compiled(t testing.TB, source string) *lua51.Chunk {
	t.Helper()
	chunk, err := lua51.Compile(source, "job.lua")
	if err != nil {
		t.Fatal(err)
	}
	return chunk
}

// call runs source on L and returns its first result as text.
func call(t testing.TB, L *lua.LState, source string) (string, error) {
	t.Helper()
	L.Push(L.NewFunctionFromProto(compiled(t, source).Protos[0]))
	if err := lua51.Call(L, 0, 1); err != nil {
		return "", err
	}
	defer L.Pop(1)
	return lua51.ToString(L, L.Get(-1)), nil
}

func evaluate(t testing.TB, L *lua.LState, source string) string {
	t.Helper()
	result, err := call(t, L, source)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, L *lua.LState, source, want string) {
	t.Helper()
	if got := evaluate(t, L, source); got != want {
		t.Errorf("%s\n got %s\nwant %s", source, got, want)
	}
}

func newState() *lua.LState { return lua51.NewState(lua51.Options{}) }
