package values_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/values"
)

const largeTables = `
local function large(n)
  local t = { zero = 0, text = ("x"):rep(5000), { n }, { 0, inner = { n } } }
  t.again, t[1].outer = t[2], t
  return t
end
local a, b, twin = large(1), large(2), large(2)
return { a, b, twin, a[2], b[2].inner, { a, function() end }, { b, ("y"):rep(2000) }, {}, { b[2], ("z"):rep(5000) } }`

// change alters something that table reaches.
func change(r *rand.Rand, table *lua.LTable) {
	for _, field := range modules.Fields(table) {
		if inner, ok := field.Value.(*lua.LTable); ok && r.IntN(3) == 0 {
			table = inner
		}
	}
	keys := []lua.LValue{lua.LNumber(1), lua.LNumber(3), lua.LNumber(0.5), lua.LString("zero"), lua.LString("new")}
	to := []lua.LValue{lua.LNil, lua.LNumber(0), lua.LNumber(math.Copysign(0, -1)), table}
	if r.IntN(8) == 0 {
		table.Metatable = table
	} else {
		lua51.Set(table, keys[r.IntN(len(keys))], to[r.IntN(len(to))])
	}
}

func dumpAll(list []lua.LValue) string {
	var text strings.Builder
	seen := map[lua.LValue]int{}
	for _, value := range list {
		text.WriteString(dump(value, seen))
	}
	return text.String()
}

func TestReusedTablesAreAsIfSentAfresh(t *testing.T) {
	reused := 0
	for seed := range uint64(30) {
		r, sender, receiver := rand.New(rand.NewPCG(seed, 0)), newCodec(), newCodec()
		fn := evaluate(t, sender, "return function() end").(*lua.LFunction)
		pool := modules.Fields(evaluate(t, sender, largeTables).(*lua.LTable))
		args, last := make([]lua.LValue, 3), lua.LValue(nil)
		for round := range 40 {
			for i := range args {
				if round == 0 || r.IntN(12) == 0 {
					args[i] = pool[r.IntN(len(pool))].Value
				}
			}
			call, err := sender.EncodeCall(fn, args, nil)
			afresh, _ := values.Install(modules.New(sender.L)).EncodeCall(fn, args, nil)
			if err != nil || fmt.Sprint(call.Identity()) != fmt.Sprint(afresh.Identity()) {
				t.Fatalf("seed %d, round %d: a new encoder identifies the call otherwise (%v)", seed, round, err)
			}
			_, got, err := receiver.DecodeCall(call, nil)
			if err != nil || dumpAll(got) != dumpAll(args) {
				t.Fatalf("seed %d, round %d: %v\n got %.2000s\nwant %.2000s", seed, round, err, dumpAll(got), dumpAll(args))
			}
			if got[0] == last {
				reused++
			}
			last = got[0]
			if side := r.IntN(8); side < 2 {
				change(r, [][]lua.LValue{args, got}[side][r.IntN(len(args))].(*lua.LTable))
			}
		}
	}
	if reused < 100 {
		t.Errorf("only %d calls reused a table", reused)
	}
}
