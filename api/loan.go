package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Lend is for allocators: it returns b's bytes as a block with a name and a
// life of its own. The history of the bytes carries over, so a clash with an
// earlier holder is a race that names both (C18). Lend takes [Named], [From] and [GraphOwned].
func (b Buffer[T]) Lend(opts ...Option) Buffer[T] {
	const call = "Buffer.Lend"
	if b.IsNil() {
		return b
	}
	m := b.memory
	h := m.run.enter(call)
	defer h.leave()
	r, o := m.run, h.parse(opts)
	_ = h.accept(call, o.given, optNamed|optFrom|optGraphOwned)
	loan := new(struct {
		memory
		actors.Block
	})
	spec := actors.BlockSpec{Name: o.name, Memory: m.kind.String(), Device: m.device.index, Size: b.size()}
	r.w.Checker.Lend(&loan.Block, m.block, &spec, o.has(optGraphOwned))
	if o.cache != nil && !r.replaysVersion1() {
		o.cache.offers.Admit(&loan.Block)
	}
	loan.memory = memory{run: r, block: &loan.Block, device: m.device, lender: m, start: b.lo, end: b.hi, kind: m.kind, access: m.access, isMapped: m.isMapped}
	if r.fencesPending {
		h.followLoan(&loan.memory, o.cache)
	}
	// What an allocator keeps cached is no leak, but what it has lent can be.
	r.release(m.block.ID)
	r.acquire(loan.ID, "block", loan.Info)
	return Buffer[T]{region{&loan.memory, b.lo, b.hi}}
}

// Release ends a loan. Work enqueued before may still use the block; any other
// access is a use after free.
func (b Buffer[T]) Release() error {
	const call = "Buffer.Release"
	if b.IsNil() {
		return nil
	}
	m := b.memory
	h := m.run.enter(call)
	defer h.leave()
	h.step(trace.OpRelease)
	m.touchLife(true)
	switch {
	case m.lender == nil || m.isMapping():
		return h.reject(call, "", ErrInvalidValue, "%v is not on loan from an allocator", m.block)
	case m.gone:
		return h.reject(call, "C18", ErrInvalidValue, "%v has already been released", m.block)
	}
	m.gone = true
	m.run.release(m.block.ID)
	m.run.w.Host().End(m.block, actors.Released, "C18", nil)
	return nil
}

// ReusableOn says that a released loan could have a new holder, whose work
// would follow this thread, the work that s holds now, and the current records
// of the events. An access that is not ordered before all that is reported as a
// race with that holder. The stream may be nil. It orders nothing.
func (b Buffer[T]) ReusableOn(s *Stream, after ...*Event) error {
	if b.IsNil() {
		return nil
	}
	return b.memory.reusableOn(s, after)
}

func (m *memory) reusableOn(s *Stream, after []*Event) error {
	const call = "Buffer.ReusableOn"
	r := m.run
	h := r.enter(call)
	defer h.leave()
	h.step(trace.OpReuse)
	if s != nil && s.run != r {
		return h.foreign(call, "stream", s.run)
	}
	for _, e := range after {
		if e.owner() != r {
			return h.foreign(call, "event", e.owner())
		}
		e.touch(false)
	}
	var dependencies []actors.Dependency
	follow := func(points []*actors.Point) {
		for _, p := range points {
			dependencies = append(dependencies, actors.Dependency{Point: p, Kind: trace.EdgeWait})
		}
	}
	spec := actors.StreamSpec{Name: "of the next holder", Kind: actors.Internal}
	if s != nil {
		s.touch(false)
		if err := s.admitUncaptured(h, call); err != nil {
			return err
		}
		follow(r.w.Machine.BindStream(&s.queue))
		spec.Name, spec.Parent = s.queue.Info.String(), s.queue.Info
	}
	for _, e := range after {
		points, err := e.record(h, call)
		if err != nil {
			return err
		}
		follow(points)
	}
	// A stream of its own stands for the holder, so that the program's gain no order.
	holder := r.w.Machine.NewStream(m.device.index, spec)
	end := func(running *actors.Running) { running.End(m.block, actors.MayBeReused, "C18", nil) }
	r.w.Machine.EnqueueAfter(&holder, &actors.Task{Op: trace.OpReuse, Body: actors.BodyFunc(end), Static: true}, dependencies...)
	r.w.Machine.DestroyStream(&holder)
	return nil
}
