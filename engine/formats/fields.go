package formats

// NextFields returns the blank-separated fields of the next line that has any,
// as in an edge list. A field that starts with # begins a comment, and so does
// a line that starts with %. The list is appended to dst[:0].
func (l *Lines) NextFields(dst [][]byte) ([][]byte, bool) {
	for {
		line, ok := l.Next()
		if !ok {
			return nil, false
		}
		if dst = Fields(dst, line); len(dst) > 0 {
			return dst, true
		}
	}
}

// Fields is NextFields for one line. A comment has none.
func Fields(dst [][]byte, line []byte) [][]byte {
	dst = dst[:0]
	for i := 0; i < len(line) && line[i] != '#'; i++ {
		start := i
		for i < len(line) && line[i] != ' ' && line[i] != '\t' {
			i++
		}
		if i > start {
			dst = append(dst, line[start:i])
		}
	}
	if len(dst) > 0 && dst[0][0] == '%' {
		return dst[:0]
	}
	return dst
}
