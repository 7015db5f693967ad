package pattern

import "sync"

// set tells which bytes one position of a pattern accepts.
type set [256]bool

func (s *set) addRange(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c] = true
	}
}

func (s *set) invert() {
	for c := range s {
		s[c] = !s[c]
	}
}

func (s *set) overlaps(other *set) bool {
	for c := range s {
		if s[c] && other[c] {
			return true
		}
	}
	return false
}

// only returns the single byte whose membership equals member, or -1.
func (s *set) only(member bool) int {
	found := -1
	for c := range s {
		if s[c] == member {
			if found >= 0 {
				return -1
			}
			found = c
		}
	}
	return found
}

// classRanges gives each class of the C locale as pairs of first and last byte.
var classRanges = [128]string{
	'a': "azAZ", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~",
	's': "\t\r  ", 'u': "AZ", 'w': "azAZ09", 'x': "afAF09", 'z': "\x00\x00",
}

// addEscaped adds what "%c" stands for: a class, its complement, or c itself.
func (s *set) addEscaped(c byte) {
	lower := c | 0x20
	if lower < 'a' || lower > 'z' || classRanges[lower] == "" {
		s[c] = true
		return
	}
	var class set
	for ranges := classRanges[lower]; ranges != ""; ranges = ranges[2:] {
		class.addRange(ranges[0], ranges[1])
	}
	for b := range class {
		s[b] = s[b] || class[b] == (c == lower)
	}
}

// everything is the set of ".".
var everything = sync.OnceValue(func() *set {
	s := new(set)
	s.invert()
	return s
})

// parseBrackets reads a set whose '[' has been consumed. It returns nil if the ']' is missing.
func parseBrackets(source string) (s *set, rest string) {
	negated := source != "" && source[0] == '^'
	if negated {
		source = source[1:]
	}
	end := closingBracket(source)
	if end < 0 {
		return nil, ""
	}
	s = new(set)
	for i := 0; i < end; i++ {
		switch {
		case source[i] == '%':
			i++
			s.addEscaped(source[i])
		case i+2 < end && source[i+1] == '-':
			s.addRange(source[i], source[i+2])
			i += 2
		default:
			s[source[i]] = true
		}
	}
	if negated {
		s.invert()
	}
	return s, source[end+1:]
}

func closingBracket(source string) int {
	for i := 0; i < len(source); i++ {
		if source[i] == '%' {
			i++
		} else if source[i] == ']' && i > 0 {
			return i
		}
	}
	return -1
}
