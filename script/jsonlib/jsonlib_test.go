package jsonlib

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
)

// evaluate returns the value of a Lua expression, or its error.
func evaluate(t *testing.T, expression string) string {
	L := lua51.NewState(lua51.Options{})
	L.SetGlobal("json", Open(L))
	chunk, err := lua51.Compile(`
		local function again(text) return json.encode(json.decode(text)) end
		local function cycle() local t = {} t.me = { t } return t end
		local function deep(n) local t = {} for _ = 2, n do t = { t } end return t end
		local twice = { 1 }
		return `+expression, "test.lua")
	if err != nil {
		t.Fatal(err)
	}
	L.Push(L.NewFunctionFromProto(chunk.Protos[0]))
	if err := lua51.Call(L, 0, 1); err != nil {
		return err.Error()
	}
	return lua51.ToString(L, L.Get(-1))
}

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		`json.encode { b = 1, a = { true, false, json.null }, c = "é\n\"<" }`: `{"a":[true,false,null],"b":1,"c":"é\n\"<"}`,

		`json.encode { 0, 0.1, -3, 2^53, 2^63, 1e-7 }`:    `[0,0.1,-3,9007199254740992,9.223372036854776e+18,1e-7]`,
		`json.encode { [1] = 1, [3] = 3 }`:                `{"1":1,"3":3}`,
		`json.encode { [2] = 2, [1] = 1 }`:                `[1,2]`,
		`json.encode { twice, twice, {} }`:                `[[1],[1],[]]`,
		`json.encode(nil)`:                                `null`,
		`again ' {"a": {}, "b": [], "c": [null, -0]} '`:   `{"a":{},"b":[],"c":[null,-0]}`,
		`again '\239\187\191{"a":1,"a":2}\r\n'`:           `{"a":2}`,
		`#again(json.encode(deep(1000)))`:                 `2000`,
		`json.decode [["\ud83d\ude00\/"]]`:                `😀/`,
		`json.decode "9223372036854775808" == 2^63`:       `true`,
		`json.decode('{"a":[1,null]}').a[2] == json.null`: `true`,
		`json.null`: `null`,
	} {
		if got := evaluate(t, expression); got != want {
			t.Errorf("%s = %s, want %s", expression, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for expression, want := range map[string]string{
		`json.encode { a = { 1, 0/0 } }`:      "test.lua:6: json.encode: at value.a[2]: JSON cannot hold the number",
		`json.encode(1/0)`:                    "cannot hold the number",
		`json.encode { f = print }`:           "at value.f: JSON cannot hold a function",
		`json.encode { "a\255" }`:             `at value[1]: the string "a\xff" is not valid UTF-8`,
		`json.encode { [true] = 1 }`:          "not a boolean",
		`json.encode { 1, ["1"] = 1 }`:        "both as a number and as a string",
		`json.encode(cycle())`:                "at value.me[1]: a table contains itself",
		`json.encode(deep(1001))`:             "nested more than 1000 deep",
		`json.decode(("["):rep(100000))`:      "column 1001: nested more than 1000 deep",
		`json.decode "[1, 9007199254740993]"`: "test.lua:6: json.decode: column 5: a Lua number cannot hold 9007199254740993",
		`json.decode "1e999"`:                 "cannot hold 1e999",
		`json.decode '{\n"é": nul }'`:         "line 2, column 9: invalid character",
		`json.decode '{1: 2}'`:                "column 2: object member name must be a string",
		`json.decode '[1,]'`:                  "invalid character ','",
		`json.decode '{"a": [1'`:              "column 9: the text ends inside a value",
		`json.decode '{} {}'`:                 "column 4: more text after the value",
		`json.decode '"\255"'`:                "invalid UTF-8",
		`json.decode ' '`:                     "there is no value",
	} {
		if got := evaluate(t, "("+expression+")"); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", expression, got, want)
		}
	}
}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(4 + min(depth, 2)); kind {
	case 0:
		return []any{nil, true, false}[random.IntN(3)]
	case 1:
		return float64(random.IntN(2000)-1000) / 4
	case 2:
		return math.Ldexp(random.Float64(), random.IntN(1100)-1050)
	case 3:
		return string([]rune{random.Int32N(128), random.Int32N(0x20000)})
	default:
		list, object := []any{}, map[string]any{}
		for range random.IntN(4) {
			list = append(list, randomValue(random, depth-1))
			object[string(random.Int32N(200))] = list[len(list)-1]
		}
		return []any{list, object}[kind-4]
	}
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	L, random := lua51.NewState(lua51.Options{}), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		want := randomValue(random, 5)
		text, _ := json.Marshal(want)
		value, err := Decode(L, text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var got any
		if again, err := Append(L, nil, value); err != nil || json.Unmarshal(again, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s came back as %s, %v", text, again, err)
		}

		text[random.IntN(len(text))] = `{}[],:" x`[random.IntN(9)]
		if _, err := Decode(L, text); err == nil && !json.Valid(text) {
			t.Fatalf("%s was accepted", text)
		}
	}
}

func TestEveryNumberReadsBack(t *testing.T) {
	L, random := lua51.NewState(lua51.Options{}), rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		number := lua.LNumber(math.Ldexp(random.Float64()-0.5, random.IntN(160)-60))
		text, _ := Append(L, nil, number)
		if got, err := Decode(L, text); got != number {
			t.Fatalf("%s came back as %v, %v", text, got, err)
		}
	}
}

var row = []byte(`{"id":123456,"name":"Ada Lovelace","amount":19.99,"tags":["a","b"],"active":true}`)

func BenchmarkDecode(b *testing.B) {
	L := lua51.NewState(lua51.Options{})
	b.SetBytes(int64(len(row)))
	for b.Loop() {
		_, _ = Decode(L, row)
	}
}

func BenchmarkAppend(b *testing.B) {
	L := lua51.NewState(lua51.Options{})
	value, _ := Decode(L, row)
	var text []byte
	b.SetBytes(int64(len(row)))
	for b.Loop() {
		text, _ = Append(L, text[:0], value)
	}
}
