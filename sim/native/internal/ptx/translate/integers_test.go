package translate_test

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// exact returns the number that some bits stand for.
func exact(x uint64, t ptx.Type) *big.Int {
	if shift := 64 - t.Bits(); t.IsSigned() {
		return big.NewInt(int64(x<<shift) >> shift)
	}
	return new(big.Int).SetUint64(x & mask(t))
}

func wrapped(x *big.Int) uint64 { return new(big.Int).And(x, new(big.Int).SetUint64(1<<64-1)).Uint64() }

func clamped(x *big.Int, t ptx.Type) uint64 {
	least, most := exact(0, t), exact(mask(t), t)
	if t.IsSigned() {
		least, most = exact(mask(t)/2+1, t), exact(mask(t)/2, t)
	}
	return wrapped(slices.MinFunc([]*big.Int{most, slices.MaxFunc([]*big.Int{least, x}, (*big.Int).Cmp)}, (*big.Int).Cmp))
}

func bit(x, i uint64) uint64 { return x >> i & 1 }

// fromBits builds a word one bit at a time, as the manual's loops do.
func fromBits(t ptx.Type, of func(i uint64) uint64) (word uint64) {
	for i := range uint64(t.Bits()) {
		word |= of(i) & 1 << i
	}
	return word
}

type model = func(a, b, c, d uint64) uint64

// A formList collects forms, in whose code T stands for a type.
type formList []form

func (l *formList) add(code string, t, result ptx.Type, want model, operands ...ptx.Type) {
	*l = append(*l, form{code: strings.ReplaceAll(code, ".T", "."+string(t)), result: result, operands: operands, want: want})
}

func (l *formList) addArithmetic(t ptx.Type) {
	product := func(a, b uint64) *big.Int { return new(big.Int).Mul(exact(a, t), exact(b, t)) }
	high := func(a, b uint64) uint64 { return wrapped(new(big.Int).Rsh(product(a, b), uint(t.Bits()))) }
	order := func(a, b uint64) int { return exact(a, t).Cmp(exact(b, t)) }
	for code, want := range map[string]model{
		"add.T r, a, b":                 func(a, b, _, _ uint64) uint64 { return a + b },
		"sub.T r, a, b":                 func(a, b, _, _ uint64) uint64 { return a - b },
		"mul.lo.T r, a, b":              func(a, b, _, _ uint64) uint64 { return a * b },
		"mul.hi.T r, a, b":              func(a, b, _, _ uint64) uint64 { return high(a, b) },
		"mad.lo.T r, a, b, c":           func(a, b, c, _ uint64) uint64 { return a*b + c },
		"mad.hi.T r, a, b, c":           func(a, b, c, _ uint64) uint64 { return high(a, b) + c },
		"min.T r, a, b":                 func(a, b, _, _ uint64) uint64 { return []uint64{a, a, b}[order(a, b)+1] },
		"max.T r, a, b":                 func(a, b, _, _ uint64) uint64 { return []uint64{b, a, a}[order(a, b)+1] },
		"sad.T r, a, b, c":              func(a, b, c, _ uint64) uint64 { return c + []uint64{b - a, 0, a - b}[order(a, b)+1] },
		"or.b64 b, b, 1; div.T r, a, b": func(a, b, _, _ uint64) uint64 { return wrapped(new(big.Int).Quo(exact(a, t), exact(b|1, t))) },
		"or.b64 b, b, 1; rem.T r, a, b": func(a, b, _, _ uint64) uint64 { return wrapped(new(big.Int).Rem(exact(a, t), exact(b|1, t))) },
		"selp.T r, a, b, p":             func(a, b, c, _ uint64) uint64 { return []uint64{b, a}[c&1] },
		"setp.lt.xor.T q|s, a, b, !p; selp.u64 r, 2, 0, q; @s add.u64 r, r, 1": func(a, b, c, _ uint64) uint64 {
			return (number(order(a, b) < 0)^c&1^1)<<1 | number(order(a, b) >= 0) ^ c&1 ^ 1
		},
		"set.ge.u32.T r, a, b; and.b32 r, r, 0x8001": func(a, b, _, _ uint64) uint64 { return 0x8001 * number(order(a, b) >= 0) },
	} {
		l.add(code, t, t, want, t, t, t)
	}
	l.add("shr.T r, a, b", t, t, func(a, b, _, _ uint64) uint64 { return wrapped(new(big.Int).Rsh(exact(a, t), uint(min(b, 64)))) }, t, "u32")
	if t.IsSigned() {
		l.add("neg.T r, a", t, t, func(a, _, _, _ uint64) uint64 { return -a }, t)
		l.add("abs.T r, a", t, t, func(a, _, _, _ uint64) uint64 { return wrapped(new(big.Int).Abs(exact(a, t))) }, t)
	}
	if wide := ptx.Unsigned(2 * t.Bits()); t.Size() < 8 {
		l.add("mul.wide.T r, a, b", t, wide, func(a, b, _, _ uint64) uint64 { return wrapped(product(a, b)) }, t, t)
		l.add("mad.wide.T r, a, b, c", t, wide, func(a, b, c, _ uint64) uint64 { return wrapped(product(a, b)) + c }, t, t, wide)
	}
}

