package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// A usage is what a function does with its registers. It goes by their spellings, so it may see uses that are not there.
type usage struct {
	mentions map[string]int
	polled   map[string]bool // the addresses of the volatile loads that a loop waits on
}

func (f *function) usage() *usage {
	if f.knownUsage != nil {
		return f.knownUsage
	}
	u := &usage{map[string]int{}, map[string]bool{}}
	var code []*ptx.Instruction
	var loops []loop
	labels := map[string]int{}
	visit(f.Body, func(s ptx.Statement) {
		switch s := s.(type) {
		case *ptx.Label:
			labels[s.Name] = len(code)
		case *ptx.Instruction:
			code = append(code, s)
			for _, name := range namesIn(s.Operands) {
				u.mentions[name]++
			}
			if s.Opcode != "bra" || len(s.Operands) == 0 {
				return
			}
			if start, isBack := labels[s.Operands[0].Name]; isBack {
				loops = append(loops, loop{first: start, end: len(code)})
			}
		}
	})
	for _, l := range loops {
		l.code, l.labels = code, labels
		for _, load := range l.polls() {
			u.polled[fmt.Sprint(load.Operands[1])] = true
		}
	}
	f.knownUsage = u
	return u
}

func visit(b *ptx.Block, f func(ptx.Statement)) {
	for _, s := range b.Statements {
		if inner, ok := s.(*ptx.Block); ok {
			visit(inner, f)
		} else {
			f(s)
		}
	}
}

func namesIn(operands []ptx.Operand) (names []string) {
	for _, o := range operands {
		names = append(append(names, o.Name), namesIn(o.Items)...)
	}
	return names
}

// isPolled is also true of the copy of a loop's first load, which the optimiser may put before it.
func (u *usage) isPolled(address ptx.Operand) bool { return u.polled[fmt.Sprint(address)] }

func (u *usage) isRead(result ptx.Operand) bool {
	return result.Name != "_" && u.mentions[result.Name] > 1
}
