package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/engine/records"
)

// Compiled on first use, because every process would pay for them at its start.
var (
	keyOption  = lazily(`^-k([1-9]\d{0,8})(?:\.([1-9]\d{0,8}))?([nr]*)(?:,([1-9]\d{0,8})(?:\.(\d{1,9}))?([nr]*))?$`)
	flagOption = lazily(`^-[nr]+$`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// A stretch is one -k option. Fields and bytes count from 1. A lastField of
// 0 is the end of the key, and a lastByte of 0 the end of the field.
type stretch struct {
	firstField, firstByte int
	lastField, lastByte   int
	flags                 string
	numeric, reversed     bool
}

// KeyFields picks parts of the text of a key, as the options of sort(1) do.
type KeyFields struct {
	stretches             []stretch
	separator             []byte
	text, field, selected []byte
}

// ParseKeyFields reads options such as "-k1,1 -k2,2nr". The separator is a tab by default.
func ParseKeyFields(options, separator string) (*KeyFields, error) {
	k := &KeyFields{separator: []byte(cmp.Or(separator, "\t"))}
	var flags string
	for _, option := range strings.Fields(strings.ReplaceAll(options, "-k ", "-k")) {
		if flagOption().MatchString(option) {
			flags += option[1:]
			continue
		}
		m := keyOption().FindStringSubmatch(option)
		if m == nil {
			return nil, fmt.Errorf(`%q is not a key option such as "-k1,1", "-k2.1,2.4" or "-k3,3nr"`, option)
		}
		number := func(group int) int {
			n, _ := strconv.Atoi(m[group]) // 0 if it was left out
			return n
		}
		k.stretches = append(k.stretches, stretch{
			firstField: number(1), firstByte: max(number(2), 1), lastField: number(4), lastByte: number(5), flags: m[3] + m[6],
		})
	}
	if k.stretches == nil {
		k.stretches = []stretch{{firstField: 1, firstByte: 1}}
	}
	for i := range k.stretches {
		s := &k.stretches[i]
		s.flags = cmp.Or(s.flags, flags)
		s.numeric, s.reversed = strings.Contains(s.flags, "n"), strings.Contains(s.flags, "r")
	}
	return k, nil
}

// bounds returns where field n of text starts and ends.
func (k *KeyFields) bounds(text []byte, n int) (start, end int) {
	for {
		i := bytes.Index(text[start:], k.separator)
		switch n--; {
		case i < 0 && n > 0:
			return len(text), len(text)
		case i < 0:
			return start, len(text)
		case n == 0:
			return start, start + i
		}
		start += i + len(k.separator)
	}
}

func (k *KeyFields) cut(text []byte, s stretch) []byte {
	start, end := k.bounds(text, s.firstField)
	lastStart := start
	if s.lastField == 0 {
		end = len(text)
	} else if s.lastField != s.firstField {
		lastStart, end = k.bounds(text, s.lastField)
	}
	if s.lastByte > 0 {
		end = min(lastStart+s.lastByte, len(text))
	}
	return text[min(start+s.firstByte-1, end):end]
}

// pick returns bytes that order and equate keys as the options say.
func (k *KeyFields) pick(key []byte) (_ []byte, err error) {
	if k.text, err = new(records.Text).Append(k.text[:0], key); err != nil {
		return nil, err
	}
	k.selected = k.selected[:0]
	for _, s := range k.stretches {
		field := k.cut(k.text, s)
		if s.numeric {
			k.field = records.AppendNumber(k.field[:0], leadingNumber(field))
			field = k.field
		}
		if s.reversed {
			k.selected = records.AppendDescending(k.selected, field)
		} else {
			k.selected = records.AppendField(k.selected, field)
		}
	}
	return k.selected, nil
}

// leadingNumber reads the number that text starts with; as in sort -n, none counts as 0.
func leadingNumber(text []byte) float64 {
	if f, err := records.ParseNumber(text); err == nil {
		return f
	}
	text = bytes.TrimSpace(text)
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	rest := bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(unsigned, "0123456789"), []byte(".")), "0123456789")
	f, _ := strconv.ParseFloat(string(text[:len(text)-len(rest)]), 64)
	return f
}

// Partitioner sends keys that agree in the picked parts to the same one of n partitions.
func (k *KeyFields) Partitioner(n int) records.Partitioner {
	return func(key []byte) (int, error) {
		picked, err := k.pick(key)
		return records.HashPartition(picked, n), err
	}
}

// Ranking returns a Sink that adds to dst keys that sort by the picked parts.
func (k *KeyFields) Ranking(dst records.Sink) records.Sink { return &ranking{fields: k, dst: dst} }

type ranking struct {
	fields *KeyFields
	dst    records.Sink
	key    []byte
}

func (r *ranking) Add(key, value []byte) error {
	key = records.Unranked(key)
	rank, err := r.fields.pick(key)
	if err != nil {
		return err
	}
	r.key = records.AppendRanked(r.key[:0], rank, key)
	return r.dst.Add(r.key, value)
}
