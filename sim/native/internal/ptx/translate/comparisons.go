package translate

import (
	"fmt"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

var comparisonRules = rules{
	"setp": (*instruction).setPredicates,
	"set":  (*instruction).setValue,
	"selp": func(in *instruction) {
		t := in.takeType(anyScalar)
		in.set(t, "%s ? %s : %s", in.get(3, "pred"), in.get(1, t), in.get(2, t))
	},
	"slct": func(in *instruction) {
		t, by := in.takeType(anyScalar), in.takeType([]string{"s32", "f32"})
		chooser := in.get(3, by)
		if by == "f32" {
			chooser = treatment{flushes: in.has("ftz")}.widen(chooser, by, 0)
		}
		in.set(t, "%s >= 0 ? %s : %s", chooser, in.get(1, t), in.get(2, t))
	},
}

// A relation that ends in u is also true if either side is a NaN.
var relations = map[string]string{
	"eq": "a == b", "ne": "a < b || a > b", "lt": "a < b", "le": "a <= b", "gt": "a > b", "ge": "a >= b",
	"lo": "a < b", "ls": "a <= b", "hi": "a > b", "hs": "a >= b",
	"equ": "!(a < b || a > b)", "neu": "a != b", "ltu": "!(a >= b)", "leu": "!(a > b)", "gtu": "!(a <= b)", "geu": "!(a < b)",
	"num": "a == a && b == b", "nan": "a != a || b != b",
}

var connectives = map[string]string{"and": "&", "or": "|", "xor": "^"}

// compare declares holds0 in C, and holds1 for a pair of numbers. It returns how
// many there are, and what the instruction then does with each.
func (in *instruction) compare(t ptx.Type) (count int, combined string) {
	relation := relations[in.takeFunc(func(modifier string) bool { return relations[modifier] != "" })]
	if relation == "" {
		in.refuse()
	}
	if !t.IsFloat() && relation == relations["ne"] {
		relation = "a != b"
	}
	how := treatment{flushes: t.IsFloat() && in.has("ftz")}
	_, count = elementsOf(t)
	for index := range count {
		in.do("_Bool holds%d; {", index)
		if t.IsFloat() {
			in.do("%s a = %s, b = %s;", workingType(t), how.widen(in.get(1, t), t, index), how.widen(in.get(2, t), t, index))
		} else {
			in.bind(t, t)
		}
		in.do("holds%d = %s; }", index, relation)
	}
	if connective := in.take("and", "or", "xor"); connective != "" {
		in.do("_Bool other = %s;", in.get(3, "pred"))
		combined = connectives[connective] + " other"
	}
	return count, combined
}

func (in *instruction) setPredicates() {
	count, combined := in.compare(in.takeType(anyScalar, anyFloat))
	first, second := in.results()
	in.write(first, "pred", "holds0"+combined)
	if count > 1 {
		in.write(second, "pred", "holds1"+combined)
	} else if second.Name != "_" {
		in.write(second, "pred", "!holds0"+combined)
	}
}

var bitsOfOne = map[ptx.Type]uint32{"f32": 0x3f800000, "f16": 0x3c00, "bf16": 0x3f80}

// setValue gives 1 as a floating-point number, and otherwise all ones.
func (in *instruction) setValue() {
	t := in.takeType([]string{"u16", "s16", "u32", "s32", "f32"}, halves, halfPairs)
	count, combined := in.compare(in.takeType(anyScalar, anyFloat))
	element, _ := elementsOf(t)
	yes, isFloat := bitsOfOne[element]
	if !isFloat {
		yes = ^uint32(0) >> (16 * (count - 1))
	}
	result := "0"
	for index := range count {
		result += fmt.Sprintf(" | (holds%d%s ? %#xu : 0) << %d", index, combined, yes, 16*index)
	}
	in.set(ptx.Unsigned(t.Bits()), "%s", result)
}
