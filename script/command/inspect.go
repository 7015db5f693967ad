package command

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/modules"
)

// FieldNames lists the fields of each kind of command, by the name of its constructor.
func FieldNames() map[string][]string {
	return map[string][]string{runTask.name: runTask.names(), moveData.name: moveData.names(), watchWorkers.name: watchWorkers.names()}
}

func (k *kind[T]) names() (names []string) {
	for _, f := range k.fields {
		names = append(names, f.name)
	}
	return names
}

// Inspect returns a command's kind and the fields that are set. For any other value the kind is "".
func Inspect(value lua.LValue) (kind string, fields []modules.Field) {
	type inspectable interface {
		inspect() (string, []modules.Field)
	}
	if userdata, ok := value.(*lua.LUserData); ok {
		if c, ok := userdata.Value.(inspectable); ok {
			return c.inspect()
		}
	}
	return "", nil
}

func (c *Command[T]) inspect() (kind string, fields []modules.Field) {
	for _, s := range c.settings {
		if s.value != lua.LNil {
			fields = append(fields, modules.Field{Key: lua.LString(s.field.name), Value: s.value})
		}
	}
	return c.kind.name, fields
}
