package translate

import (
	"fmt"
	"math"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
)

func isInMemory(v *ptx.Variable) bool { return v.Space == ptx.Global || v.Space == ptx.Constant }

func (m *module) declareVariables() {
	for _, v := range m.source.Variables {
		earlier := m.globals.symbols[v.Name]
		switch {
		case earlier != nil && earlier.variable != nil && v.Linkage == ptx.Extern:
		case earlier != nil && (earlier.variable == nil || earlier.variable.Linkage != ptx.Extern):
			m.fail(v.Position, "%s is defined twice", v.Name)
		case v.Family > 0 || !isInMemory(v) && v.Space != ptx.Shared:
			m.fail(v.Position, "%s cannot be declared outside a function", v.Name)
		case v.Space == ptx.Shared:
			m.globals.add(v, "")
		default:
			m.globals.add(v, m.newName("g"))
		}
	}
	for _, v := range m.variablesInMemory() {
		c := m.globals.symbols[v.Name].c
		m.declare("extern %s %s[%d] __asm__(%s);", elementType(v), c, v.Length, stringLiteral(m.variableSymbol(v)))
	}
}

func (m *module) variablesInMemory() (list []*ptx.Variable) {
	for _, v := range m.source.Variables {
		if s := m.globals.symbols[v.Name]; isInMemory(v) && s != nil && s.variable == v {
			list = append(list, v)
		}
	}
	return list
}

// generousAlignment lets an array be loaded in vectors. On a GPU that often works by the luck of a layout that we cannot know.
func generousAlignment(v *ptx.Variable) int {
	const ofVectors = 16
	if v.Size() < ofVectors {
		return v.Align
	}
	return max(v.Align, ofVectors)
}

func elementType(v *ptx.Variable) string { return cType(ptx.Unsigned(v.Type.Bits())) }

// defineVariables gives the host a shadow of each variable that it knows, as nvcc does. No kernel may use that.
func (m *module) defineVariables() {
	for _, v := range m.variablesInMemory() {
		c, shadow := m.globals.symbols[v.Name].c, stringLiteral(m.ShadowSymbol(v))
		switch {
		case v.Linkage == ptx.Extern:
		case v.Managed:
			m.defineIn(sections.Managed, c, v)
			m.emit("extern __typeof__(%s) %[1]s_shadow __asm__(%s) __attribute__((alias(%s)%s));", c, shadow, stringLiteral(m.variableSymbol(v)), linkages[v.Linkage])
		case len(v.Initial) > 0:
			m.defineIn(sections.Device, c, v)
			if v.Shadowed {
				m.declare("extern __typeof__(%s) %[1]s_shadow __asm__(%s);", c, shadow)
				m.defineIn(".data", c+"_shadow", v)
			}
		default:
			m.defineZeros(sections.Zeros, m.variableSymbol(v), v)
			if v.Shadowed {
				m.defineZeros(".bss", m.ShadowSymbol(v), v)
			}
		}
	}
}

var linkages = map[ptx.Linkage]string{ptx.Private: `, visibility("hidden")`, ptx.Weak: ", weak"}

func (m *module) defineIn(section, c string, v *ptx.Variable) {
	var elements strings.Builder
	for _, element := range v.Initial {
		elements.WriteString(m.initialElement(v, element) + ",")
	}
	m.emit("__attribute__((section(%q), aligned(%d)%s)) %s %s[%d] = {%s};",
		section, generousAlignment(v), linkages[v.Linkage], elementType(v), c, v.Length, &elements)
}

// defineZeros is in assembly, since C cannot say that a section is to take no room.
func (m *module) defineZeros(section, symbol string, v *ptx.Variable) {
	linkage := map[ptx.Linkage]string{ptx.Private: ".globl NAME; .hidden", ptx.Visible: ".globl", ptx.Weak: ".weak"}[v.Linkage]
	definition := fmt.Sprintf(`.pushsection %s, "aw", %%nobits; .balign %d; %s NAME; .type NAME, %%object; .size NAME, %d; NAME: .zero %[4]d; .popsection`,
		section, generousAlignment(v), linkage, v.Size())
	m.emit("__asm__(%s);", stringLiteral(strings.ReplaceAll(definition, "NAME", `"`+symbol+`"`)))
}

func (m *module) initialElement(v *ptx.Variable, element ptx.Operand) string {
	offset := element.Bits
	switch element.Kind {
	case ptx.Integer, ptx.Float32, ptx.Float64:
		return fmt.Sprintf("%#xull", constantBits(element, v.Type))
	case ptx.Applied:
		if element.Name == "generic" && len(element.Items) == 1 {
			element = element.Items[0]
			offset += element.Bits
		}
	}
	target := m.globals.symbols[element.Name]
	switch {
	case element.Kind != ptx.Name || target == nil || v.Type.Size() != 8:
	case target.function != nil:
		return "(u64)" + target.function.reference(v.Position)
	case isInMemory(target.variable):
		return fmt.Sprintf("(u64)((char *)%s + %d)", target.c, int64(offset))
	}
	m.fail(v.Position, "the first value of %s is of a kind that is not simulated", v.Name)
	return "0"
}

// constantBits returns a constant's bits as a value of some type.
func constantBits(o ptx.Operand, t ptx.Type) uint64 {
	value := math.Float64frombits(o.Bits)
	switch {
	case o.Kind == ptx.Integer:
		value = float64(int64(o.Bits))
	case o.Kind == ptx.Float32 && t.Size() == 4:
		return o.Bits
	case o.Kind == ptx.Float32:
		value = float64(math.Float32frombits(uint32(o.Bits)))
	}
	switch {
	case t == "f32":
		return uint64(math.Float32bits(float32(value)))
	case t == "f64" && o.Kind != ptx.Float64:
		return math.Float64bits(value)
	}
	return o.Bits
}

// maxStaticShared is more than any GPU has. With the dynamic part, it fits in the kOwnShared of runtime/shared_space.cpp.
const maxStaticShared = 256 << 10

// sharedAddress returns a variable's address in the shared space. Each kernel lays out the
// variables that only kernels use. A device function may serve any kernel, so the runtime places the rest.
func (f *function) sharedAddress(s *symbol) string {
	v := s.variable
	f.sharedAlignment = max(f.sharedAlignment, v.Align)
	if v.Linkage == ptx.Extern {
		return "dynamicStart"
	}
	if s.c == "" && !f.IsKernel {
		s.c = f.newName("s")
		f.declare("static u32 %s;\n__attribute__((constructor(101))) static void place_%[1]s(void) { %[1]s = streamsimPlaceShared(%d, %d); }",
			s.c, v.Size(), generousAlignment(v))
	}
	if s.c != "" {
		return s.c
	}
	if _, placed := f.shared[v]; !placed {
		f.shared[v] = alignUp(f.sharedBytes, generousAlignment(v))
		f.sharedBytes = f.shared[v] + v.Size()
	}
	if f.sharedBytes > maxStaticShared {
		f.fail(v.Position, "the kernel has more than %d KiB of static shared memory", maxStaticShared>>10)
	}
	return fmt.Sprintf("(staticStart + %d)", f.shared[v])
}
