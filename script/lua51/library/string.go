package library

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/number"
)

var stringFunctions = []function{
	{"byte", byteCodes},
	{"char", fromCodes},
	{"dump", dump},
	{"find", find},
	{"format", format},
	{"gfind", gmatch},
	{"gmatch", gmatch},
	{"gsub", gsub},
	{"len", func(t *interp.Thread) int { return t.Push(t.Int(len(t.CheckString(1)))) }},
	{"lower", func(t *interp.Thread) int { return t.Push(t.String(Lower(t.CheckString(1)))) }},
	{"match", match},
	{"rep", repeat},
	{"reverse", reverse},
	{"sub", func(t *interp.Thread) int {
		return t.Push(t.String(Slice(t.CheckString(1), t.CheckInt(2), t.OptInt(3, -1))))
	}},
	{"upper", func(t *interp.Thread) int { return t.Push(t.String(Upper(t.CheckString(1)))) }},
}

func openString(t *interp.Thread) *lua.LTable {
	library, metatable := newTable(t, stringFunctions), t.L.CreateTable(0, 1)
	setField(metatable, "__index", library)
	t.L.SetMetatable(lua.LString(""), metatable)
	return library
}

// absolute turns a position that may count from the end into one that counts from 1.
func absolute(position int, s string) int {
	if position < 0 {
		return max(0, position+len(s)+1)
	}
	return position
}

// Slice is string.sub.
func Slice(s string, first, last int) string {
	first, last = max(absolute(first, s), 1), min(absolute(last, s), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func byteCodes(t *interp.Thread) int {
	s, first := t.CheckString(1), t.OptInt(2, 1)
	s = Slice(s, first, t.OptInt(3, first))
	for i, results := 0, t.PushRoom(len(s)); i < len(results); i++ {
		results[i] = Codes[s[i]]
	}
	return len(s)
}

func fromCodes(t *interp.Thread) int {
	text := t.Scratch
	for n := range len(t.Args()) {
		code := t.CheckInt(n + 1)
		if code < 0 || code > 255 {
			t.ArgError(n+1, "invalid value")
		}
		text = append(text, byte(code))
	}
	return t.Push(t.Text(text))
}

// Lower is string.lower.
func Lower(s string) string { return flipCase(s, 'A') }

// Upper is string.upper.
func Upper(s string) string { return flipCase(s, 'a') }

// flipCase changes the case of the 26 ASCII letters that start at from.
func flipCase(s string, from byte) string {
	var flipped []byte
	for i := range len(s) {
		if s[i]-from < 26 {
			if flipped == nil {
				flipped = []byte(s)
			}
			flipped[i] ^= 0x20
		}
	}
	if flipped == nil {
		return s
	}
	return layout.Freeze(flipped)
}

func repeat(t *interp.Thread) int {
	s, count := t.CheckString(1), max(0, t.CheckInt(2))
	t.CheckSize(float64(len(s)) * float64(count))
	return t.Push(t.String(strings.Repeat(s, count)))
}

func reverse(t *interp.Thread) int {
	text := []byte(t.CheckString(1))
	slices.Reverse(text)
	return t.Push(t.String(layout.Freeze(text)))
}

func format(t *interp.Thread) int {
	rest, text, n := t.CheckString(1), t.Scratch, 1
	for {
		percent := strings.IndexByte(rest, '%')
		if percent < 0 {
			return t.Push(t.Text(append(text, rest...)))
		}
		text, rest = append(text, rest[:percent]...), rest[percent+1:]
		if strings.HasPrefix(rest, "%") {
			text, rest = append(text, '%'), rest[1:]
			continue
		}
		if n++; n > len(t.Args()) {
			t.ArgError(n, "no value")
		}
		spec, after, err := number.ParseSpec(rest)
		if err != nil {
			t.Fail("%s", err)
		}
		text, rest = appendConverted(t, text, &spec, n), after
	}
}

func appendConverted(t *interp.Thread, text []byte, spec *number.Spec, n int) []byte {
	switch spec.Verb {
	case 'c', 'd', 'i', 'o', 'u', 'x', 'X', 'e', 'E', 'f', 'g', 'G':
		return spec.AppendNumber(text, t.CheckNumber(n))
	case 's':
		return spec.AppendString(text, t.CheckString(n))
	case 'q':
		return append(append(append(text, '"'), quoter.Replace(t.CheckString(n))...), '"')
	}
	t.Fail("invalid option '%%%s' to 'format'", strings.Trim(string([]byte{spec.Verb}), "\x00"))
	return nil
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)
