package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// A table may be read by a key that is the same in all turns, or by a character, as in
// score[a][b]. A batch looks each of its characters up only once.

func (p *planner) planLookUp(t *term) {
	if p.read = append(p.read, place{kind: inField, owner: t.x}); t.y.varies {
		t.codes = p.unboxChar(t.y)
		p.use(t.codes)
	}
}

// canLookUp leaves numbers to the terms for items, which know of the loop's stores.
func (t *term) canLookUp() bool {
	source, ok := t.x.object.(*lua.LTable)
	return ok && table.IsNil(source.Metatable) && (t.varies || t.y.object.Type() != lua.LTNumber)
}

// examine is the number that a term makes of a value.
func (t *term) examine(value lua.LValue) (x float64, ok bool) {
	switch t.does {
	case unbox:
		number, ok := value.(lua.LNumber)
		return float64(number), ok
	case unboxChar:
		if s, _ := value.(lua.LString); len(s) == 1 {
			return byteValues[s[0]], true
		}
		return 0, false
	case ifTrue:
		return float64(bit(interp.Truth(value))), true
	}
	equal, _ := interp.PlainlyEqual(value, t.y.object)
	return float64(bit(equal)), true
}

// examineAll is the pass of such a term, whose values are looked up.
func (t *term) examineAll(turns int) int {
	var known [256]bool
	source, found, out := t.x.x.object.(*lua.LTable), t.byCode.room(), t.output(turns)
	for i, x := range t.x.codes.all(turns)[:len(out)] {
		code := byte(int(x))
		if !known[code] {
			if found[code], known[code] = t.examine(table.Get(source, library.Chars[code])); !known[code] {
				return i
			}
		}
		out[i] = found[code]
	}
	return turns
}
