package values

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/usage"
	"github.com/tfengine/tfengine/store/blob"
)

// need is a global or a module that has been written already.
type need struct {
	kind byte
	name string
}

// EncodeCall encodes a function, with what it uses as that is now, and its arguments.
func (c *Codec) EncodeCall(fn *lua.LFunction, args []lua.LValue, inputs Inputs) (*wire.Function, error) {
	e := c.newEncoder(inputs)
	e.call, e.root = true, fn
	if err := e.value(fn); err != nil {
		return nil, within(err, "fn", true)
	}
	codeEnd := len(e.body)
	e.uint(len(args))
	for i, arg := range args {
		if err := e.sharable(arg); err != nil {
			return nil, within(err, fmt.Sprintf("args[%d]", i+1), true)
		}
	}
	code, arguments := blob.Sum(e.body[:codeEnd]), blob.Sum(e.body[codeEnd:])
	e.noteLarge()
	call := e.cutSpans()
	return wire.NewFunction(call, e.shared, code, arguments), nil
}

// sharable writes a value and, if it is large, marks it to be held once for all tasks.
func (e *encoder) sharable(value lua.LValue) error {
	start, spans := len(e.body), len(e.spans)
	err := e.value(value)
	if _, isFunction := value.(*lua.LFunction); !e.call || isFunction || len(e.body)-start < shareFrom {
		return err
	}
	// What is marked within it stays apart, as an executor may reuse that.
	marked := append(slices.Clone(e.spans[spans:]), [2]int{len(e.body), len(e.body)})
	e.spans = e.spans[:spans]
	for _, inner := range marked {
		if inner[0]-start >= shareFrom {
			e.spans = append(e.spans, [2]int{start, inner[0]})
		}
		if start = inner[1]; inner[0] < inner[1] {
			e.spans = append(e.spans, inner)
		}
	}
	return err
}

// cutSpans returns the links and the body, with the marked values moved to e.shared.
func (e *encoder) cutSpans() []byte {
	size := len(e.body)
	for _, span := range e.spans {
		content := e.body[span[0]:span[1]]
		id := blob.Sum(content)
		shared := e.interned.entries[id]
		if shared == nil {
			content = bytes.Clone(content)
			shared = wire.Share(id, content)
			e.interned.put(id, shared, len(content))
		}
		e.link(linkSpan, span[0], len(e.shared))
		e.shared, size = append(e.shared, shared), size-len(content)
	}
	call := append(append(make([]byte, 0, len(e.links)+1+size), e.links...), linkEnd)
	from := 0
	for _, span := range e.spans {
		call, from = append(call, e.body[from:span[0]]...), span[1]
	}
	return append(call, e.body[from:]...)
}

func (e *encoder) link(kind byte, numbers ...int) {
	e.links = append(e.links, kind)
	for _, n := range numbers {
		e.links = binary.AppendUvarint(e.links, uint64(n))
	}
}

// code writes what a function does, and links where it is.
func (e *encoder) code(info *protoInfo) {
	e.body = append(e.body, info.fingerprint[:]...)
	index := slices.Index(e.chunks, info.chunk)
	if index < 0 {
		index, e.chunks = len(e.chunks), append(e.chunks, info.chunk)
		if source := e.sourceOf(info.chunk); e.call {
			e.link(linkSharedChunk, len(e.shared))
			e.shared = append(e.shared, source)
		} else {
			e.link(linkInlineChunk, len(source.Value))
			e.links = append(e.links, source.Value...)
		}
	}
	e.link(linkFunction, index, info.index)
}

func (c *Codec) sourceOf(chunk *lua51.Chunk) *wire.Shared[[]byte] {
	source := c.sources.entries[chunk]
	if source == nil {
		content := append(append(binary.AppendUvarint(nil, uint64(len(chunk.Name))), chunk.Name...), chunk.Source...)
		source = wire.Share(blob.Sum(content), content)
		c.sources.put(chunk, source, len(content))
	}
	return source
}

func (e *encoder) function(fn *lua.LFunction) error {
	info := e.infoOf(fn.Proto)
	if info.chunk == nil {
		return &Error{Reason: "the source of this function is not known"}
	}
	if err := e.checkWrites(fn, info); err != nil {
		return err
	}
	e.body = append(e.body, tagFunction)
	e.code(info)
	for i, upvalue := range fn.Upvalues {
		// Two closures that share a variable still do on the other side.
		if n, shared := e.numberOf(upvalue); shared {
			e.uint(n)
			continue
		}
		e.uint(0)
		if err := e.sharable(upvalue.Value()); err != nil {
			return within(err, fn.Proto.DbgUpvalues[i], true)
		}
	}
	if fn.Env != e.L.G.Global {
		if err := e.sharable(fn.Env); err != nil {
			return within(err, " (its environment)", false)
		}
	} else {
		e.body = append(e.body, tagNil)
	}
	err := e.needs(info, true)
	e.body = append(e.body, needEnd)
	return err
}

func (e *encoder) first(kind byte, name string) bool {
	if e.needed[need{kind, name}] {
		return false
	}
	e.needed[need{kind, name}] = true
	return true
}

// needs writes the globals, string methods and modules that code uses and the other side lacks.
func (e *encoder) needs(info *protoInfo, loaded bool) error {
	for _, name := range info.Globals {
		// A module that the task loads defines its own globals there.
		if !loaded && slices.ContainsFunc(info.GlobalWrites, func(w usage.Write) bool { return w.Name == name }) {
			continue
		}
		if value := e.L.G.Global.RawGetString(name); value != lua.LNil && e.first(needGlobal, name) && !e.modules.IsUnchanged(name, value) {
			e.body = append(e.body, needGlobal)
			e.text(name)
			if err := e.sharable(value); err != nil {
				return within(err, name, true)
			}
		}
	}
	for _, method := range info.Methods {
		if library := e.modules.ChangedStringLibrary(method); library != nil && e.first(needLibrary, "string") {
			e.body = append(e.body, needLibrary)
			if err := e.value(library); err != nil {
				return err
			}
		}
	}
	for _, name := range info.Required {
		if err := e.module(name); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) module(name string) error {
	if !e.call || !e.first(needModule, name) {
		return nil
	}
	chunk, err := e.modules.FindUser(name)
	if chunk == nil || err != nil {
		return err
	}
	info := e.infoOf(chunk.Protos[0])
	e.body = append(e.body, needModule)
	e.text(name)
	e.code(info)
	return e.needs(info, false)
}
