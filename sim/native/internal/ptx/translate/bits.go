package translate

import "github.com/streamsim/streamsim/sim/native/internal/ptx"

var bitRules = rules{
	"and": logic("&"),
	"or":  logic("|"),
	"xor": logic("^"),
	"not": func(in *instruction) {
		t := in.takeType(bitStrings, []string{"pred"})
		if t == "pred" {
			in.set(t, "!%s", in.get(1, t))
		} else {
			in.set(t, "~%s", in.get(1, t))
		}
	},
	"cnot": func(in *instruction) {
		t := in.takeType(bitStrings)
		in.set(t, "!%s", in.get(1, t))
	},
	"shl": func(in *instruction) {
		t := in.takeType(bitStrings)
		in.bind(t, "u32")
		in.set(t, "b < %d ? a << b : 0", t.Bits())
	},
	"shr": func(in *instruction) {
		t := in.takeType(bitStrings, integers)
		in.bind(t, "u32")
		in.set(t, "b < %d ? a >> b : a < 0 ? -1 : 0", t.Bits())
	},
	"popc": func(in *instruction) { in.set("u32", "__builtin_popcountll(%s)", in.get(1, in.takeType(longBits))) },
	"clz": func(in *instruction) {
		t := in.takeType(longBits)
		in.set("u32", "%d - highestBit(%s)", t.Bits()-1, in.get(1, t))
	},
	"brev": func(in *instruction) {
		t := in.takeType(longBits)
		in.set(t, "__builtin_bitreverse%d(%s)", t.Bits(), in.get(1, t))
	},
	"bfe": func(in *instruction) {
		t := in.takeType(longInts)
		in.bind(t, "u32", "u32")
		in.set(t, "extractField(a, b, c, %d)", flag(t.IsSigned()))
	},
	"bfi": func(in *instruction) {
		t := in.takeType(longBits)
		in.bind(t, t, "u32", "u32")
		in.set(t, "insertField(a, b, c, d)")
	},
	"lop3":  ofWords(4, "lookUpBits(a, b, c, d)"),
	"prmt":  ofWords(3, "permuteBytes(a, b, c)"),
	"fns":   ofWords(3, "findSetBit(a, b, c)"),
	"bfind": (*instruction).findBit,
	"shf":   (*instruction).funnelShift,
	"bmsk": func(in *instruction) {
		in.need("b32")
		in.bind("u32", "u32")
		in.limitAmounts("a", "b")
		in.set("u32", "lowBits(b) << a")
	},
	"szext": func(in *instruction) {
		t := in.takeType([]string{"u32", "s32"})
		in.bind(t, "u32")
		in.limitAmounts("b")
		in.set(t, "extractField(a, 0, b, %d)", flag(t.IsSigned()))
	},
}

var longBits = []string{"b32", "b64"}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func logic(operator string) func(*instruction) {
	return func(in *instruction) {
		t := in.takeType(bitStrings, []string{"pred"})
		in.set(t, "%s %s %s", in.get(1, t), operator, in.get(2, t))
	}
}

func ofWords(operands int, result string) func(*instruction) {
	return func(in *instruction) {
		in.need("b32")
		in.bind([]ptx.Type{"u32", "u32", "u32", "u32"}[:operands]...)
		in.set("u32", "%s", result)
	}
}

// limitAmounts brings some counts of bits into the range of a word.
func (in *instruction) limitAmounts(names ...string) {
	limit := map[string]string{"wrap": "%s %%= 32;", "clamp": "if (%s > 32) %[1]s = 32;"}[in.need("wrap", "clamp")]
	for _, name := range names {
		in.do(limit, name)
	}
}

func (in *instruction) findBit() {
	t := in.takeType(longInts)
	in.bind(t)
	in.do("u32 at = highestBit(a < 0 ? ~a : a);")
	if in.has("shiftamt") {
		in.do("if (at != ~0u) at = %d - at;", t.Bits()-1)
	}
	in.set("u32", "at")
}

func (in *instruction) funnelShift() {
	in.need("b32")
	in.bind("u32", "u32", "u32")
	in.limitAmounts("c")
	if in.need("l", "r") == "l" {
		in.set("u32", "((u64)b << 32 | a) << c >> 32")
	} else {
		in.set("u32", "((u64)b << 32 | a) >> c")
	}
}
