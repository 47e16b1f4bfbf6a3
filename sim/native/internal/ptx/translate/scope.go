package translate

import (
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// A symbol is what a name stands for: a variable, a function or a label.
type symbol struct {
	variable *ptx.Variable
	function *function
	label    *ptx.Label
	// c is a register's or a label's name in C, or the address of a variable. Some get it at their first use.
	c string
}

type scope struct {
	outer    *scope
	symbols  map[string]*symbol
	families map[string]*ptx.Variable
}

func newScope(outer *scope) *scope {
	return &scope{outer, map[string]*symbol{}, map[string]*ptx.Variable{}}
}

func (s *scope) add(v *ptx.Variable, c string) {
	if v.Family > 0 {
		s.families[v.Name] = v
	} else {
		s.symbols[v.Name] = &symbol{variable: v, c: c}
	}
}

// find returns nil if the name is unknown.
func (s *scope) find(name string) *symbol {
	stem := strings.TrimRight(name, "0123456789")
	for ; s != nil; s = s.outer {
		if found := s.symbols[name]; found != nil {
			return found
		}
		number, err := strconv.Atoi(name[len(stem):])
		if family := s.families[stem]; family != nil && err == nil && number < family.Family {
			s.symbols[name] = &symbol{variable: family}
			return s.symbols[name]
		}
	}
	return nil
}

func (s *symbol) isRegister() bool {
	return s != nil && s.variable != nil && s.variable.Space == ptx.Register
}
