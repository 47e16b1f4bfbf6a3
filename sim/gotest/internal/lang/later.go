package lang

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// In f().x = g(), the address comes first and the store last, and f may not be called again. So the
// address is kept meanwhile, as in *WriteLater(&f().x, "f().x") = Hold1(g()).Then(func() { Due("f().x") }).

// ReadLater keeps a read of a variable for [Due], and returns its address.
func ReadLater[T any](p *T, name string) *T {
	if api.Simulating() {
		accessLater(unsafe.Pointer(p), unsafe.Sizeof(*p), trace.Read, name)
	}
	return p
}

// WriteLater keeps a write to a variable for [Due], and returns its address.
func WriteLater[T any](p *T, name string) *T {
	if api.Simulating() {
		accessLater(unsafe.Pointer(p), unsafe.Sizeof(*p), trace.Write, name)
	}
	return p
}

func accessLater(p unsafe.Pointer, size uintptr, mode trace.Mode, name string) {
	r := running.Current()
	switch {
	case r == nil:
		access(p, size, mode, name)
	case onStack(p):
		r.Postpone(running.Access{Name: name})
	default:
		r.Postpone(running.Access{Pointer: conceal(p), Size: size, Mode: mode, Name: name})
	}
}

// Due reports the caller's latest access of a name that it has kept.
func Due(name string) {
	r := running.Current()
	if r != nil {
		a := r.Resume(name)
		access(a.Pointer, a.Size, a.Mode, name)
	}
}
