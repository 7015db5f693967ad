package library

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

// Codes and Chars hold each byte, boxed, as a number and as a string.
var Codes, Chars = func() (codes, chars [256]lua.LValue) {
	for code := range codes {
		codes[code], chars[code] = lua.LNumber(code), lua.LString([]byte{byte(code)})
	}
	return codes, chars
}()

// Characters is the iterator of gmatch for a pattern of one class.
type Characters struct {
	interp.Iterator
	*pattern.Single
	Subject string
	At      int // how many bytes it has passed
}

// SingleOf returns source, compiled, if it is a pattern of one class, or else nil.
func SingleOf(t *interp.Thread, source string) *pattern.Single {
	return hostOf(t).patterns.Get(source).Single
}

// NewCharacters is gmatch, for a pattern that suits the subject.
func NewCharacters(t *interp.Thread, subject string, single *pattern.Single) *lua.LFunction {
	c := &Characters{Single: single, Subject: subject}
	return c.Function(t, c)
}

// CharactersOf returns what is behind an iterator of that kind, or nil.
func CharactersOf(iterator lua.LValue) *Characters {
	function, _ := iterator.(*lua.LFunction)
	c, _ := interp.StepperOf(function).(*Characters)
	return c
}

// Advance passes the next byte that matches, if there is one.
func (c *Characters) Advance() bool {
	for c.At < len(c.Subject) {
		if c.At++; c.Bytes[c.Subject[c.At-1]] {
			return true
		}
	}
	return false
}

// Step implements interp.Stepper.
func (c *Characters) Step(t *interp.Thread, _, _ lua.LValue) (first, second lua.LValue) {
	switch {
	case !c.Advance():
		return nil, nil
	case c.Results == 2:
		return t.Int(c.At), Chars[c.Subject[c.At-1]]
	}
	return Chars[c.Subject[c.At-1]], nil
}
