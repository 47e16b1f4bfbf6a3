package irpatch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ThreadSanitizer's own calls for atomics do not say whether an exchange is weak, and leave out
// some updates. So its pass is told to keep the instructions, and they become these calls instead.

// atomicHook begins the names of the functions in runtime/atomic_hooks.cpp. They take and return every value as an i64.
const atomicHook = "@streamsimAtomic"

// hostOrders has the values of __ATOMIC_RELAXED and its kin.
var hostOrders = map[string]string{
	"unordered": "i32 0", "monotonic": "i32 0", "acquire": "i32 2", "release": "i32 3", "acq_rel": "i32 4", "seq_cst": "i32 5",
}

var hookedUpdates = []string{"xchg", "add", "sub", "and", "or", "xor", "nand"}

// HookAtomics returns a host module whose atomic instructions call the runtime.
func HookAtomics(module string) string {
	var out strings.Builder
	declarations := map[string]bool{}
	for line := range strings.Lines(module) {
		if a, ok := parseAtomic(line, out.Len()); ok && a.scope != "singlethread" && !strings.Contains(line, "addrspace(") {
			(&hostAtomic{atomic: a, out: &out, declarations: declarations}).hook(line)
			continue
		}
		if address, isLoad := callOfLibatomic(line); address != "" {
			a := atomic{location: debugTag.FindString(line)}
			(&hostAtomic{atomic: a, out: &out, declarations: declarations}).beforeWide(address, isLoad)
		}
		out.WriteString(line)
	}
	return out.String() + strings.Join(slices.Sorted(maps.Keys(declarations)), "")
}

type hostAtomic struct {
	atomic
	out          *strings.Builder
	declarations map[string]bool
	temporaries  int
}

func (a *hostAtomic) hook(line string) {
	if sizeOf(a.kind) > 8 {
		a.beforeWide(a.address, a.instruction == "load atomic")
		a.out.WriteString(line)
		return
	}
	order := hostOrders[a.order]
	switch a.instruction {
	case "fence":
		a.call("void", "Fence", order)
	case "load atomic":
		a.narrow(a.result, a.call("i64", a.sized("load"), a.address, order))
	case "store atomic":
		a.call("void", a.sized("store"), a.address, a.widen(a.value), order)
	case "atomicrmw":
		a.hookUpdate(line)
	case "cmpxchg":
		a.hookExchange()
	}
}

func (a *hostAtomic) hookUpdate(line string) {
	if slices.Contains(hookedUpdates, a.update) {
		a.narrow(a.result, a.call("i64", a.sized(a.update), a.address, a.widen(a.value), hostOrders[a.order]))
		return
	}
	a.call("void", a.sized("before_other"), a.address, hostOrders[a.order])
	a.out.WriteString(line)
}

func (a *hostAtomic) hookExchange() {
	weak := "i32 0"
	if a.weak {
		weak = "i32 1"
	}
	answer := a.call("{ i64, i64 }", a.sized("compare"), a.address, a.widen(a.expected), a.widen(a.value),
		hostOrders[a.order], hostOrders[a.failureOrder], weak)
	old := a.newName()
	a.narrow(old, a.compute("i64", "extractvalue %s, 0", answer))
	swapped := a.compute("i1", "trunc %s to i1", a.compute("i64", "extractvalue %s, 1", answer))
	pair := "{ " + a.kind + ", i1 }"
	half := a.compute(pair, "insertvalue %s undef, %s %s, 0", pair, a.kind, old)
	fmt.Fprintf(a.out, "  %s = insertvalue %s, %s, 1\n", a.result, half, swapped)
}

func (a *hostAtomic) beforeWide(address string, isLoad bool) {
	if isLoad {
		a.call("void", "BeforeWideLoad", address)
	} else {
		a.call("void", "BeforeWideChange", address)
	}
}

// libatomicCall matches the functions that clang calls for an atomic that is too wide for an instruction.
var libatomicCall = regexp.MustCompile(`^@__atomic_(load|store|exchange|compare_exchange|fetch_[a-z]+)(_16)?$`)

// callOfLibatomic returns "" for any other line.
func callOfLibatomic(line string) (address string, isLoad bool) {
	if !strings.Contains(line, "@__atomic_") {
		return "", false
	}
	c, _ := parseCall(line)
	m := libatomicCall.FindStringSubmatch(c.callee)
	switch {
	case m == nil:
		return "", false
	case m[2] == "": // The size comes first.
		return c.arguments[1], m[1] == "load"
	}
	return c.arguments[0], m[1] == "load"
}

func (a *hostAtomic) sized(operation string) string {
	return fmt.Sprint(8*sizeOf(a.kind), "_", operation)
}

func (a *hostAtomic) isPointer() bool { return a.kind == "ptr" || strings.HasSuffix(a.kind, "*") }

func (a *hostAtomic) newName() string {
	a.temporaries++
	return fmt.Sprint(a.temporary, ".", a.temporaries)
}

// compute writes an instruction, and returns its result as an operand.
func (a *hostAtomic) compute(kind, format string, args ...any) string {
	name := a.newName()
	fmt.Fprintf(a.out, "  %s = %s\n", name, fmt.Sprintf(format, args...))
	return kind + " " + name
}

// call declares its hook as variadic, so that a pointer of any type needs no cast.
func (a *hostAtomic) call(kind, hook string, arguments ...string) string {
	a.declarations[fmt.Sprintf("\ndeclare %s %s%s(...) nounwind\n", kind, atomicHook, hook)] = true
	call := fmt.Sprintf("call %s (...) %s%s(%s)%s", kind, atomicHook, hook, strings.Join(arguments, ", "), a.location)
	if kind != "void" {
		return a.compute(kind, "%s", call)
	}
	fmt.Fprintf(a.out, "  %s\n", call)
	return ""
}

func (a *hostAtomic) widen(value string) string {
	if a.isPointer() {
		return a.compute("i64", "ptrtoint %s to i64", value)
	}
	integer := fmt.Sprint("i", 8*sizeOf(a.kind))
	value = a.compute(integer, "bitcast %s to %s", value, integer)
	if integer == "i64" {
		return value
	}
	return a.compute("i64", "zext %s to i64", value)
}

// narrow undoes widen, and gives the value a name.
func (a *hostAtomic) narrow(name, wide string) {
	conversion, integer := "bitcast", fmt.Sprint("i", 8*sizeOf(a.kind))
	if a.isPointer() {
		conversion = "inttoptr"
	} else if integer != "i64" {
		wide = a.compute(integer, "trunc %s to %s", wide, integer)
	}
	fmt.Fprintf(a.out, "  %s = %s %s to %s\n", name, conversion, wide, a.kind)
}
