// Package differential generates seeded random Lua for tests, and compares what
// it does here with what it does in the reference interpreter, lua5.1.
//
// Cases avoid what the manual leaves open: the order of pairs, the length of a
// table with holes, ties in a sort, addresses, and the sign of NaN or of a key 0.
package differential

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// Generator returns the source of the case with a given seed.
type Generator func(seed uint64) string

//go:embed driver.lua
var driver string

const batchSize = 200

// Compare runs cases from seed 0 on, or from LUA51_SEED. How many is usual, unless LUA51_CASES says
// otherwise. run must return the string that the Lua function body returns.
func Compare(t *testing.T, generate Generator, usual int, run func(body string) string) {
	t.Helper()
	count, err := strconv.Atoi(os.Getenv("LUA51_CASES"))
	if err != nil {
		count = usual
	}
	first, _ := strconv.Atoi(os.Getenv("LUA51_SEED"))
	for end := first + count; first < end && !t.Failed(); first += batchSize {
		cases := make([]string, min(batchSize, end-first))
		for i := range cases {
			cases[i] = generate(uint64(first + i))
		}
		body := batch(cases)
		got, want := strings.Split(run(body), "\n"), strings.Split(Reference(t, body), "\n")
		if len(got) != len(cases) || len(want) != len(cases) {
			t.Fatalf("%d cases gave %d lines here and %d in lua5.1: %.500s", len(cases), len(got), len(want), got[0])
		}
		for i, source := range cases {
			if got[i] != want[i] {
				t.Errorf("seed %d:\n%s\n   got %s\nlua5.1 %s", first+i, source, got[i], want[i])
			}
		}
	}
}

// Reference returns the string that a function body returns in lua5.1. It skips the test if that is missing.
func Reference(t *testing.T, body string) string {
	t.Helper()
	if _, err := exec.LookPath("lua5.1"); err != nil {
		t.Skip("lua5.1 is not installed")
	}
	command := exec.CommandContext(t.Context(), "lua5.1", "-")
	command.Stdin = strings.NewReader("io.write((function() " + body + "\nend)())")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1: %v: %.500s", err, output)
	}
	return string(output)
}

func batch(cases []string) string {
	var body strings.Builder
	body.WriteString("local run = (function()\n" + driver + "\nend)()\nreturn run {\n")
	for _, source := range cases {
		body.WriteString(quote(source) + ",\n")
	}
	return body.String() + "}"
}

// quote writes any bytes as a Lua string.
func quote(s string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03d`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 51))} }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// word picks one of the words in a list.
func (d dice) word(list string) string { return d.pick(strings.Fields(list)...) }

// several joins from least to most generated parts.
func (d dice) several(least, most int, separator string, part func() string) string {
	parts := make([]string, least+d.IntN(most-least+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

// expand replaces each $ and the letter after it, from left to right.
func expand(template string, part func(letter byte) string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(template, "$")
		if text.WriteString(before); !found {
			return text.String()
		}
		text.WriteString(part(after[0]))
		template = after[1:]
	}
}
