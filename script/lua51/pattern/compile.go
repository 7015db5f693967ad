// Package pattern compiles and matches Lua 5.1 patterns over bytes. It knows
// nothing of the VM. A compiled Pattern is immutable and may be shared.
//
// As in Lua, a malformed part is an error only when a match gets that far.
package pattern

import (
	"errors"
	"slices"
	"strings"
)

// MaxCaptures is the most captures that a pattern may have.
const MaxCaptures = 32

// maxItems bounds a pattern's memory and the depth of the matcher's recursion.
const maxItems = 100_000

type kind uint8

const (
	one      kind = iota // one byte of set
	optional             // set?
	greedy               // set* or set+
	lazy                 // set-
	open                 // (
	closing              // )
	position             // ()
	balanced             // %bxy
	frontier             // %f[set]
	repeated             // %1
	atEnd                // $
	broken               // the pattern is malformed from here on
)

type item struct {
	kind        kind
	possessive  bool // giving back bytes cannot help what follows
	left, right byte // of balanced
	least       int  // of greedy: 0 or 1
	stop        int  // of greedy: the only byte outside set, or -1
	capture     int
	set         *set
	follow      *set // the next byte must be in it for the rest to match; may be nil
}

// Pattern is a compiled pattern.
type Pattern struct {
	// Captures is the number of captures.
	Captures int
	// Anchored says that the pattern began with '^'.
	Anchored bool
	// Unfinished has bit i set if capture i is never closed. Reading it is an error.
	Unfinished uint32
	// Single is nil unless each match can be one byte.
	Single *Single

	items   []item
	err     error
	prefix  string // every match starts with it
	first   *set   // every match starts with one of these; may be nil
	skipRun bool   // a failure at the start of a run of first is a failure all through it
	run     *set   // the whole pattern is run+
}

// Compile compiles source. Errors are reported by Find.
func Compile(source string) *Pattern {
	p := &Pattern{}
	source, p.Anchored = strings.CutPrefix(source, "^")
	for source != "" {
		if len(p.items) == maxItems {
			p.items = nil
			source = p.fail("pattern too complex")
		} else {
			source = p.parseItem(source)
		}
	}
	p.findFollowers()
	p.findStart()
	p.findSingle()
	return p
}

func (p *Pattern) add(it item, rest string) string {
	p.items = append(p.items, it)
	return rest
}

func (p *Pattern) fail(message string) string {
	p.err = errors.New(message)
	return p.add(item{kind: broken}, "")
}

func (p *Pattern) parseItem(source string) (rest string) {
	c, rest := source[0], source[1:]
	switch {
	case c == '(':
		return p.parseOpen(rest)
	case c == ')':
		return p.parseClose(rest)
	case c == '$' && rest == "":
		return p.add(item{kind: atEnd}, "")
	case c == '%':
		return p.parseEscape(rest)
	case c == '.':
		return p.parseRepeat(everything(), rest)
	case c == '[':
		s, after := parseBrackets(rest)
		if s == nil {
			return p.fail("malformed pattern (missing ']')")
		}
		return p.parseRepeat(s, after)
	}
	s := new(set)
	s[c] = true
	return p.parseRepeat(s, rest)
}

func (p *Pattern) parseOpen(rest string) string {
	if p.Captures == MaxCaptures {
		return p.fail("too many captures")
	}
	index := p.Captures
	p.Captures++
	if after, ok := strings.CutPrefix(rest, ")"); ok {
		return p.add(item{kind: position, capture: index}, after)
	}
	p.Unfinished |= 1 << index
	return p.add(item{kind: open, capture: index}, rest)
}

func (p *Pattern) parseClose(rest string) string {
	for index := p.Captures - 1; index >= 0; index-- {
		if p.Unfinished&(1<<index) != 0 {
			p.Unfinished &^= 1 << index
			return p.add(item{kind: closing, capture: index}, rest)
		}
	}
	return p.fail("invalid pattern capture")
}

func (p *Pattern) parseEscape(source string) string {
	if source == "" {
		return p.fail("malformed pattern (ends with '%')")
	}
	c, rest := source[0], source[1:]
	switch {
	case c == 'b':
		if len(rest) < 2 {
			return p.fail("unbalanced pattern")
		}
		return p.add(item{kind: balanced, left: rest[0], right: rest[1]}, rest[2:])
	case c == 'f':
		return p.parseFrontier(rest)
	case c-'0' <= 9:
		index := int(c) - '1'
		if index < 0 || index >= p.Captures || p.Unfinished&(1<<index) != 0 {
			return p.fail("invalid capture index")
		}
		return p.add(item{kind: repeated, capture: index}, rest)
	}
	s := new(set)
	s.addEscaped(c)
	return p.parseRepeat(s, rest)
}

func (p *Pattern) parseFrontier(source string) string {
	source, ok := strings.CutPrefix(source, "[")
	if !ok {
		return p.fail("missing '[' after '%f' in pattern")
	}
	s, rest := parseBrackets(source)
	if s == nil {
		return p.fail("malformed pattern (missing ']')")
	}
	return p.add(item{kind: frontier, set: s}, rest)
}

func (p *Pattern) parseRepeat(s *set, rest string) string {
	if rest != "" {
		switch rest[0] {
		case '?':
			return p.add(item{kind: optional, set: s}, rest[1:])
		case '*':
			return p.add(item{kind: greedy, set: s, stop: s.only(false)}, rest[1:])
		case '+':
			return p.add(item{kind: greedy, set: s, stop: s.only(false), least: 1}, rest[1:])
		case '-':
			return p.add(item{kind: lazy, set: s}, rest[1:])
		}
	}
	return p.add(item{kind: one, set: s}, rest)
}

func (it item) marksCapture() bool {
	return it.kind == open || it.kind == closing || it.kind == position
}

// findFollowers tells each item what must come after it, which spares most backtracking.
func (p *Pattern) findFollowers() {
	var follow *set
	last := true // only the end of the pattern or of the subject follows
	for i := len(p.items) - 1; i >= 0; i-- {
		it := &p.items[i]
		if it.marksCapture() || it.kind == atEnd {
			continue
		}
		it.follow = follow
		it.possessive = it.set != nil && (last || follow != nil && !it.set.overlaps(follow))
		follow, last = nil, false
		if it.kind == one || it.least == 1 {
			follow = it.set
		}
	}
	p.first = follow
}

// findStart prepares the search for the places where a match can start.
func (p *Pattern) findStart() {
	consuming := slices.DeleteFunc(slices.Clone(p.items), item.marksCapture)
	var prefix []byte
	for _, it := range consuming {
		if it.kind != one || it.set.only(true) < 0 {
			break
		}
		prefix = append(prefix, byte(it.set.only(true)))
	}
	p.prefix = string(prefix)
	if p.first == nil || consuming[0].kind != greedy {
		return
	}
	p.skipRun = !slices.ContainsFunc(consuming, func(it item) bool { return it.kind == repeated })
	if len(p.items) == 1 && !p.Anchored {
		p.run = p.first
	}
}
