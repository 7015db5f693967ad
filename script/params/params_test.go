package params

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

func parse(args []string) (string, error) {
	L := lua51.NewState(lua51.Options{})
	spec := modules.NewTable(L, []modules.Field{
		{Key: lua.LString("name"), Value: lua.LString("x")}, {Key: lua.LString("max_steps"), Value: lua.LNumber(1)},
		{Key: lua.LString("fast"), Value: lua.LTrue}, {Key: lua.LString("files"), Value: L.CreateTable(0, 0)},
	})
	parsed, err := (&Script{Name: "s.lua", Args: args}).Parse(L, spec)
	if err != nil {
		return "", err
	}
	var files []string
	for _, field := range modules.Fields(parsed.RawGetString("files").(*lua.LTable)) {
		files = append(files, field.Value.String())
	}
	return fmt.Sprintf("%s %s %s %s", parsed.RawGetString("name"), parsed.RawGetString("max_steps"), parsed.RawGetString("fast"), files), nil
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"":                             "x 1 true []",
		"--name=a=b --max_steps -2":    "a=b -2 true []",
		"--name=--odd --no-fast":       "--odd 1 false []",
		"--fast false --max-steps=1e3": "x 1000 false []",
		"--files a b --fast --files=c": "x 1 true [a b c]",
		"--name":                       "--name needs a value",
		"--name a --name b":            "--name is given twice",
		"--fast maybe":                 `--fast is true or false, not "maybe"`,
		"--no-name":                    "unknown parameter --no-name",
		"stray":                        `"stray" belongs to no parameter`,
	} {
		got, err := parse(strings.Fields(line))
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("--files a b --no-fast --max-steps=3 -h")
	f.Fuzz(func(t *testing.T, line string) {
		_, err := parse(strings.Split(line, " "))
		_, isUsage := errors.AsType[UsageError](err)
		if _, isHelp := errors.AsType[Help](err); err != nil && !isUsage && !isHelp {
			t.Error(err)
		}
	})
}
