package lang

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// access reports an access to the run, if there is one. It does not make its memory
// escape to the heap. What is on the caller's stack is shared with nobody, and is left out.
func access(p unsafe.Pointer, size uintptr, mode trace.Mode, name string) {
	if p == nil || size == 0 || onStack(p) {
		return
	}
	if runtime := api.CallerRuntime(); runtime != nil {
		runtime.Access(conceal(p), size, mode, name)
	} else {
		running.KeepForKernel(running.Access{Pointer: conceal(p), Size: size, Mode: mode, Name: name})
	}
}

// Read reports a read of a variable, and returns its address. Name is its expression.
func Read[T any](p *T, name string) *T {
	if api.Simulating() {
		access(unsafe.Pointer(p), unsafe.Sizeof(*p), trace.Read, name)
	}
	return p
}

// Write reports a write to a variable, and returns its address.
func Write[T any](p *T, name string) *T {
	if api.Simulating() {
		access(unsafe.Pointer(p), unsafe.Sizeof(*p), trace.Write, name)
	}
	return p
}

// ReadResult is deferred by a function whose named result may be shared. One that never really returns reads nothing.
func ReadResult[T any](p *T, name string) {
	if !Abandoned() {
		Read(p, name)
	}
}

func accessElements[E any](elements []E, mode trace.Mode, name string) {
	if api.Simulating() && len(elements) > 0 {
		access(unsafe.Pointer(&elements[0]), uintptr(len(elements))*unsafe.Sizeof(elements[0]), mode, name)
	}
}

// ReadElements reports a read of all of a slice, and returns it.
func ReadElements[S ~[]E, E any](s S, name string) S {
	accessElements(s, trace.Read, name)
	return s
}

// WriteElements reports a write to all of a slice, and returns it.
func WriteElements[S ~[]E, E any](s S, name string) S {
	accessElements(s, trace.Write, name)
	return s
}

// A LoopVariable is the variable of a for statement in its latest round. The next round has a copy, which reads it.
type LoopVariable struct {
	address unsafe.Pointer
	size    uintptr
}

// InRound is called at the start of each round.
func InRound[T any](v *LoopVariable, p *T) {
	*v = LoopVariable{}
	if api.Simulating() && !onStack(unsafe.Pointer(p)) {
		*v = LoopVariable{conceal(unsafe.Pointer(p)), unsafe.Sizeof(*p)}
	}
}

// Copied is called once the next round has its copy.
func (v *LoopVariable) Copied(name string) {
	if v.address != nil {
		access(v.address, v.size, trace.Read, name)
	}
}
