package ptx

import "slices"

func isSpace(t token) bool {
	return t.kind == directive && slices.Contains([]Space{Register, Global, Constant, Shared, Local, Param}, Space(t.text[1:]))
}

// declaration reads variables that share a space and a type.
func (p *parser) declaration() (list []*Variable) {
	head := p.variableHead()
	p.list(";", func() { list = append(list, p.variable(head)) })
	return list
}

// variableHead reads all that comes before a variable's name.
func (p *parser) variableHead() Variable {
	v := Variable{Position: p.here(), Length: 1}
	if !isSpace(p.next) {
		p.fail("want a state space, but found %v", p.next)
		return v
	}
	v.Space = Space(p.advance().text[1:])
	for p.next.kind == directive {
		p.attribute(&v)
	}
	if v.Type == "" {
		p.fail("want a type, but found %v", p.next)
	}
	if v.Align == 0 {
		v.Align = v.Size()
	}
	if v.Align&(v.Align-1) != 0 {
		p.fail("the alignment %d is no power of two", v.Align)
	}
	return v
}

func (p *parser) attribute(v *Variable) {
	switch kind := Type(p.next.text[1:]); {
	case kind.Size() > 0:
		v.Type = kind
		p.advance()
	case p.accept(".align"):
		v.Align = p.count()
	case v.Space != Register && p.accept(".v2"):
		v.Length = 2
	case v.Space != Register && p.accept(".v4"):
		v.Length = 4
	case p.accept(".attribute"):
		p.expect("(")
		p.expect(".managed")
		p.expect(")")
		v.Managed = true
	case p.accept(".ptr"): // What follows describes the memory that a parameter points to.
		if isSpace(p.next) {
			p.advance()
		}
		if p.accept(".align") {
			p.count()
		}
	default:
		p.fail("a variable that is %s is not simulated", p.next.text)
	}
}

func (p *parser) variable(v Variable) *Variable {
	v.Name = p.name()
	if p.accept("<") {
		v.Family = p.count()
		p.expect(">")
	}
	for p.accept("[") {
		length := 0
		if p.next.text != "]" {
			length = p.count()
		}
		if v.Length > 0 && length > maxLength/v.Length {
			p.fail("%s is too large", v.Name)
		}
		v.Length *= length
		p.expect("]")
	}
	if p.accept("=") {
		v.Initial = flatten(nil, p.operand())
		if v.Length == 0 {
			v.Length = len(v.Initial)
		}
		if len(v.Initial) > v.Length {
			p.fail("%s has more values than elements", v.Name)
		}
	}
	return &v
}

func flatten(elements []Operand, value Operand) []Operand {
	if value.Kind != Vector {
		return append(elements, value)
	}
	for _, item := range value.Items {
		elements = flatten(elements, item)
	}
	return elements
}
