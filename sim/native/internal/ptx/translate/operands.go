package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// cType returns the type of C that holds a value. Numbers of 16 bits, and their pairs, are held as their bits.
func cType(t ptx.Type) string {
	switch {
	case t == "pred":
		return "_Bool"
	case t.IsSigned(), isNative(t):
		return string(t)
	}
	return fmt.Sprint("u", t.Bits())
}

func isNative(t ptx.Type) bool { return t == "f32" || t == "f64" }

// reinterpret returns a value of one type as one of another. An integer is cut short or extended, as C does it.
func reinterpret(value string, from, to ptx.Type) string {
	switch {
	case from == to:
		return value
	case isNative(from):
		return reinterpret(fmt.Sprintf("bits_of_%s(%s)", from, value), ptx.Unsigned(from.Bits()), to)
	case isNative(to):
		return fmt.Sprintf("%s_of_bits(%s)", to, value)
	}
	return fmt.Sprintf("(%s)(%s)", cType(to), value)
}

func (in *instruction) operand(i int) ptx.Operand {
	in.used = max(in.used, i+1)
	if i >= len(in.Operands) {
		in.failf("has too few operands")
		return ptx.Operand{Kind: ptx.Integer}
	}
	return in.Operands[i]
}

// get returns the C for an operand, as a value of some type. It needs no brackets around it.
func (in *instruction) get(i int, t ptx.Type) string { return in.read(in.operand(i), t) }

// set assigns a value of some type to the first operand.
func (in *instruction) set(t ptx.Type, format string, args ...any) {
	in.write(in.operand(0), t, fmt.Sprintf(format, args...))
}

func (in *instruction) read(o ptx.Operand, t ptx.Type) string {
	switch o.Kind {
	case ptx.Integer, ptx.Float32, ptx.Float64:
		if o.Kind != ptx.Integer && t.Size() < 4 {
			in.failf("has a constant of the wrong type")
		}
		return reinterpret(fmt.Sprintf("%#xull", constantBits(o, t)), "b64", t)
	case ptx.Name:
		value, from := in.named(o.Name)
		if o.Bits != 0 {
			value, from = fmt.Sprintf("(%s + %#xull)", reinterpret(value, from, "u64"), o.Bits), "u64"
		}
		if o.Negated {
			value = "!" + value
		}
		return reinterpret(value, from, t)
	case ptx.Vector:
		if len(o.Items) == 1 {
			return in.read(o.Items[0], t)
		}
	}
	in.failf("has an operand of the wrong kind")
	return "0"
}

// named returns the value of a register, or the address of a variable or a function.
func (in *instruction) named(name string) (string, ptx.Type) {
	s := in.scope.find(name)
	switch {
	case s == nil:
		return in.special(name)
	case s.isRegister():
		return in.register(s), s.variable.Type
	case s.function != nil:
		return "(u64)" + s.function.reference(in.Position), "u64"
	case s.label != nil:
		in.failf("takes the label %s for a value", name)
	case s.variable.Space == ptx.Shared:
		return "(u64)" + in.sharedAddress(s), "u64"
	}
	return "(u64)" + s.c, "u64"
}

func (in *instruction) register(s *symbol) string {
	if s.c == "" {
		s.c = in.newName("r")
		fmt.Fprintf(&in.locals, "%s %s = 0; ", cType(s.variable.Type), s.c)
	}
	return s.c
}

func (in *instruction) write(o ptx.Operand, t ptx.Type, value string) {
	if o.Kind == ptx.Vector && len(o.Items) == 1 {
		o = o.Items[0]
	}
	s := in.scope.find(o.Name)
	switch {
	case o.Kind == ptx.Name && o.Name == "_":
		in.do("(void)(%s);", value)
	case o.Kind != ptx.Name || !s.isRegister() || o.Negated || o.Bits != 0:
		in.failf("puts its result in %q, which is no register", o.Name)
	default:
		in.do("%s = %s;", in.register(s), reinterpret(fmt.Sprintf("(%s)(%s)", cType(t), value), t, s.variable.Type))
	}
}

// results returns the first operand, and the predicate that may follow it after a bar.
func (in *instruction) results() (first, second ptx.Operand) {
	o := in.operand(0)
	if o.Kind == ptx.Pair {
		return o.Items[0], o.Items[1]
	}
	return o, ptx.Operand{Name: "_"}
}

// The special registers describe the device that cudaGetDeviceProperties does. Every block runs on its first processor.
var specialRegisters = map[string]string{
	"%tid.x": "self->index[0]", "%tid.y": "self->index[1]", "%tid.z": "self->index[2]",
	"%ntid.x": "block->size[0]", "%ntid.y": "block->size[1]", "%ntid.z": "block->size[2]",
	"%ctaid.x": "block->index[0]", "%ctaid.y": "block->index[1]", "%ctaid.z": "block->index[2]",
	"%nctaid.x": "block->count[0]", "%nctaid.y": "block->count[1]", "%nctaid.z": "block->count[2]",
	"%laneid": "(self->rank % 32)", "%warpid": "(self->rank / 32)", "%nwarpid": "64u", "WARP_SZ": "32u", "%smid": "0u",
	"%lanemask_eq": "(1u << self->rank % 32)",
	"%lanemask_lt": "((1u << self->rank % 32) - 1)", "%lanemask_le": "((2u << self->rank % 32) - 1)",
	"%lanemask_ge": "(~0u << self->rank % 32)", "%lanemask_gt": "(~1u << self->rank % 32)",
	"%dynamic_smem_size": "block->dynamicShared",
}

func (in *instruction) special(name string) (string, ptx.Type) {
	if name == "%clock" || name == "%clock64" || name == "%globaltimer" {
		in.traits |= mayInteract
		return "streamsimKernelClock()", "u64"
	}
	value, ok := specialRegisters[name]
	if !ok {
		in.failf("uses %s, which is neither declared nor simulated", name)
	}
	return value, "u32"
}
