package translate

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// The approximate instructions are computed at full precision.
var floatRules = rules{
	"fma":   (*instruction).fusedMultiplyAdd,
	"rcp":   ofFloats("1 / a"),
	"sqrt":  ofFloats("__builtin_sqrt$(a)"),
	"rsqrt": ofFloats("1 / __builtin_sqrt(a)"),
	"sin":   ofFloats("__builtin_sin$(a)"),
	"cos":   ofFloats("__builtin_cos$(a)"),
	"lg2":   ofFloats("__builtin_log2$(a)"),
	"ex2":   ofFloats("__builtin_exp2$(a)"),
	"tanh":  ofFloats("__builtin_tanh$(a)"),
	"copysign": func(in *instruction) {
		in.compute(in.takeType(floats), 2, "__builtin_copysign$(b, a)")
	},
	"testp": func(in *instruction) {
		test := in.need("finite", "infinite", "number", "notanumber", "normal", "subnormal")
		in.bind(in.takeType(floats))
		in.set("pred", "%s", classTests[test])
	},
}

// PTX counts zero as normal.
var classTests = map[string]string{
	"finite": "__builtin_isfinite(a)", "infinite": "__builtin_isinf(a)", "number": "a == a", "notanumber": "a != a",
	"normal": "__builtin_isnormal(a) || a == 0", "subnormal": "__builtin_isfinite(a) && !__builtin_isnormal(a) && a != 0",
}

func ofFloats(result string) func(*instruction) {
	return func(in *instruction) { in.compute(in.takeType(anyFloat), 1, result) }
}

func operator(symbol string) func(*instruction) {
	return func(in *instruction) { in.compute(in.takeType(anyFloat), 2, "a "+symbol+" b") }
}

func extreme(name string) func(*instruction) {
	return func(in *instruction) {
		t := in.takeType(anyFloat)
		result := fmt.Sprintf("%s_%s(a, b)", name, workingType(t))
		if in.has("NaN") {
			result = "a != a || b != b ? f32_of_bits(0x7fffffff) : " + result
		}
		in.compute(t, 2, result)
	}
}

func (in *instruction) fusedMultiplyAdd() {
	t := in.takeType(anyFloat)
	if isNative(t) {
		in.compute(t, 3, "__builtin_fma$(a, b, c)")
	} else {
		in.compute(t, 3, "oddSum(a * b, c)")
	}
}

// workingType returns the type in which C computes with a number.
func workingType(t ptx.Type) ptx.Type {
	if t == "f32" {
		return t
	}
	return "f64"
}

// elementsOf returns the type of the numbers in a value, and how many there are.
func elementsOf(t ptx.Type) (ptx.Type, int) {
	element, isPair := strings.CutSuffix(string(t), "x2")
	return ptx.Type(element), 1 + flag(isPair)
}

// A treatment is what the modifiers ask to be done to numbers, on their way in and out.
type treatment struct {
	rounding                    string // as in fenv.h
	flushes, saturates, rectify bool
}

const toNearest = "FE_TONEAREST"

var roundings = map[string]string{"": toNearest, "rn": toNearest, "rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}

func (in *instruction) takeTreatment() treatment {
	return treatment{roundings[in.take("rn", "rz", "rm", "rp")], in.has("ftz"), in.has("sat"), in.has("relu")}
}

// widen returns one number of a value, in its working type.
func (how treatment) widen(value string, t ptx.Type, index int) string {
	element, count := elementsOf(t)
	if count > 1 {
		value = fmt.Sprintf("%s >> %d", value, 16*index)
	}
	if how.flushes {
		value = fmt.Sprintf("flush_%s(%s)", element, value)
	}
	if !isNative(t) {
		value = fmt.Sprintf("widen_%s(%s)", element, value)
	}
	return value
}

// narrow returns a result, which is in its working type, as a number of type t.
func (how treatment) narrow(result string, t ptx.Type) string {
	if how.saturates {
		result = fmt.Sprintf("saturate_%s(%s)", workingType(t), result)
	}
	if how.rectify {
		result = fmt.Sprintf("(%s <= 0 ? 0 : %[1]s)", result)
	}
	if !isNative(t) {
		result = fmt.Sprintf("narrow_%s(%s, %s)", t, result, how.rounding)
	}
	if how.flushes {
		result = fmt.Sprintf("flush_%s(%s)", t, result)
	}
	return result
}

// compute sets the first operand to a result of a, b and c, for each number of
// a pair if t is one. In the result, $ is the suffix of the C library's functions.
func (in *instruction) compute(t ptx.Type, operands int, result string) {
	in.take("approx", "full")
	how, working := in.takeTreatment(), workingType(t)
	element, count := elementsOf(t)
	in.do("%s all = 0;", cType(t))
	for index := range count {
		in.do("{")
		for i := range operands {
			in.do("%s%s %c = %s;", how.qualifier(), working, 'a'+i, how.widen(in.get(i+1, t), t, index))
		}
		in.round(how, working, strings.ReplaceAll(result, "$", map[ptx.Type]string{"f32": "f"}[t]))
		if count == 1 {
			in.do("all = %s; }", how.narrow("result", element))
		} else {
			in.do("all |= (u32)%s << %d; }", how.narrow("result", element), 16*index)
		}
	}
	in.set(t, "all")
}

// qualifier keeps a computation between the calls that change the processor's rounding.
func (how treatment) qualifier() string {
	if how.rounding == toNearest {
		return ""
	}
	return "volatile "
}

// round declares result in C.
func (in *instruction) round(how treatment, t ptx.Type, value string) {
	if how.rounding == toNearest {
		in.do("%s result = %s;", t, value)
	} else {
		in.do("fesetround(%s); volatile %s result = %s; fesetround(%s);", how.rounding, t, value, toNearest)
	}
}
