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
type WaitGroup struct {
	real sync.WaitGroup
	// inKernels is the part of the count that kernels have added, for their own goroutines.
	inKernels atomic.Int64
	// latest goes along when the group is copied, and is lost when it is overwritten, as Go's own count is.
	latest atomic.Pointer[groupCount]
}

type groupCount struct {
	run   *running.Run
	group *WaitGroup
	count int
}

type groupTwin struct {
	*api.WaitGroup
	count int
}

func (g *WaitGroup) twin(r *running.Run) *groupTwin {
	noteUse(g, "a sync.WaitGroup")
	latest := g.latest.Load()
	twin := running.Find[groupTwin](r, running.WaitGroup, unsafe.Pointer(g))
	isCopy := latest != nil && latest.run == r && latest.group != g
	if twin != nil && latest != nil && !isCopy {
		return twin
	}
	twin = &groupTwin{WaitGroup: api.NewWaitGroup(r.Maker(), api.Unowned())}
	running.Set(r, running.WaitGroup, unsafe.Pointer(g), twin)
	g.latest.Store(&groupCount{r, g, 0})
	if isCopy && latest.count > 0 && r.Host() != nil {
		_ = g.change(r, twin, latest.count).Add(latest.count)
	}
	return twin
}

// change comes before a change of the twin's count, and returns the twin.
func (g *WaitGroup) change(r *running.Run, twin *groupTwin, delta int) *api.WaitGroup {
	twin.count += delta
	g.latest.Store(&groupCount{r, g, twin.count})
	return twin.WaitGroup
}

const negativeCount = "sync: negative WaitGroup counter"

// Add is WaitGroup.Add.
func (g *WaitGroup) Add(delta int) {
	r, h := running.Thread()
	switch {
	case h == nil:
		g.addReally(r, delta)
	case delta >= 0:
		_ = g.change(r, g.twin(r), delta).Add(delta)
	case h.Try(func() error { return g.change(r, g.twin(r), delta).Add(delta) }) != nil:
		panic(negativeCount)
	}
}

// addReally is for a caller that is no thread. A kernel may end a task that a thread has added.
func (g *WaitGroup) addReally(r *running.Run, delta int) {
	kernel, inKernel := running.KernelOf(r)
	if inKernel && g.inKernels.Add(int64(delta)) < 0 {
		g.inKernels.Add(-int64(delta))
		kernel.Do(func(r *running.Run) {
			if !r.KernelLowers(g.change(r, g.twin(r), delta), -delta) {
				panic(negativeCount)
			}
		})
		return
	}
	if delta < 0 {
		running.Release(g)
	}
	g.real.Add(delta)
}

// Done is WaitGroup.Done.
func (g *WaitGroup) Done() { g.Add(-1) }

// Wait is WaitGroup.Wait.
func (g *WaitGroup) Wait() {
	r, h := running.Thread()
	if h == nil {
		if r != nil && running.Find[groupTwin](r, running.WaitGroup, unsafe.Pointer(g)) != nil {
			r.RefuseWait("WaitGroup.Wait", "goroutines outside it use this wait group")
		}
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

// hasTwin reports whether a kernel is using the condition of threads, which api then refuses.
func (c *Cond) hasTwin(r *running.Run) bool {
	return r != nil && running.Find[api.Cond](r, running.Cond, unsafe.Pointer(c)) != nil
}

// Wait is Cond.Wait.
func (c *Cond) Wait() {
	r, h := running.Thread()
	if h != nil || c.hasTwin(r) {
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
	if h != nil || c.hasTwin(r) {
		c.twin(r).Signal()
		return
	}
	running.Release(c)
	c.real.Signal()
}

// Broadcast is Cond.Broadcast.
func (c *Cond) Broadcast() {
	r, h := running.Thread()
	if h != nil || c.hasTwin(r) {
		c.twin(r).Broadcast()
		return
	}
	running.Release(c)
	c.real.Broadcast()
}
