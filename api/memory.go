package api

import (
	"fmt"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A MemoryKind says where memory is, and so who may touch it.
type MemoryKind uint8

// The kinds of memory.
const (
	DeviceMemory MemoryKind = iota // kernels of its device, and of peers with access
	Pinned                         // the host and every kernel
	Pageable                       // the host alone, unless A64 applies; allocating and freeing it are not runtime calls
	Managed                        // the host and every kernel; it counts against its device's capacity
)

func (k MemoryKind) String() string {
	if k > Managed {
		return fmt.Sprintf("MemoryKind(%d)", k)
	}
	return [...]string{"device", "pinned", "pageable", "managed"}[k]
}

func (k MemoryKind) onDevice() bool { return k == DeviceMemory || k == Managed }

// memory is an allocation, or a loan of part of one.
type memory struct {
	run        *run
	block      *actors.Block
	device     *Device
	foreign    *Foreign
	lender     *memory       // nil for an allocation
	allocated  *actors.Point // the end of its latest stream-ordered allocation
	contents   *contents     // of a loan, if they are followed
	access     *accessList   // of its pool or its mapping, if it has one
	start, end int64
	mappings   int32 // of physical memory, those that have not been undone
	kind       MemoryKind
	gone       bool
	isMapped   bool // it is a mapping, or a loan of part of one
	ordered    bool // it came from AllocAsync
	captured   bool // it came from a captured AllocAsync, so each launch allocates it anew
}

func (m *memory) allocation() *memory {
	for m.lender != nil {
		m = m.lender
	}
	return m
}

// touchLife notes that the current step reads or changes whether m is there.
func (m *memory) touchLife(write bool) {
	m.run.w.Journal.Touch(^m.block.ID, write)
	m.run.w.Journal.About(nil, nil, m.block.Info)
}

// maxBytes bounds one allocation: 16 TiB.
const maxBytes = 1 << 44

// A request is an allocation that has been asked for.
type request struct {
	call     string
	device   *Device
	stream   *Stream // if it is stream-ordered
	branch   *branch // if that stream is capturing
	length   int
	width    int64
	data     []byte // the caller's own memory, if any
	foreign  *Foreign
	pool     *Pool // if it is stream-ordered
	physical bool
}

// Alloc returns n elements of new memory, or [ErrOutOfMemory] (A35). They read
// as zero, though nothing has written them. Alloc takes [Named] and [In].
func Alloc[T Element](d *Device, n int, opts ...Option) (Buffer[T], error) {
	g, err := d.owner().allocate(&request{call: "Alloc", device: d, length: n, width: sizeOf[T]()}, opts)
	return Buffer[T]{g}, err
}

// MustAlloc is [Alloc] for a program that does not handle failure, which then
// ends the thread with a finding.
func MustAlloc[T Element](d *Device, n int, opts ...Option) Buffer[T] {
	b, err := Alloc[T](d, n, opts...)
	if err != nil {
		panic(misusePanic(err))
	}
	return b
}

// AllocAsync returns at once n elements of device memory that exist when s gets
// to this call. Every access must be ordered after that (A38). It takes [Named]
// and [InPool].
//
// In a capture, each launch of the graph allocates the buffer anew, and it must
// be freed, in the graph or outside it, before the next.
func AllocAsync[T Element](s *Stream, n int, opts ...Option) (Buffer[T], error) {
	g, err := s.owner().allocate(&request{call: "AllocAsync", stream: s, length: n, width: sizeOf[T]()}, opts)
	return Buffer[T]{g}, err
}

func (r *run) allocate(q *request, opts []Option) (region, error) {
	h := r.enter(q.call)
	defer h.leave()
	o := h.parse(opts)
	if q.stream != nil {
		q.device = q.stream.device
		if o.pool.owner() == r {
			q.device = o.pool.device
		}
	}
	exhausted := r.injecting && o.kind != Pageable && h.injects(OutOfMemory, q.call, o.name)
	if err := beginAlloc(h, q, &o); err != nil {
		return region{}, err
	}
	size := int64(q.length) * q.width
	if q.data == nil && q.foreign == nil && int64(q.length) > maxBytes/q.width {
		return region{}, h.fail(q.call, because(ErrOutOfMemory, fmt.Sprintf("%d elements pass the limit of %d bytes for a buffer", q.length, int64(maxBytes))))
	}
	if exhausted {
		return region{}, h.fail(q.call, because(ErrOutOfMemory, "injected"))
	}
	if size == 0 {
		return region{}, nil
	}
	if q.branch != nil {
		return region{q.branch.allocate(r.newMemory(q, &o, size)), 0, size}, nil
	}
	if used, ok := q.device.reserve(o.kind, size); !ok {
		return region{}, h.fail(q.call, q.device.noRoom(size, used))
	}
	m := r.newMemory(q, &o, size)
	if q.stream != nil {
		m.allocated = r.w.Machine.BornOn(m.block, &q.stream.queue)
	} else if o.kind != Pageable {
		h.mayBlockOn(trace.OpAlloc, q.device)
	}
	return region{m, 0, size}, nil
}

func beginAlloc(h *Host, q *request, o *options) (err error) {
	allowed := optNamed | optIn
	switch {
	case q.stream != nil:
		allowed = optNamed | optPool
		h.begin(q.call, o.name, trace.OpAllocAsync)
		q.stream.touch(true)
		q.device.touchCapacity(true)
		q.choosePool(o.pool)
		q.branch, err = q.stream.admit(h, q.call)
	case q.physical:
		allowed = optNamed
		h.begin(q.call, o.name, trace.OpAlloc)
		q.device.touchCapacity(true)
		err = q.device.admit(h, q.call)
	case o.kind == Pageable:
		h.step(trace.OpAlloc)
		err = h.checkDevice(q.call, q.device.index)
	default:
		h.begin(q.call, o.name, trace.OpAlloc)
		err = admitUnsafe(h, q.call, q.device, o.kind)
	}
	switch {
	case err != nil:
		return err
	case o.has(optPool) && o.pool.owner() != h.run:
		return h.foreign(q.call, "pool", o.pool.owner())
	case q.pool != nil && (q.pool.life != alive || !h.run.hasDevice(q.device.index)):
		return q.pool.admit(h, q.call)
	case q.length < 0, q.length == 0 && q.physical:
		return h.reject(q.call, "A35", ErrInvalidValue, "the length is %d", q.length)
	case o.kind > Managed:
		return h.reject(q.call, "", ErrInvalidValue, "there is no %v", o.kind)
	}
	return h.accept(q.call, o.given, allowed)
}

// choosePool takes the pool that the call names, or else the device's current one.
func (q *request) choosePool(named *Pool) {
	q.pool = named
	if named.owner() != q.device.run {
		q.pool = q.device.currentPool(false)
	}
	q.pool.touch(false)
}

// admitUnsafe makes the checks of an allocation or a free, which a capture may
// forbid (A48). It first tells the search what the call depends on.
func admitUnsafe(h *Host, call string, d *Device, kind MemoryKind) error {
	h.run.readCaptures()
	if kind.onDevice() {
		d.touchCapacity(true)
	}
	if err := d.admit(h, call); err != nil {
		return err
	}
	return rejectUnsafe(h, call)
}

func (d *Device) reserve(kind MemoryKind, bytes int64) (used int64, ok bool) {
	if d.run.w.Capacity == 0 || !kind.onDevice() {
		return 0, true
	}
	return d.run.w.Machine.Reserve(d.index, bytes)
}

func (d *Device) noRoom(size, used int64) error {
	return because(ErrOutOfMemory, fmt.Sprintf("device %d has no room for %d bytes, with %d of %d in use", d.index, size, used, d.run.w.Capacity))
}

func (r *run) newMemory(q *request, o *options, size int64) *memory {
	a := new(struct {
		memory
		actors.Allocation
	})
	r.w.Checker.Allocate(&a.Allocation, &actors.BlockSpec{
		Name: o.name, Memory: o.kind.String(), Device: q.device.index, Size: size, Data: q.data, Written: q.data != nil || q.foreign != nil,
		Foreign: q.foreign != nil, Private: q.foreign != nil && q.foreign.Private, Read: q.foreign.reader(), SystemMemory: r.w.SystemMemory,
	})
	a.memory = memory{run: r, block: &a.Block, device: q.device, foreign: q.foreign, end: size, kind: o.kind, ordered: q.stream != nil}
	if q.pool != nil && !r.replaysVersion1() {
		a.access = &q.pool.access
	}
	if q.data != nil {
		r.noteAdoption(q, &a.memory)
	}
	r.w.Journal.About(nil, nil, a.Info)
	r.acquire(a.ID, "buffer", a.Info)
	if size >= actors.MappedFrom {
		if r.more().mapped == nil {
			r.rare.mapped = map[*memory]bool{}
		}
		r.rare.mapped[&a.memory] = true
	}
	return &a.memory
}

// Attributes say where a buffer is.
type Attributes struct {
	Kind   MemoryKind
	Device int // the one that it was allocated on or for
	// Allocation identifies the allocation, or the loan, in every execution that has it.
	Allocation uint64
	Offset     int64 // of the buffer in that, in bytes
	Size       int64 // of that, in bytes
}

// Attributes returns where b is. It rejects null, and memory that has been freed.
func (b Buffer[T]) Attributes() (Attributes, error) {
	const call = "Buffer.Attributes"
	if b.IsNil() {
		return Attributes{}, &callError{call, actors.CallerSite(), because(ErrInvalidValue, "the buffer is null")}
	}
	m := b.memory
	h := m.run.enter(call)
	defer h.leave()
	h.step(trace.OpInspect)
	m.touchLife(false)
	if m.gone && !m.captured {
		return Attributes{}, h.reject(call, "A35", ErrInvalidValue, "%v has been freed", m.block)
	}
	return Attributes{m.kind, m.device.index, m.block.ID, b.lo - m.start, m.end - m.start}, nil
}

// Forget drops the checker's history of b's bytes. It is for adopted memory
// that has found a new use behind the simulator's back.
func (b Buffer[T]) Forget() {
	if b.IsNil() {
		return
	}
	m := b.memory
	h := m.run.enter("Buffer.Forget")
	defer h.leave()
	if !m.run.w.Live {
		h.step(trace.OpAccess)
	}
	m.run.w.Checker.Forget(m.block, b.lo, b.hi)
}

// Inherit gives b, which is all of some newly adopted memory, the history of
// earlier, which is as long and was the buffer of the same bytes until now.
func (b Buffer[T]) Inherit(earlier Buffer[T]) {
	h := b.owner().enter("Buffer.Inherit")
	defer h.leave()
	h.step(trace.OpAccess)
	h.run.w.Checker.Inherit(b.memory.block, earlier.memory.block, earlier.lo)
}

// users returns the device whose work a free of m waits for, or nil if that is every device.
func (m *memory) users() *Device {
	if m.kind == DeviceMemory {
		return m.device
	}
	return nil
}
