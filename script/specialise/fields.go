package specialise

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/opcode"
)

// FieldsRead returns the names that fn looks up in its first argument, if that is
// all it does with it. Its caller can then lend it one table over and over, with just those.
func FieldsRead(L *lua.LState, fn lua.LValue) (names []string, only bool) {
	closure, ok := fn.(*lua.LFunction)
	if !ok || closure.IsG || closure.Proto.NumParameters == 0 || interp.Of(L).Tier == nil {
		return nil, false
	}
	p, f := closure.Proto, analyse(closure.Proto)
	for pc, e := range f.effects {
		if !e.reads.has(0) {
			continue
		}
		inst := opcode.Instruction(p.Code[pc])
		if inst.Op() != lua.OP_GETTABLE && inst.Op() != lua.OP_GETTABLEKS || inst.C() < opcode.Constant {
			return nil, false
		}
		name, ok := p.Constants[inst.C()-opcode.Constant].(lua.LString)
		if !ok {
			return nil, false
		} else if !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	return names, !f.captured.has(0)
}
