package controller

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/modules"
)

// Inspect returns the type of a reply or command, and the fields that say something
// about it. For any other value the type is "".
func (s *Session) Inspect(L *lua.LState, value lua.LValue) (kind string, fields []modules.Field) {
	h := s.replyHandle(value)
	if h == nil {
		return command.Inspect(value)
	}
	names := []string{"id", "name", "value", "stdout", "outputs", "counters", "worker", "attempts", "seconds", "reused"}
	if h.outcome.Failure != nil {
		names = []string{"id", "name", "reason", "exit_code", "error", "worker", "attempts"}
	}
	for _, name := range names {
		if value := s.shownField(L, h, name); value != nil && value != lua.LNil {
			fields = append(fields, field(name, value))
		}
	}
	return h.replyType().String(), fields
}

// ReplyType returns the type of a reply, or "".
func (s *Session) ReplyType(value lua.LValue) string {
	if h := s.replyHandle(value); h != nil {
		return h.replyType().String()
	}
	return ""
}

func (s *Session) replyHandle(value lua.LValue) *handle {
	if table, ok := value.(*lua.LTable); ok && table.Metatable == s.c.types.reply {
		if userdata, ok := table.RawGetInt(1).(*lua.LUserData); ok {
			h, _ := userdata.Value.(*handle)
			return h
		}
	}
	return nil
}

// shownField leaves out a field that has its usual value, and does not fetch a long stdout.
func (s *Session) shownField(L *lua.LState, h *handle, name string) lua.LValue {
	const longestStdout = 1 << 10
	if name == "stdout" && h.kind == taskHandle {
		if size := h.outcome.Result.Output(wire.Stdout).Size; size == 0 {
			return nil
		} else if size > longestStdout {
			return data.Value(L, s.c.outputOf(h, wire.Stdout))
		}
	}
	value := s.c.replyField(L, h, name)
	table, isTable := value.(*lua.LTable)
	if name != "value" && (isTable && len(modules.Fields(table)) == 0 || value == lua.LFalse || name == "attempts" && h.outcome.Attempts <= 1) {
		return nil
	}
	return value
}
