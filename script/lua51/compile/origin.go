package compile

import (
	"encoding/binary"
	"math"

	lua "github.com/yuin/gopher-lua"
	"github.com/zeebo/xxh3"
)

// origin says where a function came from. It rides behind the function's last
// constant, where no instruction sees it, and so lives just as long as the function.
type origin struct {
	chunk *Chunk
	index int
	sites []int // by pc
}

func (*origin) String() string       { return "origin" }
func (*origin) Type() lua.LValueType { return lua.LTUserData }

func originOf(p *lua.FunctionProto) *origin {
	if p == nil || len(p.Constants) == 0 {
		return nil
	}
	o, _ := p.Constants[len(p.Constants)-1].(*origin)
	return o
}

// Origin returns the chunk that holds p and p's index in its Protos, or nil if
// this package did not compile p.
func Origin(p *lua.FunctionProto) (chunk *Chunk, index int) {
	if o := originOf(p); o != nil {
		return o.chunk, o.index
	}
	return nil, 0
}

// Fingerprint hashes p's code, constants and nested functions, but not its
// names and lines. It is the same in every process.
func Fingerprint(p *lua.FunctionProto) [16]byte {
	return xxh3.Hash128(appendMeaning(nil, p)).Bytes()
}

func appendMeaning(b []byte, p *lua.FunctionProto) []byte {
	b = append(b, p.NumParameters, p.IsVarArg, p.NumUpvalues)
	for _, count := range []int{len(p.Code), len(p.Constants), len(p.FunctionPrototypes)} {
		b = binary.AppendUvarint(b, uint64(count))
	}
	for _, inst := range p.Code {
		b = binary.LittleEndian.AppendUint32(b, inst)
	}
	for _, constant := range p.Constants {
		b = append(b, byte(constant.Type()))
		switch v := constant.(type) {
		case lua.LNumber:
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(float64(v)))
		case lua.LString:
			b = append(binary.AppendUvarint(b, uint64(len(v))), v...)
		}
	}
	for _, child := range p.FunctionPrototypes {
		b = appendMeaning(b, child)
	}
	return b
}
