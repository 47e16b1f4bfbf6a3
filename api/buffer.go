package api

import (
	"unsafe"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Number is the types that a collective can reduce.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Element is the types that a buffer can hold.
type Element interface {
	Number | ~bool | ~complex64 | ~complex128
}

// A Buffer is a range of simulated memory, whose every use the checker sees.
// Like a Go slice, it is a small value whose copies share the memory. The zero
// Buffer is the null pointer.
type Buffer[T Element] struct{ region }

// A region is the bytes [lo, hi) of an allocation.
type region struct {
	memory *memory
	lo, hi int64
}

func (g region) size() int64 { return g.hi - g.lo }

func (g region) owner() *run {
	if g.memory == nil {
		return nil
	}
	return g.memory.run
}

func (g region) bytes() []byte { return g.memory.block.Bytes(g.lo, g.hi) }

func sizeOf[T Element]() int64 { return int64(unsafe.Sizeof(*new(T))) }

func asBytes[T Element](elements []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), int64(len(elements))*sizeOf[T]())
}

func asElements[T Element](bytes []byte) []T {
	if len(bytes) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), int64(len(bytes))/sizeOf[T]())
}

// Len returns the number of elements.
func (b Buffer[T]) Len() int { return int(b.size() / sizeOf[T]()) }

// IsNil reports whether b is the null pointer.
func (b Buffer[T]) IsNil() bool { return b.memory == nil }

// Slice returns the elements [lo, hi). A range outside b ends the thread or
// kernel with a finding.
func (b Buffer[T]) Slice(lo, hi int) Buffer[T] {
	if lo < 0 || hi < lo || hi > b.Len() {
		panic(misused("Buffer.Slice", ErrInvalidValue, "[%d:%d] is outside a buffer of length %d", lo, hi, b.Len()))
	}
	return Buffer[T]{region{b.memory, b.lo + int64(lo)*sizeOf[T](), b.lo + int64(hi)*sizeOf[T]()}}
}

// Cast returns the same bytes as elements of another type, for which they must
// be aligned and of a whole number.
func Cast[To, From Element](b Buffer[From]) Buffer[To] {
	if b.size()%sizeOf[To]() != 0 || b.lo%int64(unsafe.Alignof(*new(To))) != 0 {
		panic(misused("Cast", ErrInvalidValue, "%d bytes at offset %d are not whole, aligned elements of %T", b.size(), b.lo, *new(To)))
	}
	return Buffer[To](b)
}

// An Accessor is who touches memory: a [*Kernel], a [*Host], or the argument
// of [Host.Access].
type Accessor interface {
	// access tells the checker, and returns the bytes.
	access(call string, g region, mode trace.Mode) []byte
}

// Read returns the elements, to be read and not written, until a's next call.
// A host thread cannot touch device memory, nor a kernel pageable memory.
func (b Buffer[T]) Read(a Accessor) []T {
	view := b.view("Buffer.Read", a, trace.Read)
	b.noteRead()
	return asElements[T](view)
}

// Write returns the elements, to be written or read, until a's next call. All
// of b counts as written, so slice it first.
func (b Buffer[T]) Write(a Accessor) []T {
	view := b.view("Buffer.Write", a, trace.Write)
	if b.isFollowed() {
		b.noteView(b.memory.run.w.Source.ViewAt(programCounter()), sizeOf[T]())
	}
	return asElements[T](view)
}

// Atomic is [Buffer.Write] for atomic updates, which do not race with each
// other. They have the system's scope, and order nothing; see [Buffer.Publish].
func (b Buffer[T]) Atomic(a Accessor) []T {
	view := b.view("Buffer.Atomic", a, trace.Atomic)
	if b.isFollowed() {
		b.noteView(actors.View{}, sizeOf[T]())
	}
	return asElements[T](view)
}

