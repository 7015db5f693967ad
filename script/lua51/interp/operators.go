package interp

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/number"
)

// The operators and their events, from OP_ADD on.
const operators = "+-*/%^"

var events = [...]string{"__add", "__sub", "__mul", "__div", "__mod", "__pow"}

// ToNumber converts a number or a string that holds one.
func ToNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return number.Parse(string(v))
	}
	return 0, false
}

// ToText converts a string or a number.
func ToText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return number.String(float64(v)), true
	}
	return "", false
}

// AppendText appends a string or a number.
func AppendText(dst []byte, v lua.LValue) ([]byte, bool) {
	switch v := v.(type) {
	case lua.LString:
		return append(dst, v...), true
	case lua.LNumber:
		return number.Append(dst, float64(v)), true
	}
	return dst, false
}

// Metatable returns v's metatable, or nil.
func (t *Thread) Metatable(v lua.LValue) *lua.LTable {
	var found lua.LValue
	switch v := v.(type) {
	case *lua.LTable:
		found = v.Metatable
	case *lua.LUserData:
		found = v.Metatable
	default:
		found = layout.OfGlobal(t.L.G).BuiltinMts[int(v.Type())]
	}
	metatable, _ := found.(*lua.LTable)
	return metatable
}

// Metamethod returns a field of v's metatable, or Go's nil.
func (t *Thread) Metamethod(v lua.LValue, event string) lua.LValue {
	if metatable := t.Metatable(v); metatable != nil {
		return layout.OfTable(metatable).StrDict[event]
	}
	return nil
}

func (t *Thread) binaryMetamethod(a, b lua.LValue, event string) lua.LValue {
	if method := t.Metamethod(a, event); method != nil {
		return method
	}
	return t.Metamethod(b, event)
}

func (t *Thread) arithmetic(op int, a, b lua.LValue) lua.LValue {
	x, leftOK := ToNumber(a)
	y, rightOK := ToNumber(b)
	if leftOK && rightOK {
		return t.Number(number.Apply(operators[op-lua.OP_ADD], x, y))
	}
	method := t.binaryMetamethod(a, b, events[op-lua.OP_ADD])
	if method == nil && leftOK {
		t.failOnOperand("perform arithmetic on", b, 1)
	} else if method == nil {
		t.failOnOperand("perform arithmetic on", a, 0)
	}
	return t.Apply(method, a, b)
}

func (t *Thread) negate(v lua.LValue) lua.LValue {
	if x, ok := ToNumber(v); ok {
		return t.Number(-x)
	}
	method := t.Metamethod(v, "__unm")
	if method == nil {
		t.failOnOperand("perform arithmetic on", v, 0)
	}
	return t.Apply(method, v, v)
}

// foreignLength is # of anything but a string or a table.
func (t *Thread) foreignLength(v lua.LValue) lua.LValue {
	method := t.Metamethod(v, "__len")
	if method == nil {
		t.failOnOperand("get length of", v, 0)
	}
	return t.Apply(method, v, lua.LNil)
}

// concatenate joins the registers from first to last, from the right.
func (t *Thread) concatenate(first, last int) lua.LValue {
	for last > first {
		r, start := t.reg.Array, last+1
		for start > first && lua.LVCanConvToString(r[start-1]) {
			start--
		}
		if start < last {
			r[start], last = t.join(r[start:last+1]), start
			continue
		}
		a, b := r[last-1], r[last]
		method := t.binaryMetamethod(a, b, "__concat")
		if method == nil && lua.LVCanConvToString(a) {
			t.failOnOperand("concatenate", b, last-first)
		} else if method == nil {
			t.failOnOperand("concatenate", a, last-first-1)
		}
		last--
		t.set(last, t.Apply(method, a, b))
	}
	return t.reg.Array[first]
}

func (t *Thread) join(parts []lua.LValue) lua.LValue {
	text, _ := t.Join(parts, "")
	return text
}

// Join concatenates strings and numbers. Failing that, it returns Go's nil and the index of a part that is neither.
func (t *Thread) Join(parts []lua.LValue, separator string) (joined lua.LValue, bad int) {
	size, exact := len(separator)*max(0, len(parts)-1), true
	for i, part := range parts {
		switch part := part.(type) {
		case lua.LString:
			size += len(part)
		case lua.LNumber:
			size, exact = size+8, false
		default:
			return nil, i
		}
	}
	t.CheckSize(float64(size))
	own, text := exact || size > cap(t.Scratch), t.Scratch
	if own {
		text = make([]byte, 0, size)
	}
	for i, part := range parts {
		if i > 0 && separator != "" {
			text = append(text, separator...)
		}
		text, _ = AppendText(text, part)
	}
	if exact {
		return t.String(layout.Freeze(text)), 0
	}
	return t.Text(text), 0
}

// CheckSize refuses to make a string so long that failing to allocate it would end the process.
func (t *Thread) CheckSize(bytes float64) {
	if bytes > 1<<32 {
		t.Fail("not enough memory (a string cannot exceed 4 GiB)")
	}
}
