package ptx

import (
	"path"
	"strconv"
)

// Parse reads a module. Its error is an [*Error].
func Parse(text string) (*Module, error) {
	p := &parser{scanner: scanner{text, 1}}
	p.advance()
	m := &Module{Files: map[int]string{}}
	for p.next.kind != end {
		p.moduleItem(m)
	}
	if p.err != nil {
		return nil, p.err
	}
	return m, nil
}

var linkages = map[string]Linkage{".visible": Visible, ".weak": Weak, ".common": Weak, ".extern": Extern}

func (p *parser) moduleItem(m *Module) {
	linkage, hasLinkage := linkages[p.next.text]
	if hasLinkage {
		p.advance()
	}
	switch {
	case p.accept(".version"):
		p.advance()
	case p.accept(".target"):
		for p.name(); p.accept(","); {
			p.name()
		}
	case p.accept(".address_size"):
		p.expect("64")
	case p.accept(".file"):
		p.file(m)
	case p.accept(".section"):
		p.skipThrough("}")
	case p.accept(".pragma"):
		p.skipThrough(";")
	case p.next.text == ".entry", p.next.text == ".func":
		m.Functions = append(m.Functions, p.function(linkage))
	case isSpace(p.next):
		for _, v := range p.declaration() {
			v.Linkage = linkage
			m.Variables = append(m.Variables, v)
		}
	case p.next.kind == directive:
		p.fail("the directive %s is not simulated", p.next.text)
	default:
		p.fail("want a directive, but found %v", p.next)
	}
}

// file reads a number and a path, which may come in two parts and be followed by the file's time and size.
func (p *parser) file(m *Module) {
	index, name := p.count(), ""
	for p.next.kind == quoted {
		part, err := strconv.Unquote(p.next.text)
		if err != nil {
			p.fail("want a path, but found %v", p.next)
		}
		p.advance()
		if path.IsAbs(part) {
			name = ""
		}
		name = path.Join(name, part)
	}
	for p.accept(",") {
		p.advance()
	}
	m.Files[index] = name
}

func (p *parser) function(linkage Linkage) *Function {
	p.source = Position{}
	f := &Function{Position: p.here(), Linkage: linkage}
	f.IsKernel = p.advance().text == ".entry"
	if !f.IsKernel {
		f.Results = p.parameters()
	}
	f.Name = p.name()
	f.Params = p.parameters()
	p.tuning(f)
	if !p.accept(";") {
		f.Body = p.block()
	}
	return f
}

func (p *parser) parameters() (list []*Variable) {
	if p.accept("(") {
		p.list(")", func() { list = append(list, p.variable(p.variableHead())) })
	}
	return list
}

// tuning reads a kernel's bound, and passes over the directives that only guide a GPU's assembler.
func (p *parser) tuning(f *Function) {
	for p.next.kind == directive {
		switch p.next.text {
		case ".maxntid", ".reqntid":
			p.advance()
			for f.MaxThreads = p.count(); p.accept(","); {
				f.MaxThreads *= p.count()
			}
		case ".minnctapersm", ".maxnctapersm", ".maxnreg", ".noreturn":
			for p.advance(); p.next.kind == number || p.next.text == ","; {
				p.advance()
			}
		case ".pragma":
			p.skipThrough(";")
		default:
			p.fail("the directive %s is not simulated", p.next.text)
		}
	}
}
