package translate_test

import (
	"fmt"
	"math"
	"math/big"
	"sort"
	"testing"

	"github.com/streamsim/streamsim/sim/native/internal/ptx"
)

// A format is that of a floating-point number, in bits.
type format struct{ bits, fraction int }

var formats = map[ptx.Type]format{"f16": {16, 10}, "bf16": {16, 7}, "f32": {32, 23}, "f64": {64, 52}}

func (f format) sign() uint64        { return 1 << (f.bits - 1) }
func (f format) infinity() uint64    { return (f.sign() - 1) >> f.fraction << f.fraction }
func (f format) one() uint64         { return f.infinity() / 2 >> f.fraction << f.fraction }
func (f format) isNaN(x uint64) bool { return x&^f.sign() > f.infinity() }

// size returns what some bits without a sign stand for. Those of infinity give the power of two that it takes the place of.
func (f format) size(x uint64) *big.Float {
	exponent, significand := int(x>>f.fraction), x&(1<<f.fraction-1)
	if exponent > 0 {
		significand |= 1 << f.fraction
	}
	return new(big.Float).SetMantExp(new(big.Float).SetUint64(significand), max(exponent, 1)-int(f.one()>>f.fraction)-f.fraction)
}

func (f format) value(x uint64) float64 {
	size, _ := f.size(x &^ f.sign()).Float64()
	if f.isNaN(x) {
		return math.NaN()
	}
	if x&^f.sign() == f.infinity() {
		size = math.Inf(1)
	}
	return math.Copysign(size, 0.5-float64(x&f.sign()))
}

// precise has room for any sum of products of doubles.
func precise() *big.Float { return new(big.Float).SetPrec(4400) }

// round finds the two numbers around x by bisection, and picks one.
func (f format) round(x *big.Float, mode string) uint64 {
	size, sign := precise().Abs(x), f.sign()*number(x.Signbit())
	if x.IsInf() {
		return sign | f.infinity()
	}
	below := uint64(sort.Search(int(f.infinity()), func(bits int) bool { return f.size(uint64(bits)).Cmp(size) > 0 })) - 1
	middle := precise().Add(f.size(below), f.size(below+1))
	side := precise().Add(size, size).Cmp(middle)
	outwards := map[string]bool{"rn": side > 0 || side == 0 && below%2 == 1, "rm": x.Signbit(), "rp": !x.Signbit()}[mode]
	return sign | (below + number(outwards && f.size(below).Cmp(size) != 0))
}

func (f format) of(x float64) uint64 {
	if math.IsNaN(x) {
		return f.infinity() + 1
	}
	return f.round(big.NewFloat(x), "rn")
}

// An operation is computed exactly, unless it has an operand or a result for which that has no meaning.
type operation struct {
	code    string
	exactly func(r, a, b, c *big.Float) *big.Float
	roughly func(a, b, c float64) float64
}

var operations = []operation{
	{"add.%s.T r, a, b", func(r, a, b, _ *big.Float) *big.Float { return r.Add(a, b) }, func(a, b, _ float64) float64 { return a + b }},
	{"sub.%s.T r, a, b", func(r, a, b, _ *big.Float) *big.Float { return r.Sub(a, b) }, func(a, b, _ float64) float64 { return a - b }},
	{"mul.%s.T r, a, b", func(r, a, b, _ *big.Float) *big.Float { return r.Mul(a, b) }, func(a, b, _ float64) float64 { return a * b }},
	{"fma.%s.T r, a, b, c", func(r, a, b, c *big.Float) *big.Float { return r.Add(precise().Mul(a, b), c) }, math.FMA},
	{"div.%s.T r, a, b", func(r, a, b, _ *big.Float) *big.Float { return r.Quo(a, b) }, func(a, b, _ float64) float64 { return a / b }},
	{"rcp.%s.T r, a", func(r, a, _, _ *big.Float) *big.Float { return r.Quo(big.NewFloat(1), a) }, func(a, _, _ float64) float64 { return 1 / a }},
	{"sqrt.%s.T r, a", func(r, a, _, _ *big.Float) *big.Float { return r.SetPrec(200).Sqrt(a) }, func(a, _, _ float64) float64 { return math.Sqrt(a) }},
}

