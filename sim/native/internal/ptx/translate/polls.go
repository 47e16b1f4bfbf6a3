package translate

import (
	"slices"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// A loop is the part of a function's code from a label to a branch back to it.
type loop struct {
	code       []*ptx.Instruction
	labels     map[string]int
	first, end int
}

// polls returns the volatile loads that the loop repeats at one address, and whose values can end it.
func (l loop) polls() (loads []*ptx.Instruction) {
	body, changed := l.code[l.first:l.end], registers{}
	for _, in := range body {
		changed.add(resultsOf(in))
	}
	for _, in := range body {
		isVolatileLoad := in.Opcode == "ld" && slices.Contains(in.Modifiers, "volatile") && len(in.Operands) > 1
		if isVolatileLoad && !changed.hasAny(in.Operands[1:2]) && l.mayEndBy(in) {
			loads = append(loads, in)
		}
	}
	return loads
}

func (l loop) mayEndBy(load *ptx.Instruction) bool {
	derived := registers{}
	derived.add(resultsOf(load))
	for known := 0; known < len(derived); {
		known = len(derived)
		for i, in := range l.code[l.first:l.end] {
			isGuarded := in.Guard != nil && derived[in.Guard.Name]
			results := resultsOf(in)
			switch {
			case !isGuarded && !derived.hasAny(in.Operands[len(results):]):
			case l.leavesAt(l.first + i), isGuarded && l.leavesAt(l.first+i+1), passesOn(in):
				return true
			default:
				derived.add(results)
			}
		}
	}
	return false
}

// leavesAt reports whether an instruction decides if the loop goes on.
func (l loop) leavesAt(i int) bool {
	if i >= len(l.code) {
		return false
	}
	if in := l.code[i]; in.Opcode == "bra" && len(in.Operands) > 0 {
		target := l.labels[in.Operands[0].Name]
		return target <= l.first || target >= l.end
	}
	return slices.Contains([]string{"ret", "exit", "trap"}, l.code[i].Opcode)
}

// passesOn reports whether an instruction puts a value where the loop may come upon it again, and we would not.
func passesOn(in *ptx.Instruction) bool {
	isNear := func(modifier string) bool { return isPrivate(ptx.Space(modifier)) }
	return in.Opcode == "st" && slices.ContainsFunc(in.Modifiers, isNear)
}

func resultsOf(in *ptx.Instruction) []ptx.Operand {
	if len(in.Operands) == 0 || in.Operands[0].Kind == ptx.Address || in.Opcode == "bra" {
		return nil
	}
	return in.Operands[:1]
}

type registers map[string]bool

func (r registers) add(operands []ptx.Operand) {
	for _, name := range namesIn(operands) {
		if name != "" {
			r[name] = true
		}
	}
}

func (r registers) hasAny(operands []ptx.Operand) bool {
	return slices.ContainsFunc(namesIn(operands), func(name string) bool { return r[name] })
}

func isPrivate(space ptx.Space) bool {
	return space == ptx.Shared || space == ptx.Local || space == ptx.Param
}
