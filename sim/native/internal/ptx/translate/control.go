package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

var controlRules = rules{
	"bra": func(in *instruction) {
		in.take("uni")
		in.do("goto %s;", in.label(in.operand(0)).c)
	},
	"brx": (*instruction).branchByIndex,
	"ret": func(in *instruction) {
		in.take("uni")
		in.do("return;")
	},
	"exit": func(in *instruction) {
		if in.IsKernel {
			in.do("return;")
			return
		}
		in.traits |= mayWait // Only a thread with a stack of its own can be left there.
		in.do("streamsimExitThread(self);")
	},
	"call":      (*instruction).call,
	"trap":      func(in *instruction) { in.do(`streamsimKernelFail("it called __trap");`) },
	"brkpt":     func(in *instruction) { in.do(`streamsimKernelFail("it called __brkpt");`) },
	"nanosleep": func(in *instruction) { in.get(0, in.takeType([]string{"u32"})) },
}

func (in *instruction) label(o ptx.Operand) *symbol {
	s := in.scope.find(o.Name)
	if s == nil || s.label == nil {
		in.failf("goes to %q, which is no label", o.Name)
		return &symbol{label: &ptx.Label{}}
	}
	return s
}

func (in *instruction) branchByIndex() {
	in.need("idx")
	in.take("uni")
	in.do("switch (%s) {", in.get(0, "u32"))
	for i, target := range in.label(in.operand(1)).label.Targets {
		in.do("case %d: goto %s;", i, in.label(target).c)
	}
	in.do(`default: streamsimKernelFail("it branched past the end of a list of targets"); }`)
}

// call reads "(results), callee, (arguments), prototype", of which only the callee must be there.
func (in *instruction) call() {
	in.take("uni")
	var passed []ptx.Operand
	next := 0
	takeList := func() {
		if next < len(in.Operands) && in.Operands[next].Kind == ptx.List {
			passed = append(passed, in.operand(next).Items...)
			next++
		}
	}
	takeList()
	target := in.operand(next)
	next++
	takeList()

	addresses := in.parameterAddresses(passed)
	arguments := strings.Join(append([]string{"self"}, addresses...), ", ")
	s := in.scope.find(target.Name)
	if s == nil || s.function == nil {
		in.label(in.operand(next))
		in.traits |= anyTrait
		in.do("((void (*)(Thread *%s))%s)(%s);", strings.Repeat(", char *", len(passed)), in.read(target, "u64"), arguments)
		return
	}
	callee := s.function
	if len(passed) != len(callee.Results)+len(callee.Params) {
		in.failf("does not pass what %s takes", callee.Name)
	}
	if callee.Body == nil && in.callLibrary(callee, addresses) {
		return
	}
	if callee.Body == nil {
		in.traits |= anyTrait
	}
	if !slices.Contains(in.callees, callee) {
		in.callees = append(in.callees, callee)
	}
	in.do("%s(%s);", callee.reference(in.Position), arguments)
}

func (in *instruction) parameterAddresses(passed []ptx.Operand) (addresses []string) {
	for _, o := range passed {
		s := in.scope.find(o.Name)
		if s == nil || s.variable == nil || s.variable.Space != ptx.Param {
			in.failf("passes %q, which is not in the parameter space", o.Name)
			continue
		}
		addresses = append(addresses, fmt.Sprintf("(char *)%s", s.c))
	}
	return addresses
}
