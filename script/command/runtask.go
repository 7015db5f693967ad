package command

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/system"
)

// Run is the content of RunTask.
type Run struct {
	name      string
	cmd, wrap []Word
	sh        *string
	fn        *lua.LFunction
	args      []lua.LValue
	env       []Named[string]
	stdin     []*data.Data
	inputs    []Named[*data.Data]
	outputs   []string
	cwd       string
	depends   []Word
	needs     wire.Resources
	policy    wire.Policy
}

type value = lua.LValue

var runTask = kind[Run]{"RunTask", []field[Run]{
	{"fn", func(r *Run, v value) error {
		if r.fn, _ = v.(*lua.LFunction); r.fn == nil {
			return wanted("a function", v)
		}
		return nil
	}},
	{"args", func(r *Run, v value) (err error) { r.args, err = readValues(v); return }},
	{"cmd", func(r *Run, v value) (err error) {
		if v.Type() == lua.LTString {
			return errors.New(`must be a list, such as { "wc", "-l" }; for a command line, use sh`)
		}
		if r.cmd, err = readList(v, readWord); err == nil && len(r.cmd) == 0 {
			return errors.New("is empty")
		}
		return err
	}},
	{"sh", func(r *Run, v value) error {
		script, err := readText(v)
		r.sh = &script
		return err
	}},
	{"name", func(r *Run, v value) (err error) { r.name, err = readName(v); return }},
	{"env", func(r *Run, v value) (err error) { r.env, err = readNamed(v, readVariable, readText); return }},
	{"stdin", func(r *Run, v value) (err error) { r.stdin, err = oneOrMore(v, readData); return }},
	{"wrap", func(r *Run, v value) (err error) { r.wrap, err = readList(v, readWord); return }},
	{"inputs", func(r *Run, v value) (err error) { r.inputs, err = readNamed(v, readPath, readData); return }},
	{"outputs", func(r *Run, v value) (err error) { r.outputs, err = oneOrMore(v, readPath); return }},
	{"cwd", func(r *Run, v value) (err error) { r.cwd, err = readName(v); return }},
	{"effects", func(r *Run, v value) (err error) { r.policy.Effects, err = readBool(v); return }},
	{"cpus", func(r *Run, v value) (err error) { r.needs.CPUs, err = readInt(v, 1); return }},
	{"memory", func(r *Run, v value) (err error) { r.needs.Memory, err = readSize(v); return }},
	{"gpus", func(r *Run, v value) (err error) { r.needs.GPUs, err = readInt(v, 0); return }},
	{"tags", func(r *Run, v value) error {
		names, err := oneOrMore(v, readName)
		r.policy.Tags = wire.TagsOf(names)
		return err
	}},
	{"priority", func(r *Run, v value) (err error) { r.policy.Priority, err = readInt(v, -1<<31); return }},
	{"worker", func(r *Run, v value) (err error) { r.policy.Worker, err = readWorker(v); return }},
	{"prefer", func(r *Run, v value) error {
		names, err := oneOrMore(v, readWorker)
		if len(names) > 0 {
			r.policy.Prefer = names[0]
		}
		return err
	}},
	{"recover", func(r *Run, v value) error {
		recovers, err := readBool(v)
		r.policy.NoRecover = !recovers
		return err
	}},
	{"retries", func(r *Run, v value) (err error) { r.policy.Retries, err = readInt(v, 0); return }},
	{"timeout", func(r *Run, v value) error {
		seconds, ok := v.(lua.LNumber)
		if r.policy.Timeout = max(system.Duration(float64(seconds)), 1); !ok || !(seconds > 0) {
			return wanted("a number of seconds above 0", v)
		}
		return nil
	}},
	{"status", func(r *Run, v value) (err error) { r.policy.Status, err = readBool(v); return }},
	{"cache", func(r *Run, v value) (err error) { r.policy.Cache, err = readBool(v); return }},
	{"depends", func(r *Run, v value) (err error) { r.depends, err = oneOrMore(v, readWord); return }},
}}

func readVariable(v value) (string, error) {
	name, err := readName(v)
	if err == nil && strings.Contains(name, "=") {
		err = wanted("free of '='", v)
	}
	return name, err
}

func readWorker(v value) (string, error) {
	if v.Type() == lua.LTTable {
		return "", errors.New("must be a worker's name, such as workers()[1].name")
	}
	return readName(v)
}
