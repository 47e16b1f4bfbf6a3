package litmus

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	endOfLine tokenKind = iota
	word
	number
	symbol
)

type token struct {
	kind   tokenKind
	joined bool // no space comes before it
	text   string
	column int
}

// is reports whether t is this symbol, or this keyword in any letter case.
func (t token) is(text string) bool { return strings.EqualFold(t.text, text) }

// String describes t for an error message.
func (t token) String() string {
	r, size := utf8.DecodeRuneInString(t.text)
	switch {
	case t.kind == endOfLine:
		return "the end of the line"
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X, which is not UTF-8: save the file as UTF-8", t.text[0])
	case t.kind == symbol && r >= utf8.RuneSelf:
		return fmt.Sprintf("%s (%U, not an ASCII character)", quote(t.text), r)
	}
	return quote(t.text)
}

// lex appends the tokens of one line, and always last an endOfLine. It cannot
// fail: a stray character is a symbol that the parser never expects.
func lex(tokens []token, line string) []token {
	column, end := 1, 1
	for line != "" && line[0] != '#' {
		r, size := utf8.DecodeRuneInString(line)
		if isBlank(r) {
			line, column = line[size:], column+1
			continue
		}
		kind := symbol
		switch {
		case isWordRune(r):
			kind, size = scanWord(line)
		case strings.ContainsRune("=!<>", r) && strings.HasPrefix(line[1:], "="):
			size++
		}
		text := line[:size]
		width := utf8.RuneCountInString(text)
		if width != size {
			// macOS and some editors store an accent and its letter separately.
			text = norm.NFC.String(text)
		}
		tokens = append(tokens, token{kind, column == end, text, column})
		line, column = line[size:], column+width
		end = column
	}
	return append(tokens, token{column: end})
}

func scanWord(line string) (kind tokenKind, size int) {
	kind = number
	for i, r := range line {
		if !isWordRune(r) {
			return kind, i
		}
		if r < '0' || r > '9' {
			kind = word
		}
	}
	return kind, len(line)
}

// isBlank includes the non-breaking and invisible spaces of pasted text.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_.'$@", r)
	}
	return r != utf8.RuneError && unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number, unicode.So)
}
