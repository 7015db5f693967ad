package specialise

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/layout"
	"github.com/tfengine/tfengine/script/lua51/library"
	"github.com/tfengine/tfengine/script/lua51/number"
	"github.com/tfengine/tfengine/script/lua51/table"
)

// run runs the frame f from o on, with the hot functions that it calls, until it returns or yields or the VM must take over.
func (th *thread) run(t *interp.Thread, f *layout.Frame, o *op) interp.Stop {
	r, n, first := t.Registers(f), th.numbersOf(f), f
	for {
		suits := true
		if n[literal] = o.k; o.does >= load {
			o = compute(o, r, n, t.VM, f.Fn)
		}
		switch o.does {
		case untranslated:
			translate(o, view{t, f, r, n})
			continue
		case leave:
			th.letGo()
			th.settle(t, f, o.state)
			if f.Pc = o.state.pc; o.state.top > 0 {
				t.SetTop(f, o.state.top)
			}
			stop, _ := t.Interpret(f, 1) // so that a frame cannot come straight back
			return stop
		case verify:
			suits = o.state.recheck(t, f.Fn)
		case startTurn:
			if !o.loop.run(view{t, f, r, n}) {
				*o = *o.next
				continue
			}
		case box:
			r[o.a] = t.Number(n[o.b])
		case applyUnary:
			n[o.a] = o.unary(n[o.b])
		case applyBinary:
			n[o.a] = o.binary(n[o.b], n[o.c])
		case random:
			n[o.a] = library.Random(t)
		case toNumber:
			var x float64
			if x, suits = interp.ToNumber(r[o.b]); suits {
				n[o.a] = x
			}
		case slice:
			var s lua.LString
			if s, suits = r[o.b].(lua.LString); suits {
				r[o.a] = t.String(library.Slice(string(s), number.Int(n[o.c]), number.Int(n[o.d])))
			}
		case ifSame:
			equal, _ := interp.PlainlyEqual(r[o.b], r[o.c])
			suits = !equal
		case ifTextLess:
			suits = r[o.b].(lua.LString) >= r[o.c].(lua.LString)
		case checkPlain:
			_, suits = interp.PlainlyEqual(r[o.b], r[o.c])
		case nextItem: // past the array
			i := number.Int(n[o.a]) + 1
			if v := table.GetInt(r[o.b].(*lua.LTable), i); !table.IsNil(v) {
				n[o.a], n[o.a+1], r[o.a+2], suits = float64(i), float64(i), v, false
			}
		case newCharacters:
			subject, ok := r[o.b].(lua.LString)
			if suits = ok && o.single.Suits(string(subject)); suits {
				r[o.a] = th.newCharacters(t, string(subject), o.single)
			}
		case checkCharacters:
			c := library.CharactersOf(r[o.a])
			suits = c != nil && c.Results == int(o.d)
		case nextChar:
			if c := library.CharactersOf(r[o.b]); c.Advance() {
				n[o.c], n[o.a], suits = float64(c.At), float64(c.Subject[c.At-1]), false
			}
		case checkItems:
			suits = hasOnlyItems(r[o.b], n[o.a], o.d != 0)
		case appendBytes:
			suits = th.appendBytes(r[o.a], r[o.b], n[o.c], n[o.d])
		case setUpvalue:
			th.letGo()
			f.Fn.Upvalues[o.b].SetValue(r[o.a])
		case setGlobal:
			if th.letGo(); table.IsNil(table.Get(f.Fn.Env, o.value)) {
				suits = false
			} else {
				t.RawSet(f.Fn.Env, o.value, r[o.a])
			}
		case getGlobal:
			v := layout.OfTable(f.Fn.Env).StrDict[o.name]
			if suits = v != nil; suits {
				r[o.a] = v
			}
		case getField:
			suits = field(o, r)
		case newTable:
			r[o.a] = th.newTable(int(o.b), int(o.c))
		case newClosure:
			f.Pc = o.pc
			th.newClosure(t, f)
		case get:
			v := plainGet(r[o.b], r[o.c])
			if suits = v != nil; suits {
				r[o.a] = v
			}
		case getItem: // past the array
			v := plainGet(r[o.b], t.Number(n[o.c]))
			if suits = v != nil; suits {
				r[o.a] = v
			}
		case getNumber: // past the array
			var x lua.LNumber
			if x, suits = plainGet(r[o.b], t.Number(n[o.c])).(lua.LNumber); suits {
				n[o.a] = float64(x)
			}
		case setItem: // past the array, or with a metatable
			target, ok := r[o.a].(*lua.LTable)
			i := int(n[o.b])
			if suits = ok && !math.IsNaN(n[o.b]) && isPlain(t, target); suits && float64(i) == n[o.b] && i != 0 {
				th.setItem(target, i, r[o.c])
			} else if suits {
				th.letGo()
				table.Set(target, t.Number(n[o.b]), r[o.c])
			}
		case set:
			target, ok := r[o.a].(*lua.LTable)
			if suits = ok && interp.IsKey(r[o.b]) && isPlain(t, target); suits {
				th.letGo()
				t.RawSet(target, r[o.b], r[o.c])
			}
		case appendTo:
			var target *lua.LTable
			if target, suits = r[o.a].(*lua.LTable); suits {
				th.setItem(target, table.Len(target)+1, r[o.c])
			}
		case setTop:
			t.SetTop(f, int(o.a))
		case checkTop:
			suits = t.Top(f) == int(o.a)
		case again:
			if suits = r[o.a] == lua.LValue(f.Fn); suits {
				f.TailCall++
			}
		case ret:
			last := f == first || th.waiting[f.Idx-1] == nil
			if th.holdsAny && (o.d != 0 && !th.hasAll(t.OpenUpvalues(f)) || last && slices.ContainsFunc(r[o.a:][:o.b], mayBeScratch)) {
				th.release()
			}
			if t.Return(f, f.LocalBase+int(o.a), int(o.b)); last {
				th.takeBack()
				return interp.Switched
			}
			f = f.Parent
			r, n, o = t.Registers(f), th.numbersOf(f), th.waiting[f.Idx]
		default: // the ops that may run any code
			th.waiting[f.Idx] = o
			function, ok := r[o.a].(*lua.LFunction)
			base, nargs, nresults := f.LocalBase+int(o.a), int(o.b), int(o.c)-1
			if f.Pc = o.pc; ok && !function.IsG && o.does != interpret && o.knows(function.Proto) {
				var callee *layout.Frame
				if o.does == call && f.Idx+1 < len(th.waiting) && base+interp.Window < len(th.numbers) {
					callee = t.BeginInRoom(function, base, nargs, nresults)
				} else if o.does == tailCall && (o.d == 0 || th.hasAll(t.OpenUpvalues(f))) && function.Proto.IsVarArg == 0 {
					callee = t.TailCall(f, base, nargs)
				}
				if callee != nil {
					f, o = callee, o.entry
					r, n, th.waiting[f.Idx] = t.Registers(f), th.numbersOf(f), nil
					continue
				}
			}
			if o.single != nil && o.state.visitAll(t, r[o.a:], o.single) {
				break
			}
			stop := interp.Paused
			if th.letGo(); ok && o.does == call {
				stop = t.Begin(function, base, nargs, nresults)
			} else if stepper := interp.StepperOf(function); stepper != nil && o.does == iterate {
				if !t.Step(f, stepper, int(o.a), int(o.c)) {
					f.Pc = o.onward
				}
			} else {
				f.Pc--
				stop, _ = t.Interpret(f, 1)
			}
			if stop != interp.Paused || th.waiting[f.Idx] == nil {
				return stop
			}
			r, n = t.Registers(f), th.numbersOf(f)
			suits = o.other == nil || f.Pc == o.onward
		}
		if suits {
			o = o.next
		} else {
			o = o.other
		}
	}
}

// knows reports whether a call's entry is that of p, which it is if p is hot.
func (o *op) knows(p *lua.FunctionProto) bool {
	return o.callee != nil && o.callee.proto == p && o.callee.code == o.callee || o.learn(p)
}

func (o *op) learn(p *lua.FunctionProto) bool {
	fn := o.state.functionOf(p)
	if fn.cold == 0 {
		o.entry = fn.entry(0)
		o.callee = fn.code
	}
	return fn.cold == 0
}

func field(o *op, r *registers) bool {
	source, ok := r[o.b].(*lua.LTable)
	if !ok {
		return false
	}
	v := layout.OfTable(source).StrDict[o.name]
	if v == nil {
		if v = lua.LNil; !table.IsNil(source.Metatable) {
			return false
		}
	}
	r[o.a] = v
	return true
}

// plainGet is object[key], or Go's nil unless a table answers for itself.
func plainGet(object, key lua.LValue) lua.LValue {
	if source, ok := object.(*lua.LTable); ok {
		if v := table.Get(source, key); !table.IsNil(v) || table.IsNil(source.Metatable) {
			return v
		}
	}
	return nil
}
