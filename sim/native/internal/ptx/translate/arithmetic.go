package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

var arithmeticRules = rules{
	"add":   byType(func(in *instruction) { in.sum("+", false) }, operator("+")),
	"sub":   byType(func(in *instruction) { in.sum("-", false) }, operator("-")),
	"addc":  func(in *instruction) { in.sum("+", true) },
	"subc":  func(in *instruction) { in.sum("-", true) },
	"mul":   byType((*instruction).multiply, operator("*")),
	"mad":   byType(func(in *instruction) { in.multiplyAdd(false) }, (*instruction).fusedMultiplyAdd),
	"madc":  func(in *instruction) { in.multiplyAdd(true) },
	"mul24": func(in *instruction) { in.multiply24(false) },
	"mad24": func(in *instruction) { in.multiply24(true) },
	"div":   byType(func(in *instruction) { in.divide("/", "-a") }, operator("/")),
	"rem":   func(in *instruction) { in.divide("%", "0") },
	"abs":   byType(ofIntegers(1, "a < 0 ? -a : a"), ofFloats("__builtin_fabs$(a)")),
	"neg":   byType(ofIntegers(1, "-a"), ofFloats("-a")),
	"min":   byType(ofIntegers(2, "a < b ? a : b"), extreme("min")),
	"max":   byType(ofIntegers(2, "a > b ? a : b"), extreme("max")),
	"sad":   ofIntegers(3, "c + (a < b ? b - a : a - b)"),
	"dp4a":  func(in *instruction) { in.dotProduct(4, 0) },
	"dp2a":  func(in *instruction) { in.dotProduct(2, map[string]int{"hi": 2}[in.need("lo", "hi")]) },
}

func byType(ofIntegers, ofFloats func(*instruction)) func(*instruction) {
	return func(in *instruction) {
		if in.isOfFloats() {
			ofFloats(in)
		} else {
			ofIntegers(in)
		}
	}
}

// bind gives the operands after the first the names a, b, c and d in C.
func (in *instruction) bind(types ...ptx.Type) {
	for i, t := range types {
		in.do("%s %c = %s;", cType(t), 'a'+i, in.get(i+1, t))
	}
}

func ofIntegers(operands int, result string) func(*instruction) {
	return func(in *instruction) {
		t := in.takeType(integers)
		in.bind([]ptx.Type{t, t, t}[:operands]...)
		in.set(t, "%s", result)
	}
}

func (in *instruction) sum(operator string, withCarry bool) {
	t := in.takeType(integers)
	in.setSum(t, in.get(1, t), operator, in.get(2, t), withCarry)
}

// setSum adds or subtracts, and may saturate, use the carry flag or set it. For a subtraction that flag is a borrow.
func (in *instruction) setSum(t ptx.Type, a, operator, b string, withCarry bool) {
	setsCarry := in.has("cc")
	switch {
	case setsCarry || withCarry:
		unsigned := cType(ptx.Unsigned(t.Bits()))
		in.do("u128 sum = (u128)(%s)(%s) %s (%[1]s)(%[4]s);", unsigned, a, operator, b)
		if withCarry {
			in.do("sum %s= carry;", operator)
		}
		if setsCarry {
			in.do("carry = sum >> %d & 1;", t.Bits())
		}
		in.set(t, "sum")
	case t == "s32" && in.has("sat"):
		in.set(t, "clamp((s64)(s32)(%s) %s %s, INT32_MIN, INT32_MAX)", a, operator, b)
	default:
		in.set(t, "(%s) %s %s", a, operator, b)
	}
}

// doubled returns the integer of twice the size. Only C has those of 128 bits.
func doubled(t ptx.Type) string { return fmt.Sprint(string(t[0]), 2*t.Bits()) }

// product returns the part of a product that the instruction asks for, and its type.
func (in *instruction) product() (string, ptx.Type) {
	part, t := in.need("lo", "hi", "wide"), in.takeType(integers)
	a, b := in.get(1, t), in.get(2, t)
	switch {
	case part == "lo":
		return fmt.Sprintf("%s * %s", a, b), t
	case part == "hi":
		return fmt.Sprintf("(%s)%s * %s >> %d", doubled(t), a, b, t.Bits()), t
	case t.Size() == 8:
		in.refuse()
	}
	return fmt.Sprintf("(%s)%s * %s", doubled(t), a, b), ptx.Type(doubled(t))
}

func (in *instruction) multiply() {
	product, t := in.product()
	in.set(t, "%s", product)
}

func (in *instruction) multiplyAdd(withCarry bool) {
	product, t := in.product()
	in.setSum(t, product, "+", in.get(3, t), withCarry)
}

func (in *instruction) multiply24(adds bool) {
	shift := map[string]int{"hi": 16}[in.need("lo", "hi")]
	t := in.takeType([]string{"u32", "s32"})
	in.bind(t, t)
	product := fmt.Sprintf("(s64)(a << 8 >> 8) * (b << 8 >> 8) >> %d", shift)
	if adds {
		in.setSum(t, product, "+", in.get(3, t), false)
	} else {
		in.set(t, "%s", product)
	}
}

// divide spares the processor a signed division by -1, at which it may fault.
func (in *instruction) divide(operator, byMinusOne string) {
	t := in.takeType(integers)
	in.bind(t, t)
	in.do("checkDivisor(b);")
	if t.IsSigned() {
		in.set(t, "b == -1 ? %s : a %s b", byMinusOne, operator)
	} else {
		in.set(t, "a %s b", operator)
	}
}

// dotProduct multiplies some parts of a with as many bytes of b, from the given one on.
func (in *instruction) dotProduct(parts, firstByte int) {
	words := []string{"u32", "s32"}
	ofA, ofB := in.takeType(words), in.takeType(words)
	in.bind("u32", "u32", "u32")
	width := 32 / parts
	for i := range parts {
		in.do("c += (%c%d)(a >> %d) * (%c8)(b >> %d);", ofA[0], width, i*width, ofB[0], 8*(firstByte+i))
	}
	in.set("u32", "c")
}
