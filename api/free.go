package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Free frees the allocation that starts where b does. Null does nothing (A35).
//
// Work enqueued before the free may still use the memory, and nothing else is
// ordered (A37). That is not so for pageable or stream-ordered memory, nor under
// the strict rules: there every access must be ordered before the free. Free takes [After].
func (b Buffer[T]) Free(opts ...Option) error {
	if b.IsNil() {
		return nil
	}
	return b.free(opts)
}

func (g region) free(opts []Option) (err error) {
	const call = "Buffer.Free"
	m := g.memory
	h := m.run.enter(call)
	defer h.leave()
	w, o := m.run.w, h.parse(opts)
	if m.kind == Pageable {
		h.step(trace.OpFree)
		m.touchLife(true)
	} else {
		h.begin(call, "", trace.OpFree)
		m.touchLife(true)
		err = admitUnsafe(h, call, m.device, m.kind)
	}
	if err == nil {
		err = h.accept(call, o.given, optAfter)
	}
	if err == nil {
		err = g.giveBack(h, call)
	}
	if err != nil {
		return err
	}
	how, rule := actors.FreedLazily, "A37"
	switch {
	case m.kind == Pageable:
		how, rule = actors.Freed, ""
	case m.ordered:
		how, rule = actors.Freed, "A39"
	case w.Strict:
		how = actors.Freed
	}
	var after *actors.Mark
	if o.after != nil {
		after = &o.after.at
	}
	w.Host().End(m.block, how, rule, after)
	if rule == "A37" {
		blockInFree(h, m.users())
	}
	return nil
}

// giveBack checks that g starts a live allocation, and marks that as freed.
func (g region) giveBack(h *Host, call string) error {
	m := g.memory
	switch {
	case m.isMapping():
		return h.reject(call, "A63", ErrInvalidValue, "%v is a mapping, which is unmapped and not freed", m.block)
	case m.lender != nil:
		return h.reject(call, "A35", ErrInvalidValue, "%v is on loan from an allocator, and goes back to that", m.block)
	case g.lo != 0:
		return h.reject(call, "A35", ErrInvalidValue, "the pointer is %d bytes into %v", g.lo, m.block)
	case m.gone && m.captured:
		return h.reject(call, "A35", ErrInvalidValue, "%v has been freed, or its graph has not been launched", m.block)
	case m.gone:
		return h.reject(call, "A35", ErrInvalidValue, "%v has already been freed", m.block)
	}
	m.gone = true
	m.device.reserve(m.kind, -m.end)
	m.run.release(m.block.ID)
	if m.end >= actors.MappedFrom {
		delete(m.run.rare.mapped, m)
	}
	return nil
}

// FreeAsync frees device memory when s gets to this call. Its allocation and
// every access must be ordered before that (A39). Null does nothing.
func (b Buffer[T]) FreeAsync(s *Stream) error {
	if b.IsNil() {
		return nil
	}
	return b.freeAsync(s)
}

func (g region) freeAsync(s *Stream) error {
	const call = "Buffer.FreeAsync"
	m := g.memory
	h := m.run.enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpFreeAsync)
	if s.owner() != m.run {
		return h.foreign(call, "stream", s.owner())
	}
	s.touch(true)
	m.touchLife(true)
	m.device.touchCapacity(true)
	switch b, err := s.admit(h, call); {
	case err != nil:
		return err
	case b != nil:
		return b.free(h, call, g)
	case m.kind != DeviceMemory:
		return h.reject(call, "A39", ErrInvalidValue, "%v is not device memory", m.block)
	}
	if err := g.giveBack(h, call); err != nil {
		return err
	}
	task := m.freeTask()
	m.run.w.Machine.Enqueue(&s.queue, &task)
	return nil
}

// freeTask returns the item of a stream-ordered free of m's latest allocation.
func (m *memory) freeTask() actors.Task {
	allocated := m.allocated
	end := func(r *actors.Running) {
		if allocated != nil && !m.run.replaysVersion1() {
			r.Accessor().CheckBorn(m.block, allocated)
		}
		r.End(m.block, actors.Freed, "A39", nil)
	}
	return actors.Task{Op: trace.OpFreeAsync, Body: actors.BodyFunc(end), Static: true}
}
