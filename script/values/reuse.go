package values

import (
	"bytes"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/table"
	"github.com/tfengine/tfengine/store/blob"
)

// Many tasks often capture one large table. While it is unchanged, the controller does not encode
// it again, and an executor does not build it again. That is only for a table that is
// self-contained: it reaches no function, no Data, and nothing that came before it in the call.

const (
	reuseFrom = 4 << 10 // bytes of encoding
	mostKept  = 4
)

// reach finds the self-contained tables. It is the lowest number of an object that was referred to.
type reach int

const beyondTables reach = -1

// enter starts on a table, and returns what leave needs.
func (r *reach) enter() (outer reach) {
	outer, *r = *r, math.MaxInt
	return outer
}

func (r *reach) leave(outer reach, number int) (selfContained bool) {
	selfContained, *r = *r >= reach(number), min(*r, outer)
	return selfContained
}

// A sentTable is a large one in a recent call. Most come once, so the rest is kept from the second time on.
type sentTable struct {
	root     *lua.LTable
	number   int // the encoding holds numbers, so it is only good at this one
	encoding []byte
	numbers  map[any]int
	snapshot table.Snapshot
}

// reusableTable writes root, which has just been given number.
func (e *encoder) reusableTable(root *lua.LTable, number int) error {
	start, spans := len(e.body), len(e.spans)
	at := slices.IndexFunc(e.sent, func(sent *sentTable) bool { return sent.root == root })
	if at >= 0 && e.canReuse(e.sent[at], number) {
		sent := e.sent[at]
		e.body, e.spans = append(e.body, sent.encoding...), append(e.spans, [2]int{start, start + len(sent.encoding)})
		e.reused, e.numbered, e.reach = append(e.reused, sent), number+len(sent.numbers), beyondTables
		return nil
	}
	large, outer := len(e.large), e.reach.enter()
	err := e.table(root)
	if !e.reach.leave(outer, number) || err != nil || len(e.body)-start < reuseFrom {
		return err
	}
	sent := &sentTable{root: root, number: number}
	if at >= 0 && e.sent[at].numbers == nil { // a table that has changed may well change again
		e.keep(sent, e.body[start:])
	}
	e.large, e.spans = append(e.large[:large], sent), append(e.spans[:spans], [2]int{start, len(e.body)})
	return nil
}

func (e *encoder) keep(sent *sentTable, encoding []byte) {
	sent.encoding, sent.numbers = bytes.Clone(encoding), make(map[any]int, e.numbered-sent.number)
	tables := make([]*lua.LTable, e.numbered-sent.number) // in order, which is about their order in memory
	for object, number := range e.seen {
		if number >= sent.number {
			sent.numbers[object], tables[number-sent.number] = number, object.(*lua.LTable)
		}
	}
	for _, t := range tables {
		sent.snapshot.Add(t)
	}
}

func (e *encoder) canReuse(sent *sentTable, number int) bool {
	overlaps := func(other *sentTable) bool { return meet(other.numbers, sent.numbers, nil) }
	return sent.numbers != nil && sent.number == number && !meet(e.seen, sent.numbers, sent.root) &&
		!slices.ContainsFunc(e.reused, overlaps) && sent.snapshot.Holds()
}

// meet reports whether a and b have a key in common, but for one.
func meet(a, b map[any]int, but any) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for object := range a {
		if _, common := b[object]; common && object != but {
			return true
		}
	}
	return false
}

// noteLarge remembers the large tables of the call that was just encoded.
func (e *encoder) noteLarge() {
	for _, sent := range slices.Concat(e.large, e.reused) {
		e.sent = append(slices.DeleteFunc(e.sent, func(old *sentTable) bool { return old.root == sent.root }), sent)
	}
	e.sent = slices.Delete(e.sent, 0, max(len(e.sent)-mostKept, 0))
}

// A builtTable is a shared span of the last call. From its second time on, it has the tables that were built from it.
type builtTable struct {
	id       blob.Hash
	size     int
	toEnd    int // from its start to the end of the body
	number   int
	tables   []any
	snapshot table.Snapshot
}

// ForgetBuilt lets go of the tables of the last call.
func (c *Codec) ForgetBuilt() { c.built, c.decoder = nil, decoder{} }

// expect lists a span of this call, with what the last call built from it.
func (d *decoder) expect(id blob.Hash, size, toEnd int, last []*builtTable) {
	built := &builtTable{id: id, size: size, number: -1}
	if at := slices.IndexFunc(last, func(old *builtTable) bool { return old != nil && old.id == id }); at >= 0 {
		built, last[at] = last[at], nil // so that equal tables of one call stay two
	}
	built.toEnd = toEnd
	d.built = append(d.built, built)
	d.ahead = d.built
}

// reusableTable reads a table after its tag.
func (d *decoder) reusableTable() lua.LValue {
	toEnd, number := len(d.rest)+1, len(d.seen)
	for len(d.ahead) > 0 && d.ahead[0].toEnd > toEnd {
		d.ahead = d.ahead[1:]
	}
	if len(d.ahead) == 0 || d.ahead[0].toEnd != toEnd {
		return d.table()
	}
	built := d.ahead[0]
	if built.tables != nil && built.number == number && built.snapshot.Holds() {
		d.rest, d.seen = d.rest[built.size-1:], append(d.seen, built.tables...)
		return built.tables[0].(*lua.LTable)
	}
	again := built.tables == nil && built.number == number
	built.number, built.tables, built.snapshot = number, nil, table.Snapshot{}
	outer := d.reach.enter()
	root := d.table()
	if d.reach.leave(outer, number) && again && d.err == nil && toEnd-len(d.rest) == built.size {
		built.tables = slices.Clone(d.seen[number:])
		for _, t := range built.tables {
			built.snapshot.Add(t.(*lua.LTable))
		}
	}
	return root
}
