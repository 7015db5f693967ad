package pattern

import "slices"

// Single is a pattern of one class, like ".", "(%a)" or "()(.)". A second class
// with a star may follow the first, as in the pattern for a character of UTF-8.
type Single struct {
	Bytes    *[256]bool // of the first class
	Any      bool       // those are all bytes
	Results  int        // 2 if the position comes before the byte, and otherwise 1
	trailing *set
}

func (p *Pattern) findSingle() {
	items, single := p.items, Single{Bytes: (*[256]bool)(p.first), Any: p.first == everything(), Results: max(p.Captures, 1)}
	if i := slices.IndexFunc(items, func(it item) bool { return it.kind == greedy && it.least == 0 }); i > 0 && items[i-1].kind == one {
		items, single.trailing = slices.Concat(items[:i], items[i+1:]), items[i].set
	}
	for _, shape := range [...][]kind{{one}, {open, one, closing}, {position, open, one, closing}} {
		if !p.Anchored && slices.EqualFunc(items, shape, func(it item, k kind) bool { return it.kind == k }) {
			p.Single = &single
		}
	}
}

// IsOneByte reports whether each match in any subject is one byte. It is false for nil.
func (s *Single) IsOneByte() bool { return s != nil && s.trailing == nil }

// Suits reports whether each match in subject is one byte. It is false for nil.
func (s *Single) Suits(subject string) bool {
	if s == nil {
		return false
	}
	for i, trailing := 0, s.trailing; trailing != nil && i < len(subject); i++ {
		if trailing[subject[i]] {
			return false
		}
	}
	return true
}
