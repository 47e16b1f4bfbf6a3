package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

var moveRules = rules{
	"mov": (*instruction).move,
	"cvt": (*instruction).convert,
}

func (in *instruction) move() {
	t := in.takeType(anyScalar, []string{"pred", "b128"})
	to, from := in.operand(0), in.operand(1)
	switch {
	case to.Kind == ptx.Vector:
		in.do("%s whole = %s;", cType(t), in.read(from, t))
		part := in.partOf(t, to)
		for i, item := range to.Items {
			in.write(item, part, fmt.Sprint("whole >> ", i*part.Bits()))
		}
	case from.Kind == ptx.Vector:
		part, whole := in.partOf(t, from), "0"
		for i, item := range from.Items {
			whole += fmt.Sprintf(" | (%s)%s << %d", cType(t), in.read(item, part), i*part.Bits())
		}
		in.write(to, t, whole)
	default:
		in.write(to, t, in.read(from, t))
	}
}

// partOf returns the type of the elements of a vector that fills a value.
func (in *instruction) partOf(t ptx.Type, vector ptx.Operand) ptx.Type {
	if len(vector.Items) == 0 || t.Size()%len(vector.Items) != 0 || t[0] != 'b' {
		in.failf("has a vector of the wrong length")
		return "u8"
	}
	return ptx.Unsigned(t.Bits() / len(vector.Items))
}

var wholeNumbers = map[string]string{"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}

func (in *instruction) convert() {
	bytes := []string{"u8", "s8"}
	to, from := in.takeType(integers, bytes, anyFloat), in.takeType(integers, bytes, floats, halves)
	switch {
	case to.IsFloat():
		in.convertToFloat(to, from)
	case from.IsFloat():
		in.convertToInteger(to, from)
	case !in.has("sat"):
		in.set(to, "%s", in.get(1, from))
	case to.IsSigned():
		in.set(to, "clamp(%s, INT%d_MIN, INT%[2]d_MAX)", in.get(1, from), to.Bits())
	default:
		in.set(to, "clamp(%s, 0, UINT%d_MAX)", in.get(1, from), to.Bits())
	}
}

// convertToInteger always saturates.
func (in *instruction) convertToInteger(to, from ptx.Type) {
	in.take("sat")
	value := treatment{flushes: in.has("ftz") && from == "f32"}.widen(in.get(1, from), from, 0)
	rounding := in.need("rni", "rzi", "rmi", "rpi")
	if rounding != "rzi" { // C's own conversion truncates.
		value = fmt.Sprintf("__builtin_%s(%s)", wholeNumbers[rounding], value)
	}
	var ofNaN uint64
	if from == "f64" || to.Size() == 8 {
		ofNaN = 1 << (to.Bits() - 1)
	}
	in.set(to, "whole_%s(%s, %#xull)", to, value, ofNaN)
}

// convertToFloat makes a pair from two operands, of which the first goes in the upper half.
func (in *instruction) convertToFloat(to, from ptx.Type) {
	out, whole := in.takeTreatment(), wholeNumbers[in.take("rni", "rzi", "rmi", "rpi")]
	input := treatment{flushes: out.flushes && from == "f32"}
	out.flushes = out.flushes && to == "f32"
	element, count := elementsOf(to)
	in.do("%s all = 0;", cType(to))
	for i := range count {
		value := in.get(1+i, from)
		switch {
		case from.IsFloat():
			value = input.widen(value, from, 0)
		case !isNative(to):
			value = "oddDouble(" + value + ")"
		}
		if whole != "" {
			value = fmt.Sprintf("__builtin_%s(%s)", whole, value)
		}
		in.do("{ %s__auto_type a = %s;", out.qualifier(), value)
		in.round(out, workingType(to), "a")
		if count == 1 {
			in.do("all = %s; }", out.narrow("result", element))
		} else {
			in.do("all = all << 16 | %s; }", out.narrow("result", element))
		}
	}
	in.set(to, "all")
}
