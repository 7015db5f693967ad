package syntax

import (
	"strings"

	"github.com/tfengine/tfengine/script/lua51/number"
)

// The kinds of token that are not spelt one way. A keyword's or symbol's kind is its text.
const (
	nameToken   = "<name>"
	numberToken = "<number>"
	stringToken = "<string>"
	endToken    = "<eof>"
)

type token struct {
	kind  string
	text  string // as written
	value string // of a string
	line  int    // where it ends
}

type lexer struct {
	name, source string
	at, line     int
}

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}

func isDigit(c byte) bool   { return c-'0' <= 9 }
func isWord(c byte) bool    { return isDigit(c) || c == '_' || (c|0x20)-'a' < 26 }
func isNewline(c byte) bool { return c == '\n' || c == '\r' }

// peek returns the byte at an offset from the current one, or 0 past the end.
func (l *lexer) peek(offset int) byte {
	if l.at+offset < len(l.source) {
		return l.source[l.at+offset]
	}
	return 0
}

func (l *lexer) done() bool { return l.at >= len(l.source) }

func (l *lexer) fail(message, near string) {
	panic(&Error{Name: l.name, Line: l.line, Message: message, Near: near})
}

// newline consumes one of LF, CR, CRLF and LFCR.
func (l *lexer) newline() {
	if next := l.peek(1); isNewline(next) && next != l.peek(0) {
		l.at++
	}
	l.at++
	l.line++
}

func (l *lexer) skipBlanks() {
	for {
		switch c := l.peek(0); {
		case isNewline(c):
			l.newline()
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			l.at++
		case c == '-' && l.peek(1) == '-':
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) skipComment() {
	l.at += 2
	if level, ok := l.bracket('['); ok {
		l.longString(level, "comment")
		return
	}
	for !l.done() && !isNewline(l.peek(0)) {
		l.at++
	}
}

func (l *lexer) scan() token {
	l.skipBlanks()
	if l.done() {
		return token{kind: endToken, text: endToken, line: l.line}
	}
	start := l.at
	kind, value := l.scanKind()
	text := l.source[start:l.at]
	if kind == "" || kind == nameToken && isKeyword(text) {
		kind = text
	}
	return token{kind, text, value, l.line}
}

func (l *lexer) scanKind() (kind, value string) {
	switch c := l.peek(0); {
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		l.number()
		return numberToken, ""
	case isWord(c):
		l.skipWord()
		return nameToken, ""
	case c == '"' || c == '\'':
		return stringToken, l.quotedString()
	case c == '[':
		level, ok := l.bracket('[')
		if ok {
			return stringToken, l.longString(level, "string")
		}
		if level > 0 {
			l.fail("invalid long string delimiter", l.source[l.at:l.at+level+1])
		}
	}
	l.at += l.symbolLength()
	return "", ""
}

func (l *lexer) symbolLength() int {
	switch c := l.peek(0); {
	case c == '.' && l.peek(1) == '.' && l.peek(2) == '.':
		return 3
	case c == '.' && l.peek(1) == '.', l.peek(1) == '=' && strings.IndexByte("=<>~", c) >= 0:
		return 2
	}
	return 1
}

func (l *lexer) skipWord() {
	for isWord(l.peek(0)) {
		l.at++
	}
}

func (l *lexer) number() {
	start := l.at
	for isDigit(l.peek(0)) || l.peek(0) == '.' {
		l.at++
	}
	if l.peek(0)|0x20 == 'e' && (l.peek(1) == '+' || l.peek(1) == '-') {
		l.at += 2
	}
	l.skipWord()
	if _, ok := number.Parse(l.source[start:l.at]); !ok {
		l.fail("malformed number", l.source[start:l.at])
	}
}

// bracket counts the '=' after a c, and reports whether a second c follows them.
func (l *lexer) bracket(c byte) (level int, ok bool) {
	if l.peek(0) != c {
		return 0, false
	}
	for l.peek(level+1) == '=' {
		level++
	}
	return level, l.peek(level+1) == c
}

func (l *lexer) longString(level int, what string) string {
	l.at += level + 2
	if isNewline(l.peek(0)) {
		l.newline()
	}
	var text []byte
	for !l.done() {
		if closing, ok := l.bracket(']'); ok && closing == level {
			l.at += level + 2
			return string(text)
		}
		if c := l.peek(0); isNewline(c) {
			l.newline()
			text = append(text, '\n')
		} else {
			l.at++
			text = append(text, c)
		}
	}
	l.fail("unfinished long "+what, endToken)
	return ""
}

func (l *lexer) quotedString() string {
	quote := l.peek(0)
	var text []byte
	for l.at++; !l.done(); {
		c := l.peek(0)
		if isNewline(c) {
			l.fail("unfinished string", string(rune(quote))+string(text))
		}
		l.at++
		if c == quote {
			return string(text)
		}
		if c == '\\' {
			code := l.escape()
			if c = byte(code); code > 255 {
				l.fail("escape sequence too large", string(rune(quote))+string(text))
			}
		}
		text = append(text, c)
	}
	l.fail("unfinished string", endToken)
	return ""
}

// escape reads what follows a backslash.
func (l *lexer) escape() (code int) {
	c := l.peek(0)
	if isNewline(c) {
		l.newline()
		return '\n'
	}
	if !isDigit(c) {
		l.at++
		if i := strings.IndexByte("abfnrtv", c); i >= 0 {
			c = "\a\b\f\n\r\t\v"[i]
		}
		return int(c)
	}
	for end := l.at + 3; l.at < end && isDigit(l.peek(0)); l.at++ {
		code = code*10 + int(l.peek(0)-'0')
	}
	return code
}