func (g region) view(call string, a Accessor, mode trace.Mode) []byte {
	switch {
	case a == nil:
		panic(misused(call, ErrInvalidValue, "the accessor is nil"))
	case g.memory == nil:
		return nil
	}
	bytes := a.access(call, g, mode)
	if g.memory.run.runtime != nil && len(bytes) > 0 && &bytes[0] == &g.bytes()[0] {
		g.memory.run.w.Checker.Expose(g.memory.block, g.lo, bytes, true)
	}
	return bytes
}

func (k *Kernel) access(call string, g region, mode trace.Mode) []byte {
	k.admit(call, g.memory, mode).Access(g.memory.block, g.lo, g.hi, mode)
	return g.bytes()
}

// admit ends the kernel unless it may touch m.
func (k *Kernel) admit(call string, m *memory, mode trace.Mode) *actors.Running {
	running, w := k.running(call)
	switch {
	case m.run.w != w || m.run.ended:
		panic(misused(call, ErrInvalidHandle, "the buffer belongs to another run"))
	case m.isHostOnly():
		panic(misused(call, ErrIllegalAddress, "a kernel cannot touch pageable memory"))
	case m.needsGrant(running.Device()):
		k.checkGrant(m, running.Device(), mode, &running.Accessor().Now.Clock)
	}
	return running
}

// Reachable rejects b unless a kernel on s may touch it (A34). It is for front
// ends that know a kernel's arguments at the launch.
func (b Buffer[T]) Reachable(s *Stream) error {
	const call = "Stream.Launch"
	h := s.owner().enter(call)
	defer h.leave()
	switch m := b.memory; {
	case b.owner() != s.run:
		return h.foreign(call, "buffer", b.owner())
	case m.isHostOnly():
		h.step(trace.OpLaunch)
		return h.reject(call, "", ErrInvalidValue, "a kernel cannot touch %v", m.block)
	case m.needsGrant(s.device.index):
		h.step(trace.OpInspect)
		if m.rightOf(s.device.index).access == NoAccess {
			rule, err := m.denial(s.device.index)
			return h.refuse(call, rule, err)
		}
	}
	return nil
}

func (h *Host) access(call string, g region, mode trace.Mode) []byte {
	h = h.owner().enter(call)
	defer h.leave()
	h.step(trace.OpAccess)
	return h.accessInStep(call, g, mode)
}

// accessInStep gives a rejected access memory of its own, so that it has no effect.
func (h *Host) accessInStep(call string, g region, mode trace.Mode) []byte {
	switch m := g.memory; {
	case m.run != h.run:
		_ = h.foreign(call, "buffer", m.run)
	case m.kind == DeviceMemory:
		_ = h.reject(call, "", ErrIllegalAddress, "the host cannot touch %v", m.block)
	default:
		h.run.w.Host().Access(m.block, g.lo, g.hi, mode)
		return g.bytes()
	}
	if g.memory.foreign != nil {
		return nil
	}
	if g.size() >= actors.MappedFrom {
		panic(misused(call, ErrIllegalAddress, "the host cannot touch this buffer"))
	}
	return actors.AlignedBytes(g.size())
}

// Access makes all of f's accesses to host memory in one step. It may make no
// other call. Access takes [Static].
func (h *Host) Access(f func(Accessor), opts ...Option) {
	const call = "Host.Access"
	h = h.owner().enter(call)
	defer h.leave()
	if f == nil {
		panic(misused(call, ErrInvalidValue, "the function is nil"))
	}
	o := h.parse(opts)
	h.step(trace.OpAccess)
	if h.accept(call, o.given, optStatic) != nil {
		return
	}
	if !o.has(optStatic) {
		h.run.w.Journal.Varies()
	}
	h.accessing = h.steps
	defer func() { h.accessing = 0 }()
	actors.WithinStep(func() { f((*oneStep)(h)) })
}

// oneStep is a host inside [Host.Access].
type oneStep Host

func (a *oneStep) access(call string, g region, mode trace.Mode) []byte {
	if a.accessing != a.steps || a.run.ended {
		panic(misused(call, ErrInvalidHandle, "the accessor is used outside its Host.Access, or after another call"))
	}
	return (*Host)(a).accessInStep(call, g, mode)
}