func (o operation) model(f format, mode string) model {
	toBig := func(x float64) *big.Float { return big.NewFloat(map[bool]float64{true: x}[!math.IsNaN(x)]) }
	return func(x, y, z, _ uint64) uint64 {
		a, b, c := f.value(x), f.value(y), f.value(z)
		if math.IsNaN(o.roughly(a, b, c)) {
			return f.of(math.NaN())
		}
		result := precise()
		if mode == "rm" { // This gives a sum of zero its sign.
			result.SetMode(big.ToNegativeInf)
		}
		return f.round(o.exactly(result, toBig(a), toBig(b), toBig(c)), mode)
	}
}

func orNumber(pick func(a, b float64) float64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		if math.IsNaN(a) || math.IsNaN(b) {
			return []float64{a, b}[number(math.IsNaN(a))]
		}
		return pick(a, b)
	}
}

func saturated(x float64) float64 { return map[bool]float64{true: min(x, 1)}[x > 0] }

func flushed(x float64) float64 {
	return math.Copysign(map[bool]float64{false: x}[math.Abs(x) < 0x1p-126], x)
}

// addExact adds the instructions whose results a double holds.
func (l *formList) addExact(t ptx.Type) {
	f := formats[t]
	for code, want := range map[string]func(a, b float64) float64{
		"abs.T r, a": func(a, _ float64) float64 { return math.Abs(a) }, "neg.T r, a": func(a, _ float64) float64 { return -a },
		"min.T r, a, b": orNumber(math.Min), "max.T r, a, b": orNumber(math.Max),
		"cvt.rni.T.T r, a": func(a, _ float64) float64 { return math.RoundToEven(a) },
		"cvt.rmi.T.T r, a": func(a, _ float64) float64 { return math.Floor(a) },
		"cvt.sat.T.T r, a": func(a, _ float64) float64 { return saturated(a) },
	} {
		l.add(code, t, t, func(a, b, _, _ uint64) uint64 { return f.of(want(f.value(a), f.value(b))) }, t, t)
	}
	for name, holds := range map[string]string{ // for less, equal, greater and unordered
		"eq": "0100", "ne": "1010", "lt": "1000", "le": "1100", "gt": "0010", "ge": "0110", "num": "1110",
		"equ": "0101", "neu": "1011", "ltu": "1001", "leu": "1101", "gtu": "0011", "geu": "0111", "nan": "0001",
	} {
		if t == "bf16" || t == "f64" && name != "ltu" {
			continue
		}
		l.add("setp."+name+".T q, a, b; selp.u32 r, 1, 0, q", t, "u32", func(x, y, _, _ uint64) uint64 {
			a, b := f.value(x), f.value(y)
			return uint64(holds[3-3*number(a < b)-2*number(a == b)-number(a > b)] - '0')
		}, t, t)
	}
}

func (l *formList) addOfSingles() {
	f := formats["f32"]
	for code, want := range map[string]func(a, b float64) float64{
		"copysign.T r, a, b":     func(a, b float64) float64 { return math.Copysign(b, a) },
		"max.NaN.T r, a, b":      func(a, b float64) float64 { return max(a, b) },
		"mul.ftz.T r, a, b":      func(a, b float64) float64 { return flushed(float64(float32(flushed(a) * flushed(b)))) },
		"mul.sat.T r, a, b":      func(a, b float64) float64 { return saturated(a * b) },
		"set.lt.T.T r, a, b":     func(a, b float64) float64 { return float64(number(a < b)) },
		"mad.rn.T r, a, b, -0.0": func(a, b float64) float64 { return a * b },
		"testp.subnormal.T q, a; selp.T r, 1.0, 0f00000000, q": func(a, _ float64) float64 { return float64(number(a != 0 && flushed(a) == 0)) },
	} {
		if code == "copysign.T r, a, b" { // A NaN's sign is lost on the way to a double.
			code, want = "max.T a, a, -1.0; "+code, func(a, b float64) float64 { return math.Copysign(b, orNumber(math.Max)(a, -1)) }
		}
		l.add(code, "f32", "f32", func(a, b, _, _ uint64) uint64 { return f.of(want(f.value(a), f.value(b))) }, "f32", "f32")
	}
	for name, want := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "ex2": math.Exp2, "lg2": math.Log2, "tanh": math.Tanh, "rsqrt": func(a float64) float64 { return 1 / math.Sqrt(a) },
	} {
		l.add(name+".approx.T r, a", "f32", "f32", func(a, _, _, _ uint64) uint64 { return f.of(want(f.value(a))) }, "f32")
		(*l)[len(*l)-1].approximate = true
	}
}

