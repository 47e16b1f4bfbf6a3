package ptx

import (
	"fmt"
	"strings"
)

type tokenKind int

const (
	end tokenKind = iota
	word
	directive // a word that begins with a dot, as modifiers do too
	number
	quoted
	punctuation
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) String() string {
	if t.kind == end {
		return "the end"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// A scanner cuts PTX into tokens. A byte that it does not know is punctuation, which the parser refuses.
type scanner struct {
	rest string
	line int
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool {
	return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c == '$'
}

func (s *scanner) scan() token {
	s.skipSpace()
	if s.rest == "" {
		return token{end, "", s.line}
	}
	kind, length := punctuation, 1
	switch c := s.rest[0]; {
	case isDigit(c):
		kind, length = number, s.numberLength()
	case isWordPart(c), c == '%':
		kind, length = word, s.wordEnd(1)
	case c == '.':
		kind, length = directive, s.wordEnd(1)
		for strings.HasPrefix(s.rest[length:], "::") {
			length = s.wordEnd(length + 2)
		}
	case c == '"':
		kind, length = quoted, s.quotedLength()
	}
	line := s.line
	return token{kind, s.take(length), line}
}

func (s *scanner) take(length int) string {
	taken := s.rest[:length]
	s.rest = s.rest[length:]
	s.line += strings.Count(taken, "\n")
	return taken
}

func (s *scanner) takeThrough(closing string) {
	before, _, _ := strings.Cut(s.rest, closing)
	s.take(min(len(before)+len(closing), len(s.rest)))
}

func (s *scanner) skipSpace() {
	for s.rest != "" {
		switch {
		case s.rest[0] <= ' ':
			s.take(1)
		case strings.HasPrefix(s.rest, "//"):
			s.takeThrough("\n")
		case strings.HasPrefix(s.rest, "/*"):
			s.take(2)
			s.takeThrough("*/")
		default:
			return
		}
	}
}

func (s *scanner) wordEnd(from int) int {
	for from < len(s.rest) && isWordPart(s.rest[from]) {
		from++
	}
	return from
}

func (s *scanner) numberLength() int {
	length := s.wordEnd(1)
	if strings.HasPrefix(s.rest[length:], ".") {
		length = s.wordEnd(length + 1)
	}
	hasExponent := strings.Trim(s.rest[:length-1], "0123456789.") == "" && s.rest[length-1]|' ' == 'e'
	if hasExponent && length < len(s.rest) {
		length = s.wordEnd(length + 1) // The exponent has a sign.
	}
	return length
}

func (s *scanner) quotedLength() int {
	for i := 1; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s.rest)
}
