package command

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
)

// Each reader's error continues the sentence "RunTask's field ...".

func wanted(what string, got lua.LValue) error {
	switch v := got.(type) {
	case lua.LString:
		return fmt.Errorf("must be %s, not the string %.40q", what, string(v))
	case lua.LNumber, lua.LBool, *lua.LNilType:
		return fmt.Errorf("must be %s, not %s", what, v)
	}
	if d, ok := data.From(got); ok {
		return fmt.Errorf("must be %s, not the Data %s", what, d.Name)
	}
	return fmt.Errorf("must be %s, not a %s", what, got.Type())
}

func readText(value lua.LValue) (string, error) {
	switch v := value.(type) {
	case lua.LNumber:
		// A program gets every digit, where tostring keeps 14.
		if f := float64(v); f == math.Trunc(f) {
			return strconv.FormatFloat(f, 'f', 0, 64), nil
		}
		return strconv.FormatFloat(float64(v), 'f', -1, 64), nil
	case lua.LString:
		if strings.ContainsRune(string(v), 0) {
			return "", errors.New("holds a zero byte, which a command cannot be given; pass it as a Data")
		}
		return string(v), nil
	}
	return "", wanted("a string", value)
}

func readName(value lua.LValue) (string, error) {
	if value == lua.LString("") {
		return "", errors.New("must not be empty")
	}
	return readText(value)
}

func readPath(value lua.LValue) (string, error) {
	name, err := readName(value)
	if err == nil && !wire.SafeName(path.Clean(name)) {
		err = fmt.Errorf("must be a relative path inside the task's directory, not %q", name)
	}
	return path.Clean(name), err
}

func readBool(value lua.LValue) (bool, error) {
	if b, ok := value.(lua.LBool); ok {
		return bool(b), nil
	}
	return false, wanted("true or false", value)
}

func readInt(value lua.LValue, least int) (int, error) {
	n, ok := value.(lua.LNumber)
	switch {
	case !ok || float64(n) != float64(int32(n)):
		return 0, wanted("a whole number", value)
	case int(n) < least:
		return 0, wanted(fmt.Sprintf("at least %d", least), value)
	}
	return int(n), nil
}

func readSize(value lua.LValue) (int64, error) {
	text, err := readText(value)
	size, parseErr := humanize.ParseBytes(text)
	if err != nil || parseErr != nil || size < 1e6 || size > math.MaxInt64>>16 {
		return 0, wanted(`a size of 1 MB or more, such as "2GB"`, value)
	}
	return int64(size), nil
}

func readData(value lua.LValue) (*data.Data, error) {
	if d, ok := data.From(value); ok {
		return d, nil
	}
	return nil, wanted("a Data, such as File(path) or Text(string)", value)
}

// Word is a piece of text, or a Data that stands for its path.
type Word struct {
	Text string
	Data *data.Data
}

func readWord(value lua.LValue) (word Word, err error) {
	if d, ok := data.From(value); ok {
		return Word{Data: d}, nil
	}
	if !lua.LVCanConvToString(value) {
		return word, wanted("a string, a number or a Data", value)
	}
	word.Text, err = readText(value)
	return word, err
}

// mostItems bounds a list whose holes count, such as {[1e9] = true}.
const mostItems = 1 << 20

// readValues returns a list's items up to its last, or up to its field n, with nil for holes.
func readValues(value lua.LValue) ([]lua.LValue, error) {
	table, ok := value.(*lua.LTable)
	if !ok {
		return nil, wanted("a list", value)
	}
	count := 0
	for key, item := lua51.Next(table, lua.LNil); key != lua.LNil; key, item = lua51.Next(table, key) {
		index, err := readInt(key, 0)
		if key == lua.LString("n") {
			index, err = readInt(item, 0)
		}
		if err != nil || index > mostItems {
			return nil, fmt.Errorf("must be a list of up to %d items, but has the key %s", mostItems, key)
		}
		count = max(count, index)
	}
	items := make([]lua.LValue, count)
	for i := range items {
		if items[i] = table.RawGetInt(i + 1); items[i] == lua.LNil {
			items[i] = lua51.Get(table, lua.LNumber(i+1))
		}
	}
	return items, nil
}

func readEach[T any](values []lua.LValue, read func(lua.LValue) (T, error)) ([]T, error) {
	items := make([]T, len(values))
	for i, value := range values {
		var err error
		if items[i], err = read(value); err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return items, nil
}

func readList[T any](value lua.LValue, read func(lua.LValue) (T, error)) ([]T, error) {
	values, err := readValues(value)
	if err != nil {
		return nil, err
	}
	return readEach(values, read)
}

func oneOrMore[T any](value lua.LValue, read func(lua.LValue) (T, error)) ([]T, error) {
	if _, isList := value.(*lua.LTable); isList {
		return readList(value, read)
	}
	item, err := read(value)
	return []T{item}, err
}

// Named is one entry of a table with names for keys.
type Named[T any] struct {
	Name  string
	Value T
}

// readNamed returns a table's entries, sorted, so that their order is no part of a task's key.
func readNamed[T any](value lua.LValue, name func(lua.LValue) (string, error), read func(lua.LValue) (T, error)) (entries []Named[T], err error) {
	table, ok := value.(*lua.LTable)
	if !ok {
		return nil, wanted("a table of name = value", value)
	}
	for _, f := range modules.Fields(table) {
		var entry Named[T]
		if f.Key.Type() != lua.LTString {
			return nil, errors.New("must be a table of name = value, not a list")
		}
		if entry.Name, err = name(f.Key); err != nil {
			return nil, fmt.Errorf("names %w", err)
		}
		if entry.Value, err = read(f.Value); err != nil {
			return nil, fmt.Errorf("entry %q %w", entry.Name, err)
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Named[T]) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
