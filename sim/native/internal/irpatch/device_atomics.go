package irpatch

import (
	"cmp"
	"fmt"
	"strings"
)

// Older versions of LLVM make no PTX of an atomic load, store or fence, and drop the order and the scope of an update.

var (
	ptxOrders = map[string]string{
		"unordered": "relaxed", "monotonic": "relaxed", "acquire": "acquire", "release": "release", "acq_rel": "acq_rel", "seq_cst": "acq_rel",
	}
	ptxScopes  = map[string]string{"": "sys", "device": "gpu", "cluster": "gpu", "block": "cta", "singlethread": "cta"}
	ptxUpdates = map[string]string{
		"xchg": "exch.b", "add": "add.u", "sub": "add.u", "and": "and.b", "or": "or.b", "xor": "xor.b",
		"max": "max.s", "min": "min.s", "umax": "max.u", "umin": "min.u", "fadd": "add.f",
	}
)

// A register is how inline PTX takes a value.
type register struct{ bits, constraint string }

var registers = map[string]register{
	"i8": {"8", "h"}, "i16": {"16", "h"}, "i32": {"32", "r"}, "i64": {"64", "l"}, "ptr": {"64", "l"}, "float": {"32", "f"}, "double": {"64", "d"},
}

// SpellOutAtomics returns a device module whose atomic instructions are inline PTX, as far as PTX has them.
func SpellOutAtomics(module string) string {
	var out strings.Builder
	for line := range strings.Lines(module) {
		if a, ok := parseAtomic(line, out.Len()); ok {
			line = cmp.Or(deviceAtomic(a).spell(), line)
		}
		out.WriteString(line)
	}
	return out.String()
}

type deviceAtomic atomic

// spell returns "" for an instruction that must stay as it is.
func (a deviceAtomic) spell() string {
	a.order, a.scope = ptxOrders[a.order], ptxScopes[a.scope]
	switch a.instruction {
	case "fence":
		return a.call("", "void", fmt.Sprintf("fence.%s.%s;", a.order, a.scope), "")
	case "load atomic":
		a.order = strings.Replace(a.order, "acq_rel", "acquire", 1)
		return a.access(a.result, "ld.%s.%s.b%s $0, [$1];")
	case "store atomic":
		a.order = strings.Replace(a.order, "acq_rel", "release", 1)
		return a.access("", "st.%s.%s.b%s [$0], $1;", a.value)
	case "atomicrmw":
		return a.spellUpdate()
	}
	return a.spellExchange()
}

func (a deviceAtomic) spellUpdate() string {
	value, before := a.value, ""
	if a.update == "sub" {
		before = fmt.Sprintf("  %s = mul %s, -1\n", a.temporary, value)
		value = a.kind + " " + a.temporary
	}
	call := a.access(a.result, "atom.%s.%s."+ptxUpdates[a.update]+"%s $0, [$1], $2;", value)
	if call == "" || ptxUpdates[a.update] == "" || a.kind == "i8" {
		return ""
	}
	return before + call
}

func (a deviceAtomic) spellExchange() string {
	call := a.access(a.temporary, "atom.%s.%s.cas.b%s $0, [$1], $2, $3;", a.expected, a.value)
	if call == "" || a.kind == "i8" {
		return ""
	}
	return call + strings.NewReplacer("OLD", a.temporary, "PAIR", "{ "+a.kind+", i1 }", "KIND", a.kind, "EXPECTED", a.expected, "RESULT", a.result).Replace(
		"  OLD.same = icmp eq EXPECTED, OLD\n  OLD.half = insertvalue PAIR undef, KIND OLD, 0\n  RESULT = insertvalue PAIR OLD.half, i1 OLD.same, 1\n")
}

// access returns an operation on the address. The template takes the order, the scope and the bits.
func (a deviceAtomic) access(result, template string, values ...string) string {
	kind, address := a.kind, a.address
	r, known := registers[kind]
	if !known || strings.Contains(address, "addrspace(") && !strings.Contains(address, "addrspacecast") {
		return ""
	}
	constraints := "l," + strings.Repeat(r.constraint+",", len(values))
	if result == "" {
		kind = "void"
	} else {
		constraints = "=" + r.constraint + "," + constraints
	}
	return a.call(result, kind, fmt.Sprintf(template, a.order, a.scope, r.bits), constraints, append([]string{address}, values...)...)
}

func (a deviceAtomic) call(result, kind, assembly, constraints string, arguments ...string) string {
	if result != "" {
		result += " = "
	}
	return fmt.Sprintf("  %scall %s asm sideeffect %q, \"%s~{memory}\"(%s)%s\n", result, kind, assembly, constraints, strings.Join(arguments, ", "), a.location)
}
