package formats

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/tfengine/tfengine/engine/records"
)

// A Member is one value in a JSON object or array.
type Member struct {
	Name []byte // empty in an array
	JSON []byte
	// Escaped says that the value is a string with a backslash in it.
	Escaped bool
}

// Kind returns Opaque for an object or an array, and Nil for null or the zero Member.
func (m *Member) Kind() records.Kind {
	if len(m.JSON) == 0 {
		return records.Nil
	}
	switch m.JSON[0] {
	case '"':
		return records.String
	case '{', '[':
		return records.Opaque
	case 't', 'f':
		return records.Boolean
	case 'n':
		return records.Nil
	default:
		return records.Number
	}
}

// Text returns the content of a string.
func (m *Member) Text() []byte {
	if m.Escaped {
		return unescape(m.JSON)
	}
	return m.JSON[1 : len(m.JSON)-1]
}

func unescape(quoted []byte) []byte {
	text := gjson.Parse(unsafe.String(&quoted[0], len(quoted))).Str
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// Members lists in dst[:0] the members of the object or array that text is, or returns false if it is
// anything else. It checks and divides in one pass, which takes a third of the time of gjson's two.
func Members(dst []Member, text []byte) ([]Member, bool) {
	const deepest = 1000
	s := scanner{text: text, members: dst[:0], depth: deepest}
	ok := len(text) > 0 && (text[0] == '{' || text[0] == '[') && s.container(0, true) == len(text)
	return s.members, ok
}

// The methods of a scanner take where something starts and return where it ends. That is beyond the text if it is not JSON.
type scanner struct {
	text    []byte
	members []Member
	depth   int  // how much deeper values may nest
	escaped bool // the last string had a backslash
}

func (s *scanner) invalid() int { return len(s.text) + 1 }

func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *scanner) blanks(i int) int {
	for uint(i) < uint(len(s.text)) && s.text[i] <= ' ' && uint64(1<<' '|1<<'\t'|1<<'\r'|1<<'\n')>>s.text[i]&1 != 0 {
		i++
	}
	return i
}

func (s *scanner) container(i int, listed bool) int {
	closer := s.text[i] + '}' - '{'
	if i = s.blanks(i + 1); s.at(i) == closer {
		return i + 1
	}
	for {
		var name []byte
		if closer == '}' {
			end := s.quoted(i)
			colon := s.blanks(end)
			if s.at(colon) != ':' {
				return s.invalid()
			}
			if name = s.text[i+1 : end-1]; s.escaped && listed {
				name = unescape(s.text[i:end])
			}
			i = s.blanks(colon + 1)
		}
		end := s.value(i)
		if listed && end <= len(s.text) {
			s.members = append(s.members, Member{})
			m := &s.members[len(s.members)-1]
			m.Name, m.JSON, m.Escaped = name, s.text[i:end], s.escaped
		}
		if i = s.blanks(end); s.at(i) == closer {
			return i + 1
		} else if s.at(i) != ',' {
			return s.invalid()
		}
		i = s.blanks(i + 1)
	}
}

func (s *scanner) value(i int) (end int) {
	switch s.at(i) {
	case '"':
		return s.quoted(i)
	case '{', '[':
		if s.depth--; s.depth < 0 {
			return s.invalid()
		}
		end = s.container(i, false)
		s.depth++
	case 't':
		end = s.word(i, "true")
	case 'f':
		end = s.word(i, "false")
	case 'n':
		end = s.word(i, "null")
	default:
		end = s.number(i)
	}
	s.escaped = false
	return end
}

func (s *scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s.text) && string(s.text[i:end]) == word {
		return end
	}
	return s.invalid()
}

func (s *scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if s.at(i)|0x20 != 'e' {
		return i
	}
	if i++; s.at(i) == '+' || s.at(i) == '-' {
		i++
	}
	return s.digits(i)
}

func (s *scanner) digits(i int) int {
	if s.at(i)-'0' > 9 {
		return s.invalid()
	}
	for s.at(i)-'0' <= 9 {
		i++
	}
	return i
}

func (s *scanner) quoted(i int) int {
	if s.escaped = false; s.at(i) != '"' {
		return s.invalid()
	}
	text := s.text
	for i++; i < len(text); {
		if i+8 <= len(text) { // the lowest bit found is that of a quote, a backslash or a control character
			w := binary.LittleEndian.Uint64(text[i:])
			found := ((w ^ '"'*everyByte - everyByte) | (w ^ '\\'*everyByte - everyByte) | (w - ' '*everyByte)) &^ w & topBits
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch b := text[i]; {
		case b == '"':
			return i + 1
		case b == '\\':
			i, s.escaped = s.escape(i+1), true
		case b < ' ':
			return s.invalid()
		default:
			i++
		}
	}
	return s.invalid()
}

func (s *scanner) escape(i int) int {
	switch s.at(i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		if end := i + len("u0000"); end < len(s.text) && len(bytes.TrimLeft(s.text[i+1:end], "0123456789abcdefABCDEF")) == 0 {
			return end
		}
	}
	return s.invalid()
}
