// Package values turns Lua values into bytes and back: nil, booleans, numbers,
// strings, tables (shared and cyclic too), Data, and functions with the locals,
// globals and modules that they use.
//
// An encoding is a list of links, then a body. The body holds a function by its
// fingerprint, and the links say where its source is, so hashing the body
// identifies a call whatever its line numbers. Values are stored in journals and
// the cache: tags may be added, and never change.
package values

import (
	"errors"
	"fmt"
	"path"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/modules"
	"github.com/tfengine/tfengine/script/usage"
	"github.com/tfengine/tfengine/store/blob"
)

const (
	// Limit is the size of the largest encoding.
	Limit = 256 << 20
	// deepest is how far tables may nest.
	deepest = 100_000
	// shareFrom is the size from which a captured value or an argument is held once for all tasks.
	shareFrom = 1 << 10
)

const (
	tagNil byte = iota
	tagFalse
	tagTrue
	tagInteger
	tagFloat
	tagString
	tagTable
	tagSeen // a table, function or Data that came earlier
	tagFunction
	tagBuiltin
	tagData
)

// What follows a function: things that it needs around it.
const (
	needEnd byte = iota
	needGlobal
	needModule
	needLibrary
)

// The origins of a Data.
const (
	originInput byte = iota
	originText
	originBundle
	originDirectory
)

const (
	linkSharedChunk byte = iota
	linkInlineChunk
	linkFunction
	linkSpan
	linkEnd
)

// Codec encodes and decodes for one Lua state.
type Codec struct {
	L       *lua.LState
	modules *modules.Set
	// Controller is the script's own chunk, whose variables a task may not assign.
	// Chunks of the same name count as part of it, as the lines of a REPL do.
	Controller *lua51.Chunk

	protos   memo[*lua.FunctionProto, *protoInfo]
	sources  memo[*lua51.Chunk, *wire.Shared[[]byte]]
	interned memo[blob.Hash, *wire.Shared[[]byte]]
	compiled memo[blob.Hash, *lua51.Chunk]
	sent     []*sentTable  // the latest last
	built    []*builtTable // in the order of the last call
	encoder  encoder
	decoder  decoder
}

const registryKey = "tfengine.values"

// Install gives a state its codec.
func Install(set *modules.Set) *Codec {
	c := &Codec{L: set.L, modules: set}
	set.L.G.Registry.RawSetString(registryKey, &lua.LUserData{Value: c, Metatable: lua.LNil})
	return c
}

func codecOf(L *lua.LState) *Codec {
	if holder, ok := L.G.Registry.RawGetString(registryKey).(*lua.LUserData); ok {
		return holder.Value.(*Codec)
	}
	return Install(modules.New(L))
}

// AppendPlain appends a value that stands alone, for a record. It may hold no file or output.
func AppendPlain(L *lua.LState, dst []byte, value lua.LValue) ([]byte, error) {
	return codecOf(L).Append(dst, value, nil)
}

// ReadPlain is the inverse of AppendPlain. The value does not refer to src.
func ReadPlain(L *lua.LState, src []byte) (lua.LValue, error) { return codecOf(L).Read(src, nil) }

type protoInfo struct {
	*usage.Usage
	chunk       *lua51.Chunk
	index       int
	name        string
	fingerprint [16]byte
}

func (c *Codec) infoOf(proto *lua.FunctionProto) *protoInfo {
	info, ok := c.protos.entries[proto]
	if !ok {
		info = &protoInfo{Usage: usage.Of(proto), fingerprint: lua51.Fingerprint(proto)}
		info.chunk, info.index = lua51.Origin(proto)
		info.name = fmt.Sprintf("%s:%d", path.Base(proto.SourceName), proto.LineDefined)
		c.protos.put(proto, info, 4*len(proto.Code))
	}
	return info
}

// NameOf names a function by where it is defined.
func (c *Codec) NameOf(fn *lua.LFunction) string {
	if fn.IsG {
		name, _ := c.modules.NameOf(fn) // one without a name cannot be sent
		return name
	}
	return c.infoOf(fn.Proto).name
}

// memo is a cache that starts afresh when it has grown large.
type memo[K comparable, V any] struct {
	entries map[K]V
	size    int
}

func (m *memo[K, V]) put(key K, value V, size int) {
	const overhead, budget = 4 << 10, 64 << 20
	if m.entries == nil || m.size > budget+2*size {
		m.entries, m.size = map[K]V{}, 0
	}
	m.entries[key] = value
	m.size += overhead + size
}

// Error is a value that cannot travel.
type Error struct {
	Path   string // how the value is reached, such as "config.log"
	Reason string
	whole  bool // Path starts with a variable's name
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Reason
	}
	return fmt.Sprintf("%s: %s", e.Path, e.Reason)
}

// within adds a step to the front of an error's path.
func within(err error, step string, isVariable bool) error {
	const longest = 200
	if e, ok := errors.AsType[*Error](err); ok && !e.whole && len(e.Path) < longest {
		e.Path, e.whole = step+e.Path, isVariable
	}
	return err
}
