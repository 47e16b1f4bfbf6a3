package irpatch

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	atomicInstruction = regexp.MustCompile(`^  (?:(%(?:"[^"]*"|\S+)) = )?(load atomic|store atomic|atomicrmw|cmpxchg|fence) (weak )?(?:volatile )?(.*)`)
	atomicOrder       = regexp.MustCompile(` ?(?:syncscope\("(\w*)"\) )?(unordered|monotonic|acquire|release|acq_rel|seq_cst)(?: (\w+))?$`)
)

// An atomic is an atomic instruction or a fence, in LLVM's words.
type atomic struct {
	result, instruction, location string
	address, value, expected      string // each with its type, where the instruction has it
	kind                          string // the type of its values
	update                        string // such as add or xchg
	scope, order, failureOrder    string
	weak                          bool
	temporary                     string // a name that is free, and so are those that begin with it and a dot
}

// parseAtomic takes a number that no other line of the module has.
func parseAtomic(line string, unique int) (a atomic, ok bool) {
	m := atomicInstruction.FindStringSubmatch(line)
	if m == nil {
		return a, false
	}
	a = atomic{result: m[1], instruction: m[2], weak: m[3] != "", location: debugTag.FindString(line), temporary: fmt.Sprint("%atomic.", unique)}
	count := map[string]int{"fence": 1, "load atomic": 2, "store atomic": 2, "atomicrmw": 2, "cmpxchg": 3}[a.instruction]
	operands := split(m[4])[:count]
	last := &operands[count-1]
	if m = atomicOrder.FindStringSubmatch(*last); m == nil {
		return a, false
	}
	*last, a.scope, a.order, a.failureOrder = strings.TrimSuffix(*last, m[0]), m[1], m[2], m[3]
	a.takeOperands(operands)
	return a, true
}

func (a *atomic) takeOperands(operands []string) {
	switch a.instruction {
	case "load atomic":
		a.kind, a.address = operands[0], operands[1]
		return
	case "store atomic":
		a.value, a.address = operands[0], operands[1]
	case "atomicrmw":
		a.update, a.address, _ = strings.Cut(operands[0], " ")
		a.value = operands[1]
	case "cmpxchg":
		a.address, a.expected, a.value = operands[0], operands[1], operands[2]
	default:
		return
	}
	a.kind = typeOf(a.value)
}
