// Package streaming lets programs handle records as lines of text, in the way
// of Hadoop Streaming: the key ends at a separator, fields of the key can
// decide its partition and its order, and stderr carries counters.
package streaming

import (
	"bytes"
	"cmp"

	"github.com/tfengine/tfengine/engine/formats"
	"github.com/tfengine/tfengine/engine/records"
)

// Pairs is a records.Source of the strings before and after a separator in
// each line. A line without it is a key with a nil value.
type Pairs struct {
	*formats.Lines
	separator  []byte
	keyFields  int
	key, value []byte
}

// NewPairs splits at separator number keyFields; by default, at the first tab.
func NewPairs(lines *formats.Lines, separator string, keyFields int) *Pairs {
	return &Pairs{Lines: lines, separator: []byte(cmp.Or(separator, "\t")), keyFields: max(keyFields, 1)}
}

// Next implements records.Source.
func (p *Pairs) Next() (key, value []byte, ok bool) {
	line, ok := p.Lines.Next()
	if !ok {
		return nil, nil, false
	}
	rest := 0
	for range p.keyFields {
		i := bytes.Index(line[rest:], p.separator)
		if i < 0 {
			return records.EncodeString(&p.key, line), nil, true
		}
		rest += i + len(p.separator)
	}
	return records.EncodeString(&p.key, line[:rest-len(p.separator)]), records.EncodeString(&p.value, line[rest:]), true
}
