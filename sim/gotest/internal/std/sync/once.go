package sync

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A Once is a sync.Once.
type Once struct {
	real sync.Once
	used atomic.Bool // so that one which has been overwritten with a zero Once gets a new twin
}

type onceTwin struct {
	turn     *api.Shared[struct{}]
	finished *api.Flag
	passed   map[*api.Host]bool // the threads that know it to be done, and need no step to ask again

	claimed, byKernel, done bool
	end                     api.Mark // of the first call
}

func (o *Once) twin(r *running.Run) *onceTwin {
	noteUse(o, "a sync.Once")
	if !o.used.Swap(true) {
		running.Set[onceTwin](r, running.Once, unsafe.Pointer(o), nil)
	}
	return running.Twin(r, running.Once, unsafe.Pointer(o), func(h *api.Host, opts ...api.Option) *onceTwin {
		return &onceTwin{turn: api.NewShared(h, struct{}{}, opts...), finished: api.NewFlag(h, opts...), passed: map[*api.Host]bool{}}
	})
}

// Do is Once.Do. A simulation takes the same steps whether or not an earlier execution has called f.
func (o *Once) Do(f func()) {
	r, h := running.Thread()
	switch {
	case h != nil:
		o.doInThread(r, h, f)
	case r != nil:
		o.doInKernel(r, f)
	default:
		o.doReally(f)
	}
}

func (o *Once) doReally(f func()) {
	o.real.Do(func() {
		defer running.Release(o)
		f()
	})
	running.Acquire(o)
	kernel, inKernel := running.KernelOf(nil)
	if inKernel {
		kernel.DoOnce(running.Once, unsafe.Pointer(o), func(r *running.Run) { o.doInKernel(r, func() {}) })
	}
}

func (o *Once) doInThread(r *running.Run, h *api.Host, f func()) {
	twin := o.twin(r)
	if twin.passed[h] {
		return
	}
	twin.turn.Update(func(*struct{}) {})
	switch {
	case !twin.claimed:
		defer twin.finished.Signal()
		o.doFirst(r, twin, f)
	case twin.byKernel:
		r.After(twin.end)
	default:
		twin.finished.Await()
	}
	twin.passed[h] = true
}

func (o *Once) doInKernel(r *running.Run, f func()) {
	twin := o.twin(r)
	switch {
	case !twin.claimed:
		r.KernelUses(twin.turn, api.Updates)
		twin.byKernel = true
		o.doFirst(r, twin, f)
	case twin.done:
		r.KernelUses(twin.turn, api.Loads)
		r.After(twin.end)
	default:
		r.RefuseWait("Once.Do", "a goroutine is still in the first call")
	}
}

func (o *Once) doFirst(r *running.Run, twin *onceTwin, f func()) {
	twin.claimed = true
	defer func() { twin.done, twin.end = true, r.Mark() }()
	o.real.Do(f)
}

// OnceFunc is sync.OnceFunc.
func OnceFunc(f func()) func() {
	var once Once
	real := sync.OnceFunc(f)
	return func() {
		once.Do(real)
		real() // which panics again if f did
	}
}

// OnceValue is sync.OnceValue.
func OnceValue[T any](f func() T) func() T {
	var value T
	once := OnceFunc(func() { value = f() })
	return func() T {
		once()
		return value
	}
}

// OnceValues is sync.OnceValues.
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var first T1
	var second T2
	once := OnceFunc(func() { first, second = f() })
	return func() (T1, T2) {
		once()
		return first, second
	}
}
