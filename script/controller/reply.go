package controller

import (
	"fmt"
	"strings"
	"weak"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/rerun"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/command"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

// replyOf returns a table that holds only the handle, and works out its fields
// when they are read: filled in, a million replies would take gigabytes.
func (c *controller) replyOf(h *handle) *lua.LTable {
	reply := h.reply.Value()
	if reply == nil {
		reply = c.L.CreateTable(1, 0)
		reply.RawSetInt(1, &h.value)
		reply.Metatable, h.reply = c.types.reply, weak.Make(reply)
	}
	return reply
}

func handleOfReply(L *lua.LState) *handle {
	return unwrap[*handle](L, L.CheckTable(1).RawGetInt(1), "reply")
}

func (h *handle) replyType() lua.LValue {
	switch failed := h.outcome.Failure != nil; {
	case h.kind == moveHandle && failed:
		return lua.LString("MoveFailed")
	case h.kind == moveHandle:
		return lua.LString("DataMoved")
	case failed:
		return lua.LString("TaskFailed")
	}
	return lua.LString("TaskDone")
}

func (h *handle) summary() string {
	if h.outcome.Failure != nil {
		return h.replyType().String() + ": " + h.errorText()
	}
	return h.replyType().String() + ": " + h.String()
}

func (h *handle) errorText() string {
	failure := h.outcome.Failure
	var text strings.Builder
	text.WriteString(h.String() + " failed")
	if h.outcome.Worker != "" {
		text.WriteString(" on worker " + h.outcome.Worker)
	}
	if h.outcome.Attempts > 1 {
		fmt.Fprintf(&text, " after %d attempts", h.outcome.Attempts)
	}
	text.WriteString(": " + failure.Message)
	if h.program != nil && failure.Reason != wire.ReasonInput {
		text.WriteString("\ncommand: " + rerun.Line(h.program))
	}
	return text.String() + failure.StderrEnd()
}

func (c *controller) replyField(L *lua.LState, h *handle, key string) lua.LValue {
	outcome := h.outcome
	switch {
	case key == "type":
		return h.replyType()
	case key == "id":
		return lua51.Number(L, float64(h.id))
	case key == "handle":
		return &h.value
	case h.kind == taskHandle && key == "name":
		return lua.LString(h.name)
	case h.kind == taskHandle && key == "worker" && outcome.Worker != "":
		return lua.LString(outcome.Worker)
	case h.kind == taskHandle && key == "attempts":
		return lua.LNumber(outcome.Attempts)
	case outcome.Failure != nil:
		return h.failureField(L, key)
	case h.kind == taskHandle:
		return c.resultField(L, h, key)
	}
	return nil
}

func (h *handle) failureField(L *lua.LState, key string) lua.LValue {
	switch failure := h.outcome.Failure; key {
	case "error":
		return lua.LString(h.errorText())
	case "reason":
		return lua.LString(failure.Reason)
	case "stderr":
		return lua.LString(failure.Stderr)
	case "exit_code":
		if failure.Reason == wire.ReasonExit {
			return lua.LNumber(failure.ExitCode)
		}
	case "value", "stdout", "outputs":
		h.raiseFailure(L)
	}
	return nil
}

func (c *controller) resultField(L *lua.LState, h *handle, key string) lua.LValue {
	switch result := h.outcome.Result; key {
	case "value":
		return c.valueOf(L, h)
	case "stdout":
		return lua.LString(data.Read(L, c.outputOf(h, wire.Stdout)))
	case "outputs":
		outputs := L.CreateTable(0, len(result.Outputs))
		for i := range result.Outputs {
			if name := result.Outputs[i].Name; name != wire.Stdout {
				outputs.RawSetString(name, data.Value(L, c.outputOf(h, name)))
			}
		}
		h.more().reply = c.replyOf(h)
		h.rare.reply.RawSetString(key, outputs)
		return outputs
	case "counters":
		return measures(L, result.Counters)
	case "seconds":
		return lua.LNumber(result.Seconds)
	case "reused":
		return lua.LBool(h.outcome.Reused)
	}
	return nil
}

func (c *controller) valueOf(L *lua.LState, h *handle) lua.LValue {
	if h.rare != nil && h.rare.result != nil {
		return h.rare.result
	}
	encoded, value := h.outcome.Result.Value, lua.LNil
	var err error
	if !h.outcome.Final {
		encoded, err = c.Master.ReadValue(h.id)
	}
	if err == nil && len(encoded) > 0 {
		value, err = c.build.Codec.Read(encoded, func(i int) *data.Origin {
			if i < len(h.origins) {
				return h.origins[i]
			}
			return nil
		})
	}
	if err != nil {
		command.Raise(L, fmt.Errorf("the value of %s: %w", h, err))
	}
	h.origins = nil // through them, each step of an iteration would keep all the replies before it
	// A table must be the same one each time, and anything large is slow to read again.
	const small = 32
	if kind := value.Type(); !h.outcome.Final || len(encoded) > small || kind != lua.LTNumber && kind != lua.LTString && kind != lua.LTBool && kind != lua.LTNil {
		h.more().result = value
	}
	return value
}

func measures(L *lua.LState, list []wire.Measure) *lua.LTable {
	table := L.CreateTable(0, len(list))
	for _, measure := range list {
		table.RawSetString(measure.Name, lua.LNumber(measure.Value))
	}
	return table
}

func field(name string, value lua.LValue) modules.Field {
	return modules.Field{Key: lua.LString(name), Value: value}
}

func (c *controller) message(kind string, h *handle, fields ...modules.Field) *lua.LTable {
	common := []modules.Field{field("type", lua.LString(kind)), field("id", lua.LNumber(h.id)), field("handle", &h.value)}
	return modules.NewTable(c.L, append(common, fields...))
}

func (c *controller) statusMessage(h *handle, notice *supervisor.Notice) *lua.LTable {
	status := notice.Status
	return c.message("TaskStatus", h,
		field("progress", lua.LNumber(status.Progress)), field("text", lua.LString(status.Text)),
		field("metrics", measures(c.L, status.Metrics)), field("worker", lua.LString(notice.Worker)),
		field("seconds", lua.LNumber(status.Seconds)))
}
