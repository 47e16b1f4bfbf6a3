// Package running keeps, for one execution, the simulated twin of each real
// channel, mutex and atomic that rewritten code has used.
package running

import (
	"strconv"
	"time"
	"unsafe"

	"github.com/streamsim/streamsim/api"
)

// A Run is the state of rewritten code in one execution.
type Run struct {
	*api.Runtime
	twins    map[key]any
	cleanups []func()
	// Keys gives the keys of maps an order that their addresses do not.
	Keys KeyOrder
	kept keptUses
	// postponed has the accesses whose statements still have calls to make, oldest first.
	postponed map[postponement][]Access
	// goroutines counts those that each go statement has started.
	goroutines map[string]int
}

// A key is the address of a real object. Holding it keeps the object alive, so no other can get the address.
type key struct {
	address unsafe.Pointer
	kind    Kind
}

// A Kind tells apart the objects that may start at one address.
type Kind uint8

// The kinds.
const (
	Channel Kind = iota
	Mutex
	RWMutex
	WaitGroup
	Cond
	Once
	Pool
	Map
	Atomic
	// AtomicUse plus an [api.Use] tells apart what a kernel's goroutines do to an atomic. It must be the last.
	AtomicUse
)

// Current returns the execution whose thread or kernel is calling, or nil.
func Current() *Run {
	runtime := api.CallerRuntime()
	if runtime == nil {
		return nil
	}
	r, known := runtime.State.(*Run)
	if !known {
		r = &Run{Runtime: runtime, twins: map[key]any{}}
		runtime.State, runtime.AtEnd = r, r.end
	}
	return r
}

// Thread returns the execution and the simulated thread that is calling. The thread
// is nil for any other caller, a kernel included, which is to do the real thing.
func Thread() (*Run, *api.Host) {
	r := Current()
	if r == nil {
		api.RefuseIfStray()
		return nil, nil
	}
	return r, r.Host()
}

// Find returns the twin of a real object, or nil.
func Find[T any](r *Run, kind Kind, address unsafe.Pointer) *T {
	twin, _ := r.twins[key{address, kind}].(*T)
	return twin
}

// Set gives a real object its twin.
func Set[T any](r *Run, kind Kind, address unsafe.Pointer, twin *T) {
	r.twins[key{address, kind}] = twin
}

// Twin returns the twin of a real object, which is made at its first use.
func Twin[T any](r *Run, kind Kind, address unsafe.Pointer, create func(*api.Host, ...api.Option) *T) *T {
	twin := Find[T](r, kind, address)
	if twin == nil {
		twin = create(r.Maker(), api.Unowned())
		Set(r, kind, address, twin)
	}
	return twin
}

type postponement struct {
	host *api.Host
	name string
}

// Postpone keeps an access of the caller's.
func (r *Run) Postpone(a Access) {
	if r.postponed == nil {
		r.postponed = map[postponement][]Access{}
	}
	at := postponement{r.Host(), a.Name}
	r.postponed[at] = append(r.postponed[at], a)
}

// Resume takes back the caller's latest access of a name.
func (r *Run) Resume(name string) (a Access) {
	at := postponement{r.Host(), name}
	if kept := r.postponed[at]; len(kept) > 0 {
		a, r.postponed[at] = kept[len(kept)-1], kept[:len(kept)-1]
	}
	return a
}

// Defer calls f when the execution has ended.
func (r *Run) Defer(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *Run) end() {
	r.kept.take()
	for _, cleanup := range r.cleanups {
		cleanup()
	}
}

// epoch is when every execution starts, so that the wall clock reaches none.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Time returns the caller's virtual time.
func (r *Run) Time() time.Time { return epoch.Add(r.Now()).Local() }

// ReadClock is [Run.Time] for the program's own look at the clock.
func (r *Run) ReadClock() time.Time { return epoch.Add(r.Runtime.ReadClock()).Local() }

// NameGoroutine numbers the goroutines of one go statement, from the second.
func (r *Run) NameGoroutine(name string) string {
	if r.goroutines == nil {
		r.goroutines = map[string]int{}
	}
	r.goroutines[name]++
	if name == "" || r.goroutines[name] == 1 {
		return name
	}
	return name + " #" + strconv.Itoa(r.goroutines[name])
}

// Release tells any live run that the caller's past comes before a later Acquire of the object.
func Release[T any](object *T) {
	if api.AnyLiveRun() {
		api.Release(uintptr(unsafe.Pointer(object)))
	}
}

// Acquire comes after a real wait. It tells any live run that the caller follows each Release of the object so far.
func Acquire[T any](object *T) {
	AfterWaiting()
	if api.AnyLiveRun() {
		api.Acquire(uintptr(unsafe.Pointer(object)))
	}
}

// BeforeWaiting lets any live run call the callback that the caller may be about to wait for.
func BeforeWaiting() {
	if api.AnyLiveRun() {
		api.RunCallbacks()
	}
}
