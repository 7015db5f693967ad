package records

import "bytes"

// A Source yields records. The slices are valid until the next call of Next.
// After Next returns false, Err tells a failure from the end.
type Source interface {
	Next() (key, value []byte, ok bool)
	Err() error
}

// A Sink takes records. It keeps neither slice.
type Sink interface {
	Add(key, value []byte) error
}

// Copy adds every record of src to dst.
func Copy(dst Sink, src Source) error {
	for {
		key, value, ok := src.Next()
		if !ok {
			return src.Err()
		}
		if err := dst.Add(key, value); err != nil {
			return err
		}
	}
}

// Concat yields the records of n sources in turn, opening each when it is reached.
func Concat(n int, open func(i int) (Source, error)) Source {
	return &concatenation{n: n, open: open}
}

type concatenation struct {
	n, next int
	open    func(int) (Source, error)
	current Source
	err     error
}

func (c *concatenation) Err() error { return c.err }

func (c *concatenation) Next() (key, value []byte, ok bool) {
	for c.err == nil {
		if c.current != nil {
			if key, value, ok = c.current.Next(); ok {
				return key, value, true
			}
			c.current, c.err = nil, c.current.Err()
			continue
		}
		if c.next == c.n {
			break
		}
		c.current, c.err = c.open(c.next)
		c.next++
	}
	return nil, nil, false
}

// Groups reads a sorted source a key at a time, holding one record in memory.
type Groups struct {
	src              Source
	key              []byte
	heldKey, held    []byte // the record read ahead
	holding, inGroup bool
	ended            bool
}

// NewGroups groups the records of src.
func NewGroups(src Source) *Groups { return &Groups{src: src} }

// Err returns the source's failure, if any.
func (g *Groups) Err() error { return g.src.Err() }

// Key returns the current key.
func (g *Groups) Key() []byte { return g.key }

// NextKey skips what is left of the current group and returns the next key,
// which is valid until the next call.
func (g *Groups) NextKey() ([]byte, bool) {
	for g.inGroup {
		g.NextValue()
	}
	if !g.holding && !g.read() {
		return nil, false
	}
	g.key = append(g.key[:0], g.heldKey...)
	g.inGroup = true
	return g.key, true
}

// NextValue returns the next value of the current key, valid until the next call.
func (g *Groups) NextValue() ([]byte, bool) {
	if g.inGroup && !g.holding {
		g.inGroup = g.read() && bytes.Equal(g.heldKey, g.key)
	}
	if !g.inGroup {
		return nil, false
	}
	g.holding = false
	return g.held, true
}

func (g *Groups) read() bool {
	if !g.ended {
		g.heldKey, g.held, g.holding = g.src.Next()
		g.ended = !g.holding
	}
	return g.holding
}

// A Combiner appends to dst one value that stands for all the values of the
// current group. It must be associative: its results are combined again.
type Combiner func(dst []byte, group *Groups) ([]byte, error)

// Combine yields one record for each key of the sorted source.
func Combine(src Source, combine Combiner) Source {
	return &combination{groups: NewGroups(src), combine: combine}
}

type combination struct {
	groups  *Groups
	combine Combiner
	value   []byte
	err     error
}

func (c *combination) Next() (key, value []byte, ok bool) {
	if key, ok = c.groups.NextKey(); !ok {
		return nil, nil, false
	}
	c.value, c.err = c.combine(c.value[:0], c.groups)
	return key, c.value, c.Err() == nil
}

func (c *combination) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.groups.Err()
}
