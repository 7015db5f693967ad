package specialise

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/opcode"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

const maxBytes = 8 // results of one string.byte

var recased = map[string]func(code float64) float64{"upper": onCodes(library.Upper), "lower": onCodes(library.Lower)}

// onCodes tabulates a function that turns each byte into another.
func onCodes(change func(string) string) func(code float64) float64 {
	var changed [256]float64
	for code := range changed {
		changed[code] = float64(change(string([]byte{byte(code)}))[0])
	}
	return func(code float64) float64 { return changed[byte(int(code))] }
}

// inlineString is inline for the string library.
func (b *builder) inlineString(name string, a, count int) func() (results int) {
	x, y, z := a+1, a+2, a+3
	if count == 0 || count > 3 || !is[lua.LString](b, x) {
		return nil
	}
	if name == "gmatch" && count == 2 && b.singleIn(y) != nil {
		return b.oneResult(a, unknown, func() op { return op{does: newCharacters, b: b.boxed(x), single: b.singleIn(y)} })
	}
	if name == "match" && count == 3 && b.tries == 0 && is[lua.LNumber](b, z) {
		return b.matchInPlace(a)
	}
	if count > 1 && !is[lua.LNumber](b, y, a+count) {
		return nil
	}
	switch {
	case name == "len" && count == 1:
		return b.oneResult(a, numeric, func() op { return op{does: length, b: b.text(x)} })
	case recased[name] != nil && count == 1 && b.areChars(x, x):
		return b.oneResult(a, char, func() op { return op{does: applyUnary, b: b.codeOf(x), name: name, unary: recased[name]} })
	case name == "byte" && count == 1:
		return b.oneResult(a, numeric, func() op {
			first := b.literalOf(1)
			return op{does: byteAt, b: b.boxed(x), c: first, d: first}
		})
	case name == "byte" && count == 3 && b.fillsNewTable(a):
		return func() int {
			b.guarded(op{does: appendBytes, a: b.boxed(a - 1), b: b.boxed(x), c: b.number(y), d: b.number(z)})
			return 0
		}
	case name == "byte" && (count == 2 || b.peek(y) == b.peek(z)):
		return b.oneResult(a, numeric, func() op { return op{does: byteAt, b: b.boxed(x), c: b.number(y), d: b.number(a + count)} })
	case name == "byte":
		return b.severalBytes(a)
	case name == "sub" && count == 3 && b.tries == 0 && b.peek(y) == b.peek(z):
		return b.oneResult(a, char, func() op { return op{does: byteAt, b: b.boxed(x), c: b.number(y), d: b.number(z)} })
	case name == "sub" && count == 3:
		return b.oneResult(a, text, func() op { return op{does: slice, b: b.boxed(x), c: b.number(y), d: b.number(z)} })
	case name == "sub" && count == 2:
		return b.oneResult(a, text, func() op { return op{does: slice, b: b.boxed(x), c: b.number(y), d: b.literalOf(-1)} })
	}
	return nil
}

// singleIn returns the pattern of one class that an operand always is, or nil.
func (b *builder) singleIn(operand int) *pattern.Single {
	if source, ok := b.nameIn(operand); ok {
		return library.SingleOf(b.t, source)
	}
	return nil
}

// matchInPlace is inline for s:match(class, i), as long as byte i is of that class.
func (b *builder) matchInPlace(a int) func() (results int) {
	source, _ := b.nameIn(a + 2)
	single := library.SingleOf(b.t, strings.TrimPrefix(source, "^"))
	if !single.IsOneByte() || single.Results > 1 {
		return nil
	}
	return b.oneResult(a, char, func() op {
		read := op{does: byteAt, b: b.boxed(a + 1), c: b.number(a + 3)}
		if read.d = read.c; single.Any {
			return read
		}
		read.a = b.spare()
		b.guarded(read)
		// byteAt fails unless its two indexes are equal, so a byte of another class is made to part them.
		isOutside := func(code float64) float64 { return float64(bit(!single.Bytes[byte(int(code))])) }
		read.d = b.spare()
		b.emit(op{does: applyUnary, a: read.d, b: read.a, name: "outside " + source, unary: isOutside})
		b.emit(op{does: add, a: read.d, b: read.d, c: read.c})
		return read
	})
}

// fillsNewTable reports whether the results of the call of register a are all the items of a constructor.
func (b *builder) fillsNewTable(a int) bool {
	after := opcode.Instruction(b.proto.Code[b.next])
	return b.inst.C() == 0 && after.Op() == lua.OP_SETLIST && after.A() == a-1 && after.B() == 0 && after.C() == 1
}

// severalBytes is inline for s:byte(i, j), if that has few results.
func (b *builder) severalBytes(a int) func() (results int) {
	width := float64(b.peek(a+3).(lua.LNumber)-b.peek(a+2).(lua.LNumber)) + 1
	if b.tries > 0 || width < 2 || width > maxBytes || width != math.Floor(width) || a+int(width) > len(b.slots) {
		return nil
	}
	return func() int {
		subject, codes := b.boxed(a+1), make([]uint8, int(width))
		first, last, index := b.counter(a+2), b.counter(a+3), b.spare()
		b.emit(op{does: floor, a: index, b: first}) // so that a fraction fails the first check
		for i := range codes {
			if codes[i] = b.spare(); i > 0 {
				b.emit(op{does: add, a: index, b: index, c: literal}).k = 1
			}
			same := index
			if i == 0 {
				same = first
			} else if i == len(codes)-1 {
				same = last
			}
			b.guarded(op{does: byteAt, a: codes[i], b: subject, c: index, d: same})
		}
		for i, code := range codes {
			b.produce(a+i, numeric, op{does: moveNumber, b: code})
		}
		return len(codes)
	}
}
