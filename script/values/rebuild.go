package values

import (
	lua "github.com/yuin/gopher-lua"
)

func (d *decoder) code() (code, bool) {
	d.take(len(protoInfo{}.fingerprint))
	if len(d.codes) == 0 || d.err != nil {
		d.fail(errMalformed)
		return code{}, false
	}
	next := d.codes[0]
	d.codes = d.codes[1:]
	return next, true
}

func (d *decoder) function() lua.LValue {
	code, ok := d.code()
	if !ok {
		return lua.LNil
	}
	if d.env == nil {
		fallback := d.L.CreateTable(0, 1)
		fallback.RawSetString("__index", d.L.G.Global)
		d.env = d.L.CreateTable(0, 0)
		d.env.Metatable = fallback
	}
	fn := d.L.NewFunctionFromProto(code.proto)
	fn.Env, d.seen = d.env, append(d.seen, fn)
	for i := range fn.Upvalues {
		fn.Upvalues[i] = d.upvalue()
	}
	if env, ok := d.value().(*lua.LTable); ok {
		fn.Env = env
	}
	d.needs()
	return fn
}

func (d *decoder) upvalue() *lua.Upvalue {
	// Number 0 is always the outermost value, so it can stand for a new variable.
	if n := d.uint(); n != 0 {
		if n < len(d.seen) {
			if upvalue, ok := d.seen[n].(*lua.Upvalue); ok {
				return upvalue
			}
		}
		d.fail(errMalformed)
	}
	upvalue := &lua.Upvalue{}
	d.seen = append(d.seen, upvalue)
	upvalue.SetValue(d.value())
	return upvalue
}

func (d *decoder) needs() {
	for kind := d.take(1)[0]; kind != needEnd && d.err == nil; kind = d.take(1)[0] {
		switch kind {
		case needGlobal:
			name := d.text()
			d.env.RawSetString(name, d.value())
		case needLibrary:
			d.value()
		case needModule:
			name := d.text()
			if code, ok := d.code(); ok {
				d.modules.Ship(name, code.chunk)
			}
		default:
			d.fail(errMalformed)
		}
	}
}
