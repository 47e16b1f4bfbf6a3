package ptx

import (
	"math"
	"strconv"
	"strings"
)

func (p *parser) operands(closing string) (list []Operand) {
	p.nested(func() {
		p.list(closing, func() { list = append(list, p.operand()) })
	})
	return list
}

func (p *parser) operand() Operand {
	first := p.singleOperand()
	if p.accept("|") {
		return Operand{Kind: Pair, Items: []Operand{first, p.singleOperand()}}
	}
	return first
}

func (p *parser) singleOperand() Operand {
	switch {
	case p.accept("["):
		return Operand{Kind: Address, Items: p.operands("]")}
	case p.accept("{"):
		return Operand{Kind: Vector, Items: p.operands("}")}
	case p.accept("("):
		return Operand{Kind: List, Items: p.operands(")")}
	case p.accept("!"):
		return Operand{Name: p.name(), Negated: true}
	case p.next.kind != word:
		return p.withOffset(p.constant())
	}
	o := Operand{Name: p.name()}
	for p.next.kind == directive { // as in %tid.x
		o.Name += p.advance().text
	}
	if p.accept("(") {
		o.Kind, o.Items = Applied, p.operands(")")
	}
	return p.withOffset(o)
}

func (p *parser) withOffset(o Operand) Operand {
	for p.accept("+") || p.next.text == "-" {
		offset := p.constant()
		if offset.Kind != Integer || o.Kind == Float32 || o.Kind == Float64 {
			p.fail("only integers can be added in an operand")
		}
		o.Bits += offset.Bits
	}
	return o
}

func (p *parser) constant() Operand {
	negative := p.accept("-")
	o, ok := parseNumber(p.next.text)
	if !ok || p.next.kind != number {
		p.fail("want an operand, but found %v", p.next)
	}
	p.advance()
	switch {
	case !negative:
	case o.Kind == Integer:
		o.Bits = -o.Bits
	case o.Kind == Float32:
		o.Bits ^= 1 << 31
	default:
		o.Bits ^= 1 << 63
	}
	return o
}

func parseNumber(text string) (Operand, bool) {
	text = strings.ToLower(text)
	if digits, ok := strings.CutPrefix(text, "0f"); ok {
		bits, err := strconv.ParseUint(digits, 16, 32)
		return Operand{Kind: Float32, Bits: bits}, err == nil && len(digits) == 8
	}
	if digits, ok := strings.CutPrefix(text, "0d"); ok {
		bits, err := strconv.ParseUint(digits, 16, 64)
		return Operand{Kind: Float64, Bits: bits}, err == nil && len(digits) == 16
	}
	if !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e") {
		value, err := strconv.ParseFloat(text, 64)
		return Operand{Kind: Float64, Bits: math.Float64bits(value)}, err == nil
	}
	bits, err := strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	return Operand{Kind: Integer, Bits: bits}, err == nil
}
