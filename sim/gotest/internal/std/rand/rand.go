// Package rand stands in for the global generator of math/rand, whose numbers in a simulation are the same in every execution.
package rand

import (
	"math/rand"

	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A source has no state, so any goroutine may use the one generator.
type source struct{}

var global = rand.New(source{})

func (source) Seed(int64) {}

func (source) Int63() int64 {
	r := running.Current()
	if r == nil {
		return rand.Int63()
	}
	return int64(r.Random() >> 1)
}

func (source) Uint64() uint64 {
	r := running.Current()
	if r == nil {
		return rand.Uint64()
	}
	return r.Random()
}

// Read is rand.Read.
func Read(p []byte) (n int, err error) {
	if running.Current() == nil {
		return rand.Read(p) //nolint:staticcheck // The program has called it.
	}
	return rand.New(source{}).Read(p)
}

// Each of these is the function of the same name in math/rand.
//
//revive:disable:exported

func ExpFloat64() float64                { return global.ExpFloat64() }
func Float32() float32                   { return global.Float32() }
func Float64() float64                   { return global.Float64() }
func Int() int                           { return global.Int() }
func Int31() int32                       { return global.Int31() }
func Int31n(n int32) int32               { return global.Int31n(n) }
func Int63() int64                       { return global.Int63() }
func Int63n(n int64) int64               { return global.Int63n(n) }
func Intn(n int) int                     { return global.Intn(n) }
func NormFloat64() float64               { return global.NormFloat64() }
func Perm(n int) []int                   { return global.Perm(n) }
func Shuffle(n int, swap func(i, j int)) { global.Shuffle(n, swap) }
func Uint32() uint32                     { return global.Uint32() }
func Uint64() uint64                     { return global.Uint64() }
