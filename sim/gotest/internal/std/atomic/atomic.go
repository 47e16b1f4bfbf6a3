// Package atomic stands in for sync/atomic. The values stay in real memory. On a
// simulated thread, each operation first takes the step of a variable from api.
package atomic

import (
	"sync/atomic"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

const (
	load       = api.Loads
	store      = api.Stores
	update     = api.Updates
	accumulate = api.Accumulates // an add whose result is dropped
)

func twinOf(r *running.Run, p unsafe.Pointer) *api.Var[struct{}] {
	return running.Twin(r, running.Atomic, p, func(h *api.Host, opts ...api.Option) *api.Var[struct{}] {
		return api.NewVar(h, struct{}{}, opts...)
	})
}

// begin comes before each real operation. No other simulated thread can move between the two.
func begin[T any](p *T, use api.Use) {
	if p == nil || !api.Simulating() && !api.AnyLiveRun() {
		return
	}
	address, size := unsafe.Pointer(p), unsafe.Sizeof(*p)
	r, h := running.Thread()
	if h == nil {
		beginInAnyKernel(r, address, size, use)
		if use != load {
			running.Release(p)
		}
		return
	}
	twin := twinOf(r, address)
	switch use {
	case load:
		twin.Load()
	case store:
		twin.Store(struct{}{})
	case accumulate:
		twin.Accumulate(func(*struct{}) {})
	case update:
		twin.Update(func(*struct{}) {})
	}
	r.AccessAtomically(address, size, use != load)
}

func beginInAnyKernel(r *running.Run, address unsafe.Pointer, size uintptr, use api.Use) {
	kernel, inKernel := running.KernelOf(r)
	if !inKernel {
		return
	}
	kernel.DoOnce(running.AtomicUse+running.Kind(use), address, func(r *running.Run) {
		r.KernelUses(twinOf(r, address), use)
		r.AccessAtomically(address, size, use != load)
	})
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

// swapIfWith loads first on a simulated thread. A failure is then a poll, so a loop that spins on one is finite.
func swapIfWith[T comparable](p *T, old, value T, realLoad func(*T) T, real func(*T, T, T) bool) bool {
	_, h := running.Thread()
	if h != nil && loadWith(p, realLoad) != old {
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
