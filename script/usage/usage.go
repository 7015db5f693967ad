// Package usage reads from a function's bytecode what it uses outside itself.
// It cannot see a global that is reached through _G, getfenv or loadstring.
package usage

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Usage covers a function and those nested in it. Lists are in order of first use.
type Usage struct {
	Globals       []string // read or written
	OwnGlobals    []string // read by the function itself
	Methods       []string // called as x:name()
	Required      []string // modules named by a literal
	GlobalWrites  []Write
	UpvalueWrites []Write
	Returns       bool // the function itself returns a value
	Varargs       bool // the function itself uses ...
}

// Write is an assignment to a variable outside the function.
type Write struct {
	Name    string
	Upvalue int
	Line    int
}

type instruction uint32

const constantBit = 1 << 8

func (i instruction) op() int { return int(i >> 26) }
func (i instruction) b() int  { return int(i & 0x1ff) }
func (i instruction) c() int  { return int(i>>9) & 0x1ff }
func (i instruction) bx() int { return int(i & 0x3ffff) }

// Of scans a function.
func Of(proto *lua.FunctionProto) *Usage {
	u := &Usage{}
	constant := func(index int) string { return lua.LVAsString(proto.Constants[index]) }
	for pc := 0; pc < len(proto.Code); pc++ {
		switch i := instruction(proto.Code[pc]); i.op() {
		case lua.OP_GETGLOBAL:
			add(&u.Globals, constant(i.bx()))
			add(&u.OwnGlobals, constant(i.bx()))
			if next := instruction(proto.Code[pc+1]); constant(i.bx()) == "require" && next.op() == lua.OP_LOADK {
				add(&u.Required, constant(next.bx()))
			}
		case lua.OP_SETGLOBAL:
			add(&u.Globals, constant(i.bx()))
			u.GlobalWrites = append(u.GlobalWrites, Write{Name: constant(i.bx()), Line: proto.DbgSourcePositions[pc]})
		case lua.OP_SETUPVAL:
			u.UpvalueWrites = append(u.UpvalueWrites, Write{proto.DbgUpvalues[i.b()], i.b(), proto.DbgSourcePositions[pc]})
		case lua.OP_SELF:
			if i.c()&constantBit != 0 {
				add(&u.Methods, constant(i.c()&^constantBit))
			} else if load := instruction(proto.Code[pc-1]); load.op() == lua.OP_LOADK {
				add(&u.Methods, constant(load.bx()))
			}
		case lua.OP_RETURN:
			u.Returns = u.Returns || i.b() != 1
		case lua.OP_VARARG:
			u.Varargs = true
		case lua.OP_SETLIST:
			if i.c() == 0 {
				pc++ // the next word is a number
			}
		case lua.OP_CLOSURE:
			nested := proto.FunctionPrototypes[i.bx()]
			u.include(Of(nested), proto.Code[pc+1:])
			pc += int(nested.NumUpvalues)
		}
	}
	return u
}

// include adds a nested function; bindings says where each of its upvalues comes from.
func (u *Usage) include(nested *Usage, bindings []uint32) {
	add(&u.Globals, nested.Globals...)
	add(&u.Methods, nested.Methods...)
	add(&u.Required, nested.Required...)
	u.GlobalWrites = append(u.GlobalWrites, nested.GlobalWrites...)
	for _, write := range nested.UpvalueWrites {
		if binding := instruction(bindings[write.Upvalue]); binding.op() == lua.OP_GETUPVAL {
			write.Upvalue = binding.b()
			u.UpvalueWrites = append(u.UpvalueWrites, write)
		}
	}
}

// NeverCalls reports whether a function has a local of that name, and neither calls it nor hands it on.
func NeverCalls(proto *lua.FunctionProto, local string) bool {
	return slices.ContainsFunc(proto.DbgLocals, func(l *lua.DbgLocalInfo) bool { return l.Name == local }) &&
		!slices.ContainsFunc(proto.DbgCalls, func(call lua.DbgCall) bool {
			return slices.Contains([]string{local, "pcall", "xpcall", "spawn"}, strings.Trim(call.Name, "'"))
		}) &&
		!slices.ContainsFunc(proto.FunctionPrototypes, func(nested *lua.FunctionProto) bool { return slices.Contains(nested.DbgUpvalues, local) })
}

func add(list *[]string, names ...string) {
	for _, name := range names {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
}
