package litmus

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Parse reads a litmus file from r, and calls it name. It checks the syntax
// and not the names. A mistake in the text is reported as an [*Error].
func Parse(name string, r io.Reader) (*File, error) {
	f, err := parseText(name, r)
	if err == nil && len(f.Body) == 0 {
		f.blank = true
	}
	return f, err
}

func parseText(name string, r io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	lines, err := splitLines(name, data)
	if err != nil {
		return nil, err
	}
	p := parser{file: &File{Name: name, Comment: openingComment(lines), source: lines}, given: map[string]int{}}
	p.file.Body = p.statements()
	if p.peek().is("}") {
		p.fail(p.peek(), `expected a statement, found a "}" that closes no block`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.file, nil
}

func openingComment(lines []string) string {
	var comment []string
	for _, line := range lines {
		text, ok := strings.CutPrefix(line, "#")
		if !ok {
			break
		}
		comment = append(comment, strings.TrimPrefix(text, " "))
	}
	return strings.Join(comment, "\n")
}

// A parser keeps its first error and from then on sees only the end of the
// file, so that its callers need not check after each token.
type parser struct {
	file   *File
	line   int     // the current line, from 1
	tokens []token // of that line
	next   int     // the index of the next token
	depth  int
	given  map[string]int // the line of each header setting
	err    *Error
}

// nextLine moves to the next line that has a token, if there is one.
func (p *parser) nextLine() bool {
	for p.err == nil && p.line < len(p.file.source) {
		p.tokens, p.next = lex(p.tokens[:0], p.file.source[p.line]), 0
		p.line++
		if p.peek().kind != endOfLine {
			return true
		}
	}
	return false
}

func (p *parser) peek() token {
	if p.err != nil {
		return token{}
	}
	return p.tokens[p.next]
}

func (p *parser) take() token {
	t := p.peek()
	if t.kind != endOfLine {
		p.next++
	}
	return t
}

func (p *parser) fail(at token, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{p.file.Name, Pos{p.line, at.column}, fmt.Sprintf(format, args...)}
	}
}

func (p *parser) expected(what string) {
	p.fail(p.peek(), "expected %s, found %v", what, p.peek())
}

// accept takes the next token if it is this keyword or symbol.
func (p *parser) accept(text string) bool {
	if !p.peek().is(text) {
		return false
	}
	p.next++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(strconv.Quote(text))
	}
}

// endLine requires the end of the line, where the alternatives could also stand.
func (p *parser) endLine(alternatives ...string) {
	if p.peek().kind != endOfLine {
		p.expected(oneOf(slices.Concat(alternatives, []string{"the end of the line"})))
	}
}

// statements parses up to a line that starts with "}", or the end of the file.
func (p *parser) statements() Block {
	var block Block
	for p.nextLine() && !p.peek().is("}") {
		first := p.take()
		at, keyword := Pos{p.line, first.column}, strings.ToLower(first.text)
		if s := p.statement(keyword, at); s != nil {
			block = append(block, s)
		} else if !p.header(keyword, at) {
			p.fail(first, "expected a statement, found %v", first)
		} else if p.depth > 0 {
			p.fail(first, "expected a statement, found %v, which belongs outside every block", first)
		}
		p.endLine()
	}
	return block
}

// block parses from a "{" at the end of a line up to and including its "}".
func (p *parser) block() Block {
	brace, line := p.peek(), p.line
	p.expect("{")
	p.endLine()
	if p.depth++; p.depth > maxNesting {
		p.fail(brace, "blocks are nested more deeply than the limit of %d", maxNesting)
	}
	body := p.statements()
	p.depth--
	if !p.accept("}") {
		p.line = line
		p.fail(brace, `expected a "}" to close this block, found the end of the file`)
	}
	return body
}

// operand parses the name of "a buffer" or "a register", which must not look
// like arithmetic.
func (p *parser) operand(what string) string {
	if t := p.peek(); t.kind != word || t.is("on") || t.is(Default) {
		p.expected("the name of " + what)
	}
	return p.take().text
}

// name parses the name of anything else: what is "a stream", "an event" and so on.
func (p *parser) name(what string) string {
	first := p.peek()
	name := p.nameOrDefault(what)
	if name == Default {
		p.fail(first, "expected the name of %s, found %v", what, first)
	}
	return name
}

// nameOrDefault is name for places where the default stream may stand. Such a
// name is never in an expression, so it may be a number or have hyphens.
func (p *parser) nameOrDefault(what string) string {
	isPart := func(t token) bool { return t.kind == word || t.kind == number }
	first := p.take()
	name := first.text
	if isPart(first) && p.peek().joined && p.peek().is("-") {
		var whole strings.Builder
		for whole.WriteString(name); p.peek().joined && (isPart(p.peek()) || p.peek().is("-")); {
			whole.WriteString(p.take().text)
		}
		name = whole.String()
	}
	switch {
	case !isPart(first) || strings.EqualFold(name, "on"):
		p.fail(first, "expected the name of %s, found %v", what, first)
	case strings.EqualFold(name, Default):
		return Default
	}
	return name
}

func (p *parser) onStream() string {
	p.expect("on")
	return p.nameOrDefault("a stream")
}

// optionalStream parses the `on STREAM` that may end a line.
func (p *parser) optionalStream() string {
	if p.peek().is("on") {
		return p.onStream()
	}
	p.endLine(`"on"`)
	return ""
}

// integer parses a signed number that has to lie in [lo, hi].
func (p *parser) integer(what string, lo, hi int64) int64 {
	first, sign := p.peek(), ""
	if p.accept("-") {
		sign = "-"
	}
	if p.peek().kind != number {
		p.expected(what)
	}
	text := sign + p.take().text
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < lo || n > hi {
		p.fail(first, "expected %s from %d to the limit of %d, found %s", what, lo, hi, quote(text))
	}
	return n
}

func (p *parser) count(what string, lo, hi int64) int {
	return int(p.integer(what, lo, min(hi, math.MaxInt)))
}

func (p *parser) value() int64 { return p.integer("an integer", math.MinInt64, math.MaxInt64) }

func (p *parser) place() Place {
	place := Place{Name: p.operand("a buffer")}
	if !p.accept("[") {
		return place
	}
	place.Lo = p.count("an index", 0, maxBufferLen-1)
	place.Hi = place.Lo + 1
	if p.accept(":") {
		place.Hi = p.count("an end index", int64(place.Hi), maxBufferLen)
	}
	p.expect("]")
	return place
}

func (p *parser) expr() Expr {
	e := Expr{p.term(Plus)}
	for {
		op := slices.Index(operatorText, p.peek().text)
		if op < 0 {
			return e
		}
		p.take()
		e = append(e, p.term(Operator(op)))
	}
}

func (p *parser) term(op Operator) Term {
	switch t := p.peek(); {
	case t.kind == number || t.is("-"):
		return Term{Op: op, Value: p.value()}
	case t.kind != word || t.is("on"):
		p.expected("an integer, a place or a register")
	}
	return Term{Op: op, Place: p.place()}
}

func (p *parser) cond() Cond {
	c := Cond{Register: p.operand("a register"), Op: Comparison(p.peek().text)}
	if !slices.Contains(comparisons, c.Op) {
		p.expected("a comparison (" + oneOf(comparisons) + ")")
	}
	p.take()
	c.Value = p.value()
	return c
}
