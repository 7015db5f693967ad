// Package measures scores every item of one list against every item of another.
//
// Each measure prepares the two lists once, so that a pair costs only a few word
// operations. A score depends on its two items alone, in either order.
package measures

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tfengine/tfengine/engine/records"
)

// Item is a text, or a list of tokens or numbers.
type Item struct {
	Text    string
	IsBytes bool // Text is compared byte by byte, not character by character
	IsList  bool
	Tokens  []string // a list's items, in the encoding of package records
}

// A Scorer compares one row with the last len(scores) columns.
type Scorer func(row int, scores []float64)

// Measure is a way to compare two items.
type Measure struct {
	Name       string
	IsDistance bool // the lower score is the better one
	// Width checks an item. Items can be compared only if their widths are equal.
	Width func(*Item) (int, error)
	Unit  string // what the width counts
	// Prepare takes items that Width has accepted.
	Prepare func(rows, columns []Item) Scorer
}

// All lists the measures.
var All = []Measure{
	{Name: "hamming", IsDistance: true, Width: length, Unit: "characters", Prepare: hamming},
	{Name: "levenshtein", IsDistance: true, Width: anyWidth, Prepare: levenshtein},
	{Name: "jaccard", Width: anyWidth, Prepare: jaccard},
	{Name: "cosine", Width: dimensions, Unit: "numbers", Prepare: cosine},
}

func anyWidth(*Item) (int, error) { return 0, nil }

func length(item *Item) (int, error) {
	switch {
	case item.IsList:
		return len(item.Tokens), nil
	case item.IsBytes:
		return len(item.Text), nil
	}
	return utf8.RuneCountInString(item.Text), nil
}

func dimensions(item *Item) (int, error) {
	vector, err := item.vector()
	return len(vector), err
}

// alphabet numbers the distinct symbols from 0.
type alphabet struct {
	bytes  [256]int32 // each one's number plus one
	others map[string]int32
	size   int32
}

func (a *alphabet) number(symbol string) int32 {
	if len(symbol) == 1 {
		if a.bytes[symbol[0]] == 0 {
			a.size++
			a.bytes[symbol[0]] = a.size
		}
		return a.bytes[symbol[0]] - 1
	}
	number, known := a.others[symbol]
	if !known {
		if a.others == nil {
			a.others = map[string]int32{}
		}
		number, a.others[symbol] = a.size, a.size
		a.size++
	}
	return number
}

func (a *alphabet) numbers(symbols []string) []int32 {
	numbers := make([]int32, len(symbols))
	for i, symbol := range symbols {
		numbers[i] = a.number(symbol)
	}
	return numbers
}

// spell returns each item as a sequence of symbols. An invalid byte is a character of its own.
func (a *alphabet) spell(items []Item) [][]int32 {
	spelt := make([][]int32, len(items))
	for i, item := range items {
		symbols := append(make([]int32, 0, len(item.Text)), a.numbers(item.Tokens)...)
		for text := item.Text; text != ""; {
			size := 1
			if !item.IsBytes {
				_, size = utf8.DecodeRuneInString(text)
			}
			symbols, text = append(symbols, a.number(text[:size])), text[size:]
		}
		spelt[i] = symbols
	}
	return spelt
}

// withoutMark returns the text without the byte order mark that a file may start with.
func (item *Item) withoutMark() string { return strings.TrimPrefix(item.Text, "\uFEFF") }

func (item *Item) words() []string {
	if item.IsList {
		return item.Tokens
	}
	return strings.Fields(item.withoutMark())
}

// vector reads numbers that are separated by semicolons, commas or blanks.
func (item *Item) vector() (vector []float64, err error) {
	fields, text := item.Tokens, strings.TrimSpace(item.withoutMark())
	if !item.IsList {
		fields = splitNumbers(text)
	}
	vector = make([]float64, len(fields))
	for i, field := range fields {
		if encoded := []byte(field); !item.IsList || records.KindOf(encoded) == records.String {
			vector[i], err = records.ParseNumber(encoded)
		} else if records.KindOf(encoded) == records.Number {
			vector[i] = records.NumberOf(encoded)
		} else {
			err = fmt.Errorf("%s is not a number", records.Describe(encoded))
		}
		if err == nil && vector[i]-vector[i] != 0 {
			err = fmt.Errorf("%v is not a finite number", vector[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return vector, nil
}

// splitNumbers uses one separator throughout, so that "1,5 2,5" is refused rather than read as four numbers.
func splitNumbers(text string) []string {
	for _, separator := range []string{";", ","} {
		if strings.Contains(text, separator) {
			return strings.Split(strings.ReplaceAll(text, "\n", separator), separator)
		}
	}
	return strings.Fields(text)
}
