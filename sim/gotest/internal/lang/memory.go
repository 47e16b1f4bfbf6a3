package lang

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// access reports an access to the run, if there is one. It does not make its memory
// escape to the heap. What is on the caller's stack is shared with nobody, and is left out.
func access(p unsafe.Pointer, size uintptr, mode trace.Mode, name string) {
	runtime := api.CallerRuntime()
	if runtime != nil && p != nil && size != 0 && !onStack(p) {
		runtime.Access(conceal(p), size, mode, name)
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

// Appended reports the writes of an append of n values, and returns its result.
func Appended[S ~[]E, E any](result S, n int, name string) S {
	accessElements(result[len(result)-n:], trace.Write, name)
	return result
}

// AppendSlice is the built-in append of one slice to another.
func AppendSlice[S ~[]E, E any](s S, more []E, name, moreName string) S {
	return Appended(append(s, ReadElements(more, moreName)...), len(more), name)
}

// Copy is the built-in copy between slices.
func Copy[E any](dst, src []E, dstName, srcName string) int {
	n := copy(dst, src)
	accessElements(src[:n], trace.Read, srcName)
	accessElements(dst[:n], trace.Write, dstName)
	return n
}

// In a statement such as x = f(), Go touches x after the call. So the call's results
// are held while the accesses are reported, as in x = Hold1(f()).Then(func() { Write(&x) }).

//revive:disable:exported
type (
	Held1[A any]    struct{ a A }
	Held2[A, B any] struct {
		a A
		b B
	}
	Held3[A, B, C any] struct {
		a A
		b B
		c C
	}
	Held4[A, B, C, D any] struct {
		a A
		b B
		c C
		d D
	}
)

func Hold1[A any](a A) Held1[A]                       { return Held1[A]{a} }
func Hold2[A, B any](a A, b B) Held2[A, B]            { return Held2[A, B]{a, b} }
func Hold3[A, B, C any](a A, b B, c C) Held3[A, B, C] { return Held3[A, B, C]{a, b, c} }
func Hold4[A, B, C, D any](a A, b B, c C, d D) Held4[A, B, C, D] {
	return Held4[A, B, C, D]{a, b, c, d}
}

func (h Held1[A]) Then(accesses func()) A {
	report(accesses)
	return h.a
}

func (h Held2[A, B]) Then(accesses func()) (A, B) {
	report(accesses)
	return h.a, h.b
}

func (h Held3[A, B, C]) Then(accesses func()) (A, B, C) {
	report(accesses)
	return h.a, h.b, h.c
}

func (h Held4[A, B, C, D]) Then(accesses func()) (A, B, C, D) {
	report(accesses)
	return h.a, h.b, h.c, h.d
}

func report(accesses func()) {
	if api.Simulating() {
		reportSafely(accesses)
	}
}

// reportSafely leaves a nil pointer or a bad index for the statement itself to panic on.
func reportSafely(accesses func()) {
	defer func() { _ = recover() }()
	accesses()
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
