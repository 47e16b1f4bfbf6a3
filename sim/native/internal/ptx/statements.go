package ptx

func (p *parser) block() *Block {
	b := &Block{Position: p.here()}
	p.expect("{")
	p.nested(func() {
		for p.until("}") {
			b.Statements = p.statement(b.Statements)
		}
	})
	return b
}

// statement appends what it reads to list.
func (p *parser) statement(list []Statement) []Statement {
	switch {
	case p.accept(";"):
	case p.accept(".pragma"):
		p.skipThrough(";")
	case p.accept(".loc"):
		p.location()
	case p.next.text == "{":
		return append(list, p.block())
	case isSpace(p.next):
		for _, v := range p.declaration() {
			list = append(list, v)
		}
	case p.next.kind == directive:
		p.fail("the directive %s is not simulated", p.next.text)
	default:
		return append(list, p.instructionOrLabel())
	}
	return list
}

// location reads a file, a line and a column. What may follow says where the code was inlined.
func (p *parser) location() {
	file, line := p.count(), p.count()
	if line != 0 { // The optimiser has merged several lines otherwise, and the one before is the best guess.
		p.source = Position{File: file, SourceLine: line}
	}
	p.count()
	for p.accept(",") {
		p.name()
		p.operand()
		for p.next.kind == number {
			p.advance()
		}
	}
}

func (p *parser) instructionOrLabel() Statement {
	in := &Instruction{Position: p.here()}
	if p.accept("@") {
		in.Guard = &Operand{Negated: p.accept("!"), Name: p.name()}
	}
	in.Opcode = p.name()
	if in.Guard == nil && p.accept(":") {
		return p.label(&Label{Position: in.Position, Name: in.Opcode})
	}
	for p.next.kind == directive {
		in.Modifiers = append(in.Modifiers, p.advance().text[1:])
	}
	in.Operands = p.operands(";")
	return in
}

func (p *parser) label(l *Label) *Label {
	switch {
	case p.accept(".branchtargets"):
		l.Targets = p.operands(";")
	case p.accept(".callprototype"), p.accept(".calltargets"): // The call itself says all that we need.
		p.skipThrough(";")
	}
	return l
}
