package recordlib

import (
	"math/rand/v2"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/data"
	"github.com/tfengine/tfengine/script/lua51"
)

// zipfText returns lines of ten words from a vocabulary of 200,000.
func zipfText(size int) string {
	r := rand.New(rand.NewPCG(1, 1))
	vocabulary := make([][]byte, 200_000)
	for i := range vocabulary {
		for range 2 + r.IntN(9) {
			vocabulary[i] = append(vocabulary[i], 'a'+byte(r.IntN(26)))
		}
	}
	zipf := rand.NewZipf(r, 1.05, 1, uint64(len(vocabulary)-1))
	var text []byte
	for n := 1; len(text) < size; n++ {
		text = append(append(text, vocabulary[zipf.Uint64()]...), "\n "[min(n%10, 1)])
	}
	return string(text)
}

func BenchmarkWordCount(b *testing.B) {
	const source = `
		local records, input, combine = ...
		local function map(line, emit)
			for word in line:gmatch "%S+" do emit(word, 1) end
		end
		local function mapped(emit) records.each(input, map, emit) end
		for _, values in records.groups(mapped, { combine = combine }) do
			for _ in values do end
		end`
	chunk, err := lua51.Compile(source, "count")
	if err != nil {
		b.Fatal(err)
	}
	L, text := lua51.NewState(lua51.Options{}), zipfText(16<<20)
	data.Install(L, nil, nil)
	for name, combine := range map[string]lua.LValue{"combined": lua.LString("sum"), "sorted": lua.LNil} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				push(L, L.NewFunctionFromProto(chunk.Protos[0]), Open(L), data.Value(L, data.Text("text", text)), combine)
				if err := lua51.Call(L, 3, 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
