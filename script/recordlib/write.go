package recordlib

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/records"
	"github.com/tfengine/tfengine/engine/streaming"
	"github.com/tfengine/tfengine/script/task"
)

var outputOptions = []string{"name", "format", "separator", "partitions", "partition", "sort", "order", "key_separator", "combine"}

// An output is one file that records.write makes.
type output struct {
	*records.Output
	sink records.Sink
	file io.WriteCloser
}

func (m *module) write(L *lua.LState) int {
	wanted := []lua.LValue{L.CheckTable(1)}
	if list := items(L.CheckTable(1)); len(list) > 0 {
		wanted = list
	}
	source := L.CheckAny(2)
	s, isStream := carried[*stream](source)
	var outputs []output
	var all records.Tee
	for _, given := range wanted {
		out := m.newOutput(optionsOf(L, given, outputOptions...), len(wanted), isStream && s.inOrder)
		defer out.Close()
		outputs, all = append(outputs, out), append(all, out.sink)
	}
	if len(all) == 1 {
		m.drain(source, all[0])
	} else {
		m.drain(source, all)
	}
	for _, out := range outputs {
		check(L, out.Finish())
		check(L, out.file.Close())
	}
	return 0
}

func (m *module) newOutput(given options, among int, inOrder bool) output {
	L, name := m.L, given.text("name")
	if name == "" {
		given.refuse("name", "the name of an output")
	}
	o := storeOptions(L)
	o.Memory /= among
	o.Partitions = int(given.whole("partitions", 1, maxPartitions))
	o.Partition = m.partitionerOf(given, o.Partitions)
	o.Fold, o.Combine = m.combinerOf(given)
	o.Sort = given.flag("sort") || given.has("order")
	var text *records.Text
	if given.choice("format", "records", "text") == "text" {
		text = new(m.text())
		text.Separator = given.text("separator")
	}
	file, err := task.Current(L).CreateOutput(name)
	check(L, err)
	if text != nil {
		task.ExpectPublishing(file)
	}
	out := output{Output: records.NewOutput(file, o, text, inOrder && !given.has("order")), file: file}
	if out.sink = out.Sink; given.has("order") {
		out.sink = keyFields(given, "order").Ranking(out.Sink)
	}
	return out
}

func keyFields(o options, name string) *streaming.KeyFields {
	fields, err := streaming.ParseKeyFields(o.text(name), o.text("key_separator"))
	if err != nil {
		fail(o.L, "%s: %s", name, err)
	}
	return fields
}

func (m *module) partitionerOf(o options, n int) records.Partitioner {
	if o.has("partition") && n == 0 {
		fail(o.L, "partition needs the option partitions too")
	}
	switch choice := o.get("partition").(type) {
	case *lua.LNilType:
		return nil
	case lua.LString:
		return keyFields(o, "partition").Partitioner(n)
	case *lua.LTable:
		bounds := encodeKeys(o.L, o.list("partition"))
		if len(bounds) != n-1 || !slices.IsSortedFunc(bounds, bytes.Compare) {
			fail(o.L, "for %d partitions, the list given as partition must have %d keys in ascending order", n, n-1)
		}
		return records.ByRange(bounds)
	case *lua.LFunction:
		count := lua.LValue(lua.LNumber(n))
		return func(key []byte) (int, error) {
			answer := m.call(choice, Decode(m.L, key), count)
			i, ok := wholeNumber(answer, 1, int64(n))
			if !ok {
				return 0, fmt.Errorf("partition returned %s for the key %s; it must return a whole number from 1 to %d",
					describe(answer), records.Describe(key), n)
			}
			return int(i - 1), nil
		}
	default:
		o.refuse("partition", `a function, a list of bounds or key fields such as "-k1,1"`)
		return nil
	}
}
