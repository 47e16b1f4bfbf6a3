package api

import (
	"fmt"
	"math"

	"github.com/x448/float16"
)

// A ReduceOp combines the ranks' elements, in the order of the ranks.
type ReduceOp uint8

// The operators.
const (
	Sum ReduceOp = iota
	Product
	Min
	Max
	Average // the sum, divided by the number of ranks
)

func (op ReduceOp) String() string {
	if op > Average {
		return fmt.Sprintf("ReduceOp(%d)", op)
	}
	return [...]string{"sum", "product", "min", "max", "average"}[op]
}

// Float16 is the bits of an IEEE half-precision number, and is reduced as that.
type Float16 uint16

// BFloat16 is the upper half of the bits of a float32, and is reduced as that.
type BFloat16 uint16

func (x Float16) widen() float32         { return float16.Frombits(uint16(x)).Float32() }
func (Float16) narrow(x float32) Float16 { return Float16(float16.Fromfloat32(x).Bits()) }

func (x BFloat16) widen() float32 { return math.Float32frombits(uint32(x) << 16) }

// narrow rounds to the nearest, and a tie to even.
func (BFloat16) narrow(x float32) BFloat16 {
	if math.IsNaN(float64(x)) {
		return 0x7fff
	}
	bits := math.Float32bits(x)
	return BFloat16((bits + 0x7fff + bits>>16&1) >> 16)
}

// A reducer folds the next rank's elements into a total. Ranks is 0 until the last, and then how many there are.
type reducer func(total, next []byte, ranks int)

func reducerOf[T Number](op ReduceOp) reducer {
	switch any(*new(T)).(type) {
	case Float16:
		return narrowReducer[Float16](op)
	case BFloat16:
		return narrowReducer[BFloat16](op)
	}
	return func(totalBytes, nextBytes []byte, ranks int) {
		total := asElements[T](totalBytes)
		for i, next := range asElements[T](nextBytes) {
			total[i] = combine(op, total[i], next, ranks)
		}
	}
}

type narrowFloat[T any] interface {
	~uint16
	widen() float32
	narrow(float32) T
}

func narrowReducer[T narrowFloat[T]](op ReduceOp) reducer {
	return func(totalBytes, nextBytes []byte, ranks int) {
		total := asElements[T](totalBytes)
		for i, next := range asElements[T](nextBytes) {
			total[i] = next.narrow(combine(op, total[i].widen(), next.widen(), ranks))
		}
	}
}

func combine[T Number](op ReduceOp, total, next T, ranks int) T {
	switch {
	case op == Product:
		return total * next
	case op == Min:
		return min(total, next)
	case op == Max:
		return max(total, next)
	case op == Average && ranks > 0:
		return divide(total+next, ranks)
	}
	return total + next
}

// divide also takes a number of ranks that is too large for T.
func divide[T Number](sum T, ranks int) T {
	if int(T(ranks)) != ranks {
		return T(float64(sum) / float64(ranks))
	}
	return sum / T(ranks)
}
