package litmus

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
)

// An interpreter holds what the names are bound to, in one execution of a program.
type interpreter struct {
	handles   table[handle]
	buffers   table[buffer]
	registers table[int64]
	threads   table[*api.Thread]
	comms     table[*api.Comm]
	graphs    table[graph]
	flags     []*api.Flag
	mutexes   []*api.Mutex
	allocator *caching.Allocator
}

// newInterpreter makes all that threads share before any starts, so that every
// execution gives it the same identity.
func newInterpreter(h *api.Host, p *Program) *interpreter {
	x := &interpreter{
		handles:   newTable[handle](h, p.vars[handles]),
		buffers:   newTable[buffer](h, p.vars[buffers]),
		registers: newTable[int64](h, p.vars[registers]),
		threads:   newTable[*api.Thread](h, p.vars[threads]),
		comms:     newTable[*api.Comm](h, p.vars[comms]),
		graphs:    newTable[graph](h, p.vars[graphs]),
	}
	for _, v := range p.vars[registers] {
		h.Observe(v.name, 0)
	}
	for _, v := range p.vars[flags] {
		h.At(v.site)
		x.flags = append(x.flags, api.NewFlag(h, api.Named(v.name)))
	}
	for _, v := range p.vars[mutexes] {
		h.At(v.site)
		x.mutexes = append(x.mutexes, api.NewMutex(h, api.Named(v.name)))
	}
	if p.firstAlloc != nil {
		h.At(p.firstAlloc)
		x.allocator = caching.New(h, caching.ExactSize())
	}
	return x
}

// run drops the errors of the calls that it makes: a rejected call is already
// a finding, and the program goes on without it.
func (x *interpreter) run(h *api.Host, code []instruction) {
	for _, in := range code {
		h.At(in.site)
		in.run(x, h)
	}
}

// A table holds the bindings of one namespace. A zero T is unbound.
type table[T any] []struct {
	plain  T
	shared *api.Shared[T]
}

func newTable[T any](h *api.Host, vars []*variable) table[T] {
	t := make(table[T], len(vars))
	for i, v := range vars {
		if v.shared {
			h.At(v.site)
			t[i].shared = api.NewShared(h, t[i].plain, api.Named(v.name))
		}
	}
	return t
}

func (t table[T]) load(v *variable) T {
	if v.shared {
		return t[v.slot].shared.Load()
	}
	return t[v.slot].plain
}

func (t table[T]) store(v *variable, value T) {
	if v.shared {
		t[v.slot].shared.Update(func(binding *T) { *binding = value })
		return
	}
	t[v.slot].plain = value
}

// bound returns the binding of v. With none it reports misuse, as the runtime
// would for a null handle.
func bound[T comparable](h *api.Host, t table[T], v *variable) (T, bool) {
	var unbound T
	value := t.load(v)
	if value == unbound {
		reject(h, v, api.ErrInvalidHandle, "its declaration has not run, or has failed")
	}
	return value, value != unbound
}

func reject(h *api.Host, v *variable, code api.Code, format string, args ...any) {
	_ = h.Misuse("use of "+v.name, fmt.Errorf("%s (%w)", fmt.Sprintf(format, args...), code))
}

// A handle is an *api.Stream or an *api.Event.
type handle interface {
	Synchronize() error
	Poll() error
	Destroy() error
}

// handle returns nil after reporting misuse, as do stream and event.
func (x *interpreter) handle(h *api.Host, v *variable) handle {
	if v == nil {
		return h.CurrentDevice().LegacyStream()
	}
	binding, _ := bound(h, x.handles, v)
	return binding
}

func (x *interpreter) stream(h *api.Host, v *variable) *api.Stream {
	return handleAs[*api.Stream](x, h, v, "it is an event here, not a stream")
}

func (x *interpreter) event(h *api.Host, v *variable) *api.Event {
	return handleAs[*api.Event](x, h, v, "it is a stream here, not an event")
}

func handleAs[T handle](x *interpreter, h *api.Host, v *variable, otherwise string) T {
	binding := x.handle(h, v)
	wanted, ok := binding.(T)
	if binding != nil && !ok {
		reject(h, v, api.ErrInvalidHandle, "%s", otherwise)
	}
	return wanted
}

// A graph is what `capture` bound a name to.
type graph struct {
	*api.Graph     // nil if the capture was spoiled
	line       int // of the capture
}

// A buffer is what `buffer` or `alloc` bound a name to.
type buffer struct {
	cells    api.Buffer[int64]
	onDevice bool
	block    *caching.Block[int64] // nil unless it came from alloc
}

// place returns the buffer of p with its cells cut down to p.
func (x *interpreter) place(h *api.Host, p place) (buffer, bool) {
	b, ok := bound(h, x.buffers, p.buffer)
	if !ok || p.hi == 0 {
		return b, ok
	}
	if p.hi > b.cells.Len() {
		reject(h, p.buffer, api.ErrInvalidValue, "it has %s here, so %v is out of range", cells(b.cells.Len()), p)
		return b, false
	}
	b.cells = b.cells.Slice(p.lo, p.hi)
	return b, true
}

// fits reports misuse unless the cells of p have the wanted length.
func fits(h *api.Host, p place, b buffer, want int) bool {
	if b.cells.Len() != want {
		reject(h, p.buffer, api.ErrInvalidValue, "%v has %s here, not %d", p, cells(b.cells.Len()), want)
	}
	return b.cells.Len() == want
}

func (x *interpreter) setRegister(h *api.Host, v *variable, value int64) {
	x.registers.store(v, value)
	h.Observe(v.name, value)
}
