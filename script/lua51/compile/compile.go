// Package compile turns Lua 5.1 source into correct gopher-lua bytecode.
//
// The library's compiler does the work. Before it runs, the tree is rewritten
// around the constructs that it gets wrong; afterwards the rest is repaired in
// its output. Each correction is one function that names its fault, and can go
// when the library is fixed. None adds a global or an upvalue.
package compile

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/syntax"
)

// Chunk is compiled source. It is immutable and may be shared between states.
type Chunk struct {
	Name, Source string
	// Protos lists the functions in preorder; the first is the main function.
	Protos []*lua.FunctionProto

	sites []syntax.Site
}

// Source compiles source, after any byte order mark and "#!" line. The name
// appears in messages.
func Source(source, name string) (*Chunk, error) {
	text := strings.TrimPrefix(source, "\ufeff")
	if strings.HasPrefix(text, "#!") {
		text = text[strings.IndexByte(text+"\n", '\n'):]
	}
	tree, err := syntax.Parse(text, name)
	if err != nil {
		return nil, err
	}
	c := &corrector{chunk: &Chunk{Name: name, Source: source, sites: tree.Sites}, marks: map[int]mark{}, stale: map[int]bool{}}
	if err := c.compile(tree); err != nil {
		return nil, err
	}
	return c.chunk, nil
}

// corrector holds what the rewrites of a tree pass on to the repairs of its code.
type corrector struct {
	chunk    *Chunk
	marks    map[int]mark // by site
	stale    map[int]bool // the sites whose OP_SETLIST is to be deleted
	literals int          // in constructors so far, in the current function
	loop     int          // the site of the innermost loop
	branches int          // in the current function
}

func (c *corrector) compile(tree *syntax.Tree) (err error) {
	defer syntax.Catch(&err)
	main, err := lua.Compile(c.block(tree.Body), c.chunk.Name)
	if tooBig, ok := errors.AsType[*lua.CompileError](err); ok {
		c.refuse(tooBig.Line)
	}
	if err == nil {
		c.repair(main)
		main.LastLineDefined = 0
	}
	return err
}

// refuse rejects a function that exceeds one of the library's limits.
func (c *corrector) refuse(site int) {
	panic(&syntax.Error{
		Name:    c.chunk.Name,
		Line:    max(1, c.chunk.site(site).Line),
		Message: "function too complex (too many locals, arguments, upvalues, constants or branches)",
	})
}

func (c *Chunk) site(index int) syntax.Site { return c.sites[min(index, len(c.sites)-1)] }