func (l *formList) addFields(t ptx.Type) {
	msb := uint64(t.Bits() - 1)
	l.add("bfe.T r, a, b, c", t, t, func(a, b, c, _ uint64) uint64 {
		position, length, sign := b&0xff, c&0xff, uint64(0)
		if t.IsSigned() && length != 0 {
			sign = bit(a, min(position+length-1, msb))
		}
		return fromBits(t, func(i uint64) uint64 {
			return []uint64{sign, bit(a, position+i)}[number(i < length && position+i <= msb)]
		})
	}, t, "u32", "u32")
	highest := func(a uint64) int {
		if t.IsSigned() && bit(a, msb) == 1 {
			a = ^a & mask(t)
		}
		return bits.Len64(a) - 1
	}
	l.add("bfind.T r, a", t, "u32", func(a, _, _, _ uint64) uint64 { return uint64(highest(a)) }, t)
	l.add("bfind.shiftamt.T r, a", t, "u32", func(a, _, _, _ uint64) uint64 { return msb - uint64(highest(a)) | -number(highest(a) < 0) }, t)
}

func (l *formList) addBits(t ptx.Type) {
	l.add("and.T r, a, b", t, t, func(a, b, _, _ uint64) uint64 { return a & b }, t, t)
	l.add("or.T r, a, b", t, t, func(a, b, _, _ uint64) uint64 { return a | b }, t, t)
	l.add("xor.T r, a, b", t, t, func(a, b, _, _ uint64) uint64 { return a ^ b }, t, t)
	l.add("not.T r, a", t, t, func(a, _, _, _ uint64) uint64 { return ^a }, t)
	l.add("cnot.T r, a", t, t, func(a, _, _, _ uint64) uint64 { return number(a == 0) }, t)
	l.add("shl.T r, a, b", t, t, func(a, b, _, _ uint64) uint64 { return a << b }, t, "u32")
	l.add("slct.T.s32 r, a, b, c", t, t, func(a, b, c, _ uint64) uint64 { return []uint64{a, b}[bit(c, 31)] }, t, t, "s32")
	half := t.Bits() / 2
	l.add("mov.T {c, d}, a; mov.T r, {d, c}", t, t, func(a, _, _, _ uint64) uint64 { return a<<half | a>>half }, t)
	if t == "b16" {
		return
	}
	l.add("popc.T r, a", t, "u32", func(a, _, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }, t)
	l.add("clz.T r, a", t, "u32", func(a, _, _, _ uint64) uint64 { return uint64(t.Bits() - bits.Len64(a)) }, t)
	l.add("brev.T r, a", t, t, func(a, _, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - t.Bits()) }, t)
	l.add("bfi.T r, a, b, c, d", t, t, func(a, b, c, d uint64) uint64 {
		return fromBits(t, func(i uint64) uint64 { return []uint64{bit(b, i), bit(a, i-c&0xff)}[number(i-c&0xff < d&0xff)] })
	}, t, t, "u32", "u32")
}

func dot(a, b uint64, ofA, ofB ptx.Type) (sum uint64) {
	for i := range 32 / ofA.Bits() {
		sum += wrapped(exact(a>>(i*ofA.Bits()), ofA)) * wrapped(exact(b>>(8*i), ofB))
	}
	return sum
}

func signed24(x uint64) int64 { return int64(x<<40) >> 40 }

