package textlib

import (
	"strconv"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

func evaluate(t testing.TB, source string) (string, error) {
	L := lua51.NewState(lua51.Options{})
	L.SetGlobal("text", Open(L))
	chunk, err := lua51.Compile(source, "test.lua")
	if err != nil {
		t.Fatal(err)
	}
	L.Push(L.NewFunctionFromProto(chunk.Protos[0]))
	if err := lua51.Call(L, 0, 1); err != nil {
		return "", err
	}
	return lua.LVAsString(L.Get(-1)), nil
}

func TestModule(t *testing.T) {
	const helpers = `
		local function show(list) return #list .. ":" .. table.concat(list, "|") end
		local function words(s)
			local list = {}
			for word in text.words(s) do list[#list + 1] = word end
			return show(list)
		end
		local function by_hand(s)
			local next_word = text.words(s)
			return next_word() .. tostring(next_word()) .. tostring(next_word())
		end
		return `
	for expression, want := range map[string]string{
		`words "Don't stop, naïve x2y—日本語\255z"`: "8:Don|t|stop|naïve|x|y|日本語|z",
		`words ""`:                       "0:",
		`by_hand " one "`:                "onenilnil",
		`text.lower "ÀB\255Ω"`:           "àb\xffω",
		`text.upper "àb\255ω"`:           "ÀB\xffΩ",
		`text.trim "\194\160 a b\r\n"`:   "a b",
		`show(text.split " a \t b\n")`:   "2:a|b",
		`show(text.split("a..b.", "."))`: "4:a||b|",
		`show(text.split("", ","))`:      "1:",
		`show(text.split("aé", ""))`:     "2:a|é",
	} {
		if got, err := evaluate(t, helpers+expression); got != want {
			t.Errorf("%s = %q (%v), want %q", expression, got, err, want)
		}
	}
}

func TestMissingArgumentBlamesTheCaller(t *testing.T) {
	if _, err := evaluate(t, "\ntext.words(nil)"); err == nil || !strings.Contains(err.Error(), "test.lua:2:") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWordsOfALine(b *testing.B) {
	b.ReportAllocs()
	_, err := evaluate(b, `
		local text, line = text, "It is a truth universally acknowledged, that a single man in possession"
		for _ = 1, `+strconv.Itoa(b.N)+` do for _ in text.words(text.lower(line)) do end end`)
	if err != nil {
		b.Fatal(err)
	}
}
