package ptx

import (
	"fmt"
	"strconv"
)

// A parser looks one token ahead. After its first error it sees only the end, so every loop stops.
type parser struct {
	scanner
	next   token
	source Position // from the latest .loc
	depth  int
	err    *Error
}

// These keep a hostile text from using up the stack or the memory.
const (
	maxDepth  = 200
	maxLength = 1 << 36
)

func (p *parser) here() Position { return Position{p.next.line, p.source.File, p.source.SourceLine} }

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &Error{p.here(), fmt.Sprintf(format, args...)}
	}
	p.next, p.rest = token{kind: end}, ""
}

func (p *parser) advance() token {
	current := p.next
	p.next = p.scan()
	return current
}

// accept takes the next token if it has the text.
func (p *parser) accept(text string) bool {
	if p.next.text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("want %q, but found %v", text, p.next)
	}
}

// until reports whether there is more before a closing token, and otherwise takes that.
func (p *parser) until(closing string) bool {
	if p.next.kind != end && p.next.text != closing {
		return true
	}
	p.expect(closing)
	return false
}

func (p *parser) skipThrough(closing string) {
	for p.until(closing) {
		p.advance()
	}
}

// list reads items with commas between them, up to a closing token.
func (p *parser) list(closing string, item func()) {
	for first := true; p.until(closing); first = false {
		if !first {
			p.expect(",")
		}
		item()
	}
}

func (p *parser) nested(read func()) {
	p.depth++
	if p.depth > maxDepth {
		p.fail("brackets are nested more than %d deep", maxDepth)
	} else {
		read()
	}
	p.depth--
}

func (p *parser) name() string {
	if p.next.kind != word {
		p.fail("want a name, but found %v", p.next)
	}
	return p.advance().text
}

func (p *parser) count() int {
	n, err := strconv.ParseUint(p.next.text, 0, 64)
	if err != nil || n > maxLength {
		p.fail("want a count, but found %v", p.next)
		return 0
	}
	p.advance()
	return int(n)
}