var formsOfWords = map[string]model{
	"add.sat.s32 r, a, b":                              func(a, b, _, _ uint64) uint64 { return clamped(big.NewInt(int64(int32(a))+int64(int32(b))), "s32") },
	"sub.sat.s32 r, a, b":                              func(a, b, _, _ uint64) uint64 { return clamped(big.NewInt(int64(int32(a))-int64(int32(b))), "s32") },
	"add.cc.u32 t, a, b; addc.u32 r, c, d":             func(a, b, c, d uint64) uint64 { return c + d + (a+b)>>32 },
	"sub.cc.u32 t, a, b; subc.u32 r, c, d":             func(a, b, c, d uint64) uint64 { return c - d - number(a < b) },
	"mad.lo.cc.u32 t, a, b, c; madc.hi.u32 r, a, b, d": func(a, b, c, d uint64) uint64 { return (a*b + (d<<32 | c)) >> 32 },
	"mul24.lo.u32 r, a, b":                             func(a, b, _, _ uint64) uint64 { return (a & 0xffffff) * (b & 0xffffff) },
	"mul24.hi.s32 r, a, b":                             func(a, b, _, _ uint64) uint64 { return uint64(signed24(a) * signed24(b) >> 16) },
	"mad24.lo.s32 r, a, b, c":                          func(a, b, c, _ uint64) uint64 { return uint64(signed24(a)*signed24(b)) + c },
	"dp4a.s32.u32 r, a, b, c":                          func(a, b, c, _ uint64) uint64 { return c + dot(a, b, "s8", "u8") },
	"dp2a.lo.u32.s32 r, a, b, c":                       func(a, b, c, _ uint64) uint64 { return c + dot(a, b, "u16", "s8") },
	"dp2a.hi.s32.s32 r, a, b, c":                       func(a, b, c, _ uint64) uint64 { return c + dot(a, b>>16, "s16", "s8") },
	"shf.l.wrap.b32 r, a, b, c":                        func(a, b, c, _ uint64) uint64 { return b<<(c&31) | a>>(32-c&31) },
	"shf.r.clamp.b32 r, a, b, c":                       func(a, b, c, _ uint64) uint64 { return b<<(32-min(c, 32)) | a>>min(c, 32) },
	"bmsk.clamp.b32 r, a, b": func(a, b, _, _ uint64) uint64 {
		return fromBits("b32", func(i uint64) uint64 { return number(a <= i && i < a+b) })
	},
	"szext.wrap.s32 r, a, b": func(a, b, _, _ uint64) uint64 {
		return fromBits("b32", func(i uint64) uint64 { return bit(a, min(i, b&31-1)) * number(b&31 != 0) })
	},
	"lop3.b32 r, a, b, c, 0x1e": func(a, b, c, _ uint64) uint64 { return a ^ (b | c) },
	"prmt.b32 r, a, b, c": func(a, b, c, _ uint64) uint64 {
		return fromBits("b32", func(i uint64) uint64 {
			selector := c >> (i / 8 * 4)
			return bit(b<<32|a, selector&7*8+max(i%8, 7*bit(selector, 3)))
		})
	},
	"and.b32 b, b, 31; fns.b32 r, a, b, 2": func(a, b, _, _ uint64) uint64 {
		rest := a >> (b & 31) << (b & 31)
		return uint64(bits.TrailingZeros64(rest&(rest-1))) | -number(rest&(rest-1) == 0)
	},
	"setp.hs.u32 q, a, b; and.pred s, p, q; not.pred s, s; selp.u32 r, 1, 0, s": func(a, b, c, _ uint64) uint64 { return 1 ^ c&number(a >= b) },
	"{ .local .b32 m; st.local.b32 [m], a; st.local.u8 [m+1], b; ld.local.s16 r, [m]; }": func(a, b, _, _ uint64) uint64 {
		return wrapped(exact(b<<8|a&0xff, "s16"))
	},
}

func TestIntegersAsTheManualHasThem(t *testing.T) {
	t.Parallel()
	var l formList
	for _, t := range []ptx.Type{"u16", "s16", "u32", "s32", "u64", "s64"} {
		l.addArithmetic(t)
		if t.Size() > 2 {
			l.addFields(t)
		}
	}
	for _, t := range []ptx.Type{"b16", "b32", "b64"} {
		l.addBits(t)
	}
	for code, want := range formsOfWords {
		l.add(code, "", "u32", want, "u32", "u32", "u32", "u32")
	}
	for _, pair := range [][2]ptx.Type{{"u8", "s32"}, {"s8", "u64"}, {"s64", "s8"}, {"u64", "s16"}, {"s32", "u32"}, {"u16", "s64"}} {
		to, from := pair[0], pair[1]
		l.add(fmt.Sprintf("cvt.T.%s r, a", from), to, to, func(a, _, _, _ uint64) uint64 { return wrapped(exact(a, from)) }, from)
		l.add(fmt.Sprintf("cvt.sat.T.%s r, a", from), to, to, func(a, _, _, _ uint64) uint64 { return clamped(exact(a, from), to) }, from)
	}
	checkForms(t, l.sorted())
}

// sorted makes the inputs of each form the same in every run.
func (l formList) sorted() []form {
	return slices.SortedFunc(slices.Values(l), func(a, b form) int { return strings.Compare(a.code, b.code) })
}
