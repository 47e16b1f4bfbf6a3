package api

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Code that `streamsim go` has rewritten has no Host at hand, so it finds its run by its goroutine.
var (
	rewritten atomic.Bool
	sessions  atomic.Int32 // that are open and not live, in a rewritten program
	bindings  sync.Map     // of *binding, by goroutine
	// lastBinding spares the look-up while one goroutine keeps asking.
	lastBinding atomic.Pointer[binding]
)

// A binding says which run a goroutine works for. With none, the goroutine is hidden from every run.
type binding struct {
	goroutine int64
	run       *run
}

// bind binds the calling goroutine until it calls unbind.
func bind(r *run) (unbind func()) {
	b := &binding{goid.Get(), r}
	outer, nested := bindings.Swap(b.goroutine, b)
	lastBinding.Store(b)
	return func() {
		if nested {
			bindings.Store(b.goroutine, outer)
		} else {
			bindings.Delete(b.goroutine)
		}
		lastBinding.CompareAndSwap(b, nil)
	}
}

func callerBinding() *binding {
	id, last := goid.Get(), lastBinding.Load()
	if last != nil && last.goroutine == id {
		return last
	}
	found, _ := bindings.Load(id)
	b, _ := found.(*binding)
	if b != nil {
		lastBinding.Store(b)
	}
	return b
}

// A Runtime is one execution as rewritten code sees it. Programs have no use for it.
type Runtime struct {
	// State is the rewritten code's own, and AtEnd, if set, is called when the execution has ended.
	State any
	AtEnd func()

	run    *run
	unbind func()
	slowed bool                    // see [Runtime.Slowed]
	random map[scheduler.ID]uint64 // see [Runtime.Random]
}

// DeclareRewritten is called as a rewritten package starts. Programs have no use for it.
func DeclareRewritten() { rewritten.Store(true) }

// Rewritten reports whether the program was built by `streamsim go`.
func Rewritten() bool { return rewritten.Load() }

// Simulating is a quick test, which is false if [CallerRuntime] would return nil to every goroutine.
func Simulating() bool { return sessions.Load() != 0 }

// CallerRuntime returns the execution whose thread or kernel is calling, or nil. A live run has none.
func CallerRuntime() *Runtime {
	if !Simulating() {
		return nil
	}
	b := callerBinding()
	if b == nil || b.run == nil {
		return nil
	}
	return b.run.runtime
}

// Unscheduled calls f, whose goroutines, locks and memory no run sees. It is for
// the code that a test gives the simulator to call, such as a strategy.
func Unscheduled(f func()) {
	if Rewritten() {
		defer bind(nil)()
	}
	f()
}

func (r *run) startRuntime() {
	r.runtime = &Runtime{run: r, unbind: bind(r)}
	sessions.Add(1)
}

func (r *Runtime) end() {
	r.unbind()
	if sessions.Add(-1) == 0 {
		examined.Clear()
	}
	if r.AtEnd != nil {
		r.AtEnd()
	}
}

// Host returns the thread that is calling, or nil if a kernel is.
func (r *Runtime) Host() *Host {
	if r.run.w.InsideWork() {
		return nil
	}
	return r.run.current
}

// Now is [Now], which a kernel may call too.
func (r *Runtime) Now() time.Duration {
	if r.run.w.InsideWork() {
		r.run.w.Shortcuts.ReadClock()
		return r.run.w.Machine.Running().Accessor().Now.Time
	}
	return Now(r.run.current)
}

// Access checks an access to ordinary Go memory, which must not be on a stack. Name is its expression.
func (r *Runtime) Access(p unsafe.Pointer, size uintptr, mode trace.Mode, name string) {
	r.access(actors.PlainAccess{Pointer: p, Size: size, Mode: mode, Name: name})
}

// AccessInKernel is [Runtime.Access] for the running kernel, by a line that is not on the caller's stack.
func (r *Runtime) AccessInKernel(site *Site, p unsafe.Pointer, size uintptr, mode trace.Mode, name string) {
	kernel := r.run.w.Machine.Running().Accessor()
	before := kernel.Site
	kernel.Site = site
	r.Access(p, size, mode, name)
	kernel.Site = before
}

// AccessAtomically checks the atomic operation of the current step against plain accesses.
func (r *Runtime) AccessAtomically(p unsafe.Pointer, size uintptr, writes bool) {
	r.access(actors.PlainAccess{Pointer: p, Size: size, Mode: trace.Atomic, InStep: true, OnlyLoads: !writes})
	if writes {
		r.run.w.Released()
	}
}

func (r *Runtime) access(a actors.PlainAccess) {
	if r.run.w.InsideWork() || r.run.current.unchecked == 0 {
		r.run.w.AccessPlain(a)
	}
}

// Errorf is [Host.Errorf], which a kernel may call too.
func (r *Runtime) Errorf(format string, args ...any) {
	w := r.run.w
	w.Report(trace.Assert, assertion(format, args), "", w.Here())
}

// Ended reports whether the caller only unwinds, since the execution has ended.
func (r *Runtime) Ended() bool { return r.run.w.Stopped() }

// FailNow is [Host.FailNow], which a kernel may call too.
func (r *Runtime) FailNow() { r.run.w.Abort() }

// Abandoned reports whether the caller is a background thread that only unwinds, since the execution has ended.
func (r *Runtime) Abandoned() bool { return r.Ended() && r.run.w.Current().InBackground() }

// IsUnwinding reports whether the value of a panic is the simulator's way of ending a thread.
func (r *Runtime) IsUnwinding(value any) bool { return actors.IsUnwinding(value) }

// BeforeGoexit lets the calling thread end by runtime.Goexit.
func (r *Runtime) BeforeGoexit() {
	if r.run.w.InsideWork() || !r.run.w.MayExit() {
		panic(misused("runtime.Goexit", ErrNotPermitted, "neither a kernel nor a thread under sim.Coroutines can end that way"))
	}
}

// OnCoroutines reports whether threads are coroutines, which may not be locked to an OS thread.
func (r *Runtime) OnCoroutines() bool { return r.run.w.Coroutines }

// Unowned marks a mutex, a channel or the like that is made at its first use, by
// whichever thread comes first. It is for rewritten code and other front ends.
func Unowned() Option { return Option{flag: optUnowned} }

// newUnownedID returns an id that says nothing of who asked, since that differs between executions of one class.
func (r *run) newUnownedID() uint64 {
	r.more().unowned++
	return scheduler.UnnamedObject(r.rare.unowned)
}

// Preload gives a new channel the contents of a real one, which are ordered before everything.
func Preload(c *Chan[any], values []any, closed bool) {
	ch, start := c.get(), actors.ReachedAtStart()
	for _, value := range values {
		ch.buffer = append(ch.buffer, message{value, start})
	}
	ch.sends = len(values)
	if closed {
		ch.closed = start
	}
}

// Leftovers returns what is in a channel's buffer, and whether it is closed. It is for [Runtime.AtEnd].
func Leftovers(c *Chan[any]) (values []any, closed bool) {
	for _, m := range c.get().buffer {
		values = append(values, m.value)
	}
	return values, c.get().closed != nil
}
