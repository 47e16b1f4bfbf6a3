package sync

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/lang"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// A WaitGroup is a sync.WaitGroup.
type WaitGroup struct{ real sync.WaitGroup }

func (g *WaitGroup) twin(r *running.Run) *api.WaitGroup {
	return running.Twin(r, running.WaitGroup, unsafe.Pointer(g), api.NewWaitGroup)
}

// Add is WaitGroup.Add.
func (g *WaitGroup) Add(delta int) {
	r, h := running.Thread()
	if h == nil {
		if delta < 0 {
			running.Release(g)
		}
		g.real.Add(delta)
	} else if delta >= 0 {
		_ = g.twin(r).Add(delta)
	} else if h.Try(func() error { return g.twin(r).Add(delta) }) != nil {
		panic("sync: negative WaitGroup counter")
	}
}

// Done is WaitGroup.Done.
func (g *WaitGroup) Done() { g.Add(-1) }

// Wait is WaitGroup.Wait.
func (g *WaitGroup) Wait() {
	r, h := running.Thread()
	if h == nil {
		running.BeforeWaiting()
		g.real.Wait()
		running.Acquire(g)
		return
	}
	g.twin(r).Wait()
}

// Go is WaitGroup.Go.
func (g *WaitGroup) Go(f func()) {
	g.Add(1)
	real := lang.Go("", func() {
		defer func() {
			// A task that panics is not done, or its waiter could end the process before the panic does.
			failure := recover()
			if failure != nil {
				panic(failure)
			}
			g.Done()
		}()
		f()
	})
	if real != nil {
		go real()
	}
}

// A Cond is a sync.Cond.
type Cond struct {
	L sync.Locker

	real  sync.Cond
	setUp sync.Once
}

// NewCond is sync.NewCond.
func NewCond(l sync.Locker) *Cond { return &Cond{L: l} }

// currentLocker is whatever L is at the time.
type currentLocker Cond

func (c *currentLocker) Lock() { c.L.Lock() }

func (c *currentLocker) Unlock() {
	c.L.Unlock()
	running.BeforeWaiting() // not sooner, since a callback may need the lock
}

type simulatedLocker struct{ sync.Locker }

func (l simulatedLocker) Unlock() error {
	l.Locker.Unlock()
	return nil
}

func (c *Cond) twin(r *running.Run) *api.Cond {
	return running.Twin(r, running.Cond, unsafe.Pointer(c), api.NewCond)
}

// Wait is Cond.Wait.
func (c *Cond) Wait() {
	r, h := running.Thread()
	if h != nil {
		_ = c.twin(r).Wait(simulatedLocker{c.L})
		return
	}
	c.setUp.Do(func() { c.real.L = (*currentLocker)(c) })
	c.real.Wait()
	running.Acquire(c)
}

// Signal is Cond.Signal.
func (c *Cond) Signal() {
	r, h := running.Thread()
	if h != nil {
		c.twin(r).Signal()
		return
	}
	running.Release(c)
	c.real.Signal()
}

// Broadcast is Cond.Broadcast.
func (c *Cond) Broadcast() {
	r, h := running.Thread()
	if h != nil {
		c.twin(r).Broadcast()
		return
	}
	running.Release(c)
	c.real.Broadcast()
}

// A Once is a sync.Once.
type Once struct {
	real sync.Once
	used atomic.Bool // so that one which has been overwritten with a zero Once gets a new twin
}

type onceTwin struct {
	claimed  *api.Shared[bool]
	finished *api.Flag
	passed   map[*api.Host]bool // the threads that know it to be done, and need no step to ask again
}

func newOnceTwin(h *api.Host, opts ...api.Option) *onceTwin {
	return &onceTwin{api.NewShared(h, false, opts...), api.NewFlag(h, opts...), map[*api.Host]bool{}}
}

// Do is Once.Do. A simulation takes the same steps whether or not an earlier execution has called f.
func (o *Once) Do(f func()) {
	r, h := running.Thread()
	if h == nil {
		o.real.Do(func() {
			defer running.Release(o)
			f()
		})
		running.Acquire(o)
		return
	}
	if !o.used.Swap(true) {
		running.Set[onceTwin](r, running.Once, unsafe.Pointer(o), nil)
	}
	twin := running.Twin(r, running.Once, unsafe.Pointer(o), newOnceTwin)
	if twin.passed[h] {
		return
	}
	first := false
	twin.claimed.Update(func(claimed *bool) { first, *claimed = !*claimed, true })
	if first {
		defer twin.finished.Signal()
		o.real.Do(f)
	} else {
		twin.finished.Await()
	}
	twin.passed[h] = true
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
