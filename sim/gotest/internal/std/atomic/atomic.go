// Package atomic stands in for sync/atomic. The values stay in real memory. On a
// simulated thread, each operation first takes the step of a variable from api.
package atomic

import (
	"sync/atomic"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

type operation uint8

const (
	load operation = iota
	store
	update
	accumulate // an add whose result is dropped
)

// begin comes before each real operation. No other simulated thread can move between the two.
func begin[T any](p *T, op operation) (simulated bool) {
	if !api.Simulating() && !api.AnyLiveRun() {
		return false
	}
	r, h := running.Thread()
	if h == nil || p == nil {
		if op != load {
			running.Release(p)
		}
		return false
	}
	twin := running.Twin(r, running.Atomic, unsafe.Pointer(p), func(h *api.Host, opts ...api.Option) *api.Var[struct{}] {
		return api.NewVar(h, struct{}{}, opts...)
	})
	switch op {
	case load:
		twin.Load()
	case store:
		twin.Store(struct{}{})
	case accumulate:
		twin.Accumulate(func(*struct{}) {})
	case update:
		twin.Update(func(*struct{}) {})
	}
	r.AccessAtomically(unsafe.Pointer(p), unsafe.Sizeof(*p), op != load)
	return true
}

// seen comes after each real operation that reads.
func seen[T, R any](p *T, result R) R {
	running.Acquire(p)
	return result
}

func loadWith[T any](p *T, real func(*T) T) T {
	begin(p, load)
	return seen(p, real(p))
}

func storeWith[T any](p *T, value T, real func(*T, T)) {
	begin(p, store)
	real(p, value)
}

func updateWith[T any](p *T, operand T, real func(*T, T) T) T {
	begin(p, update)
	return seen(p, real(p, operand))
}

func accumulateWith[T any](p *T, delta T, real func(*T, T) T) {
	begin(p, accumulate)
	seen(p, real(p, delta))
}

// swapIfWith loads first in a simulation. A failure is then a poll, so a loop that spins on one is finite.
func swapIfWith[T comparable](p *T, old, value T, realLoad func(*T) T, real func(*T, T, T) bool) bool {
	if begin(p, load) && realLoad(p) != old {
		return false
	}
	begin(p, update)
	return seen(p, real(p, old, value))
}

// A Value is an atomic.Value.
type Value struct{ real atomic.Value }

// Load is Value.Load.
func (v *Value) Load() any {
	begin(v, load)
	return seen(v, v.real.Load())
}

// Store is Value.Store.
func (v *Value) Store(value any) {
	begin(v, store)
	v.real.Store(value)
}

// Swap is Value.Swap.
func (v *Value) Swap(value any) (old any) {
	begin(v, update)
	return seen(v, v.real.Swap(value))
}

// CompareAndSwap is Value.CompareAndSwap.
func (v *Value) CompareAndSwap(old, value any) bool {
	begin(v, update)
	return seen(v, v.real.CompareAndSwap(old, value))
}