func (l *formList) addConversions(t ptx.Type, mode string) {
	f := formats[t]
	if t != "f64" {
		l.add("cvt."+mode+".T.f64 r, a", t, t, func(a, _, _, _ uint64) uint64 {
			if formats["f64"].isNaN(a) {
				return f.of(math.NaN())
			}
			return f.round(big.NewFloat(math.Float64frombits(a)), mode)
		}, "f64")
	}
	whole := map[string]func(float64) float64{"rn": math.RoundToEven, "rz": math.Trunc, "rm": math.Floor, "rp": math.Ceil}[mode]
	for _, integer := range map[string][]ptx.Type{"rn": {"s8", "u64"}, "rz": {"s32", "u32", "s64"}, "rm": {"s64"}, "rp": {"u16"}}[mode] {
		l.add(fmt.Sprintf("cvt.%s.T.%s r, a", mode, integer), t, t, func(a, _, _, _ uint64) uint64 {
			return f.round(precise().SetInt(exact(a, integer)), mode)
		}, integer)
		l.add(fmt.Sprintf("cvt.%si.%s.T r, a", mode, integer), t, integer, func(a, _, _, _ uint64) uint64 {
			if f.isNaN(a) {
				return number(t == "f64" || integer.Size() == 8) << (integer.Bits() - 1)
			}
			value, _ := big.NewFloat(max(-1e30, min(whole(f.value(a)), 1e30))).Int(nil)
			return clamped(value, integer)
		}, t)
	}
}

func (l *formList) addPairs(t ptx.Type) {
	f, pair := formats[t], t+"x2"
	fused := operations[3].model(f, "rn")
	l.add("fma.rn.T r, a, b, c", pair, pair, func(a, b, c, _ uint64) uint64 {
		return fused(a>>16, b>>16, c>>16, 0)<<16 | fused(a&0xffff, b&0xffff, c&0xffff, 0)
	}, pair, pair, pair)
	l.add("cvt.rn.T.f32 r, a, b", pair, pair, func(a, b, _, _ uint64) uint64 {
		return f.of(formats["f32"].value(a))<<16 | f.of(formats["f32"].value(b))
	}, "f32", "f32")
	l.add("set.gt.u32.T r, a, b", pair, "u32", func(a, b, _, _ uint64) uint64 {
		return 0xffff0000*number(f.value(a>>16) > f.value(b>>16)) | 0xffff*number(f.value(a&0xffff) > f.value(b&0xffff))
	}, pair, pair)
	l.add("cvt.f32.T r, a", t, "f32", func(a, _, _, _ uint64) uint64 { return formats["f32"].of(f.value(a)) }, t)
}

func TestFloatsAsTheManualHasThem(t *testing.T) {
	t.Parallel()
	var l formList
	for t, f := range formats {
		for _, mode := range []string{"rn", "rz", "rm", "rp"} {
			l.addConversions(t, mode)
			for i, o := range operations {
				if f.bits > 16 || mode == "rn" && i <= 3 {
					l.add(fmt.Sprintf(o.code, mode), t, t, o.model(f, mode), t, t, t)
				}
			}
		}
		l.addExact(t)
		if f.bits == 16 {
			l.addPairs(t)
		}
	}
	l.addOfSingles()
	checkForms(t, l.sorted())
}
