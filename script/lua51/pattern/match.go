package pattern

import "strings"

// Span is a capture: the bytes from Start up to End. For a position capture,
// End is Position and Start is the offset.
type Span struct{ Start, End int }

// Position is the End of a position capture.
const Position = -1

// Captures receives the captures of a match. Callers reuse one to save clearing it.
type Captures [MaxCaptures]Span

// What match returns instead of an offset.
const (
	noMatch   = -1
	malformed = -2
)

// Find returns the first match that starts at or after the offset from, which
// must be within s. If there is none, start is negative.
func (p *Pattern) Find(s string, from int, captures *Captures) (start, end int, err error) {
	if p.run != nil {
		if start = p.run.seek(s, from); start == len(s) {
			return noMatch, noMatch, nil
		}
		return start, p.run.span(s, start+1), nil
	}
	for start = from; start <= len(s); start++ {
		if !p.Anchored {
			if start = p.candidate(s, start); start < 0 {
				break
			}
		}
		if end = match(p.items, s, start, captures); end >= 0 {
			return start, end, nil
		}
		if end == malformed {
			return noMatch, noMatch, p.err
		}
		if p.Anchored {
			break
		}
		if p.skipRun {
			start = p.first.span(s, start)
		}
	}
	return noMatch, noMatch, nil
}

// candidate returns the first offset from at on where a match could start, or -1.
func (p *Pattern) candidate(s string, at int) int {
	switch {
	case p.prefix != "":
		if i := strings.Index(s[at:], p.prefix); i >= 0 {
			return at + i
		}
		return noMatch
	case p.first != nil:
		if at = p.first.seek(s, at); at == len(s) {
			return noMatch
		}
	}
	return at
}

// span returns the offset of the first byte from at on that is outside the set.
func (s *set) span(text string, at int) int {
	for uint(at) < uint(len(text)) && s[text[at]] {
		at++
	}
	return at
}

// seek returns the offset of the first byte from at on that is in the set.
func (s *set) seek(text string, at int) int {
	for uint(at) < uint(len(text)) && !s[text[at]] {
		at++
	}
	return at
}

func (s *set) holds(text string, at int) bool { return uint(at) < uint(len(text)) && s[text[at]] }

// match matches items at an offset and returns where the match ends.
func match(items []item, s string, at int, captures *Captures) int {
	for i := range items {
		switch it := &items[i]; it.kind {
		case one:
			if !it.set.holds(s, at) {
				return noMatch
			}
			at++
		case open:
			captures[it.capture].Start = at
		case closing:
			captures[it.capture].End = at
		case greedy, optional:
			least := at + it.least
			if at = it.longest(s, at); at < least {
				return noMatch
			}
			if !it.possessive && at > least {
				return it.giveBack(items[i+1:], s, at, least, captures)
			}
		case lazy:
			return it.takeMore(items[i+1:], s, at, captures)
		default:
			if at = it.matchRare(s, at, captures); at < 0 {
				return at
			}
		}
	}
	return at
}

func (it *item) longest(s string, at int) int {
	switch {
	case it.kind == optional:
		if it.set.holds(s, at) {
			at++
		}
		return at
	case it.stop >= 0:
		if i := strings.IndexByte(s[at:], byte(it.stop)); i >= 0 {
			return at + i
		}
		return len(s)
	}
	return it.set.span(s, at)
}

func (it *item) giveBack(rest []item, s string, at, least int, captures *Captures) int {
	for ; at >= least; at-- {
		if it.follow == nil || it.follow.holds(s, at) {
			if end := match(rest, s, at, captures); end != noMatch {
				return end
			}
		}
	}
	return noMatch
}

func (it *item) takeMore(rest []item, s string, at int, captures *Captures) int {
	for ; ; at++ {
		if it.follow == nil || it.follow.holds(s, at) {
			if end := match(rest, s, at, captures); end != noMatch {
				return end
			}
		}
		if !it.set.holds(s, at) {
			return noMatch
		}
	}
}

func (it *item) matchRare(s string, at int, captures *Captures) int {
	switch it.kind {
	case position:
		captures[it.capture] = Span{at, Position}
		return at
	case balanced:
		return it.matchBalanced(s, at)
	case frontier:
		if !it.set[byteAt(s, at-1)] && it.set[byteAt(s, at)] {
			return at
		}
	case repeated:
		if c := captures[it.capture]; c.End != Position && strings.HasPrefix(s[at:], s[c.Start:c.End]) {
			return at + c.End - c.Start
		}
	case atEnd:
		if at == len(s) {
			return at
		}
	default:
		return malformed
	}
	return noMatch
}

// byteAt sees a zero byte on each side of s.
func byteAt(s string, at int) byte {
	if at < 0 || at >= len(s) {
		return 0
	}
	return s[at]
}

func (it *item) matchBalanced(s string, at int) int {
	if at == len(s) || s[at] != it.left {
		return noMatch
	}
	depth := 1
	for at++; at < len(s); at++ {
		switch s[at] {
		case it.right:
			if depth--; depth == 0 {
				return at + 1
			}
		case it.left:
			depth++
		}
	}
	return noMatch
}
