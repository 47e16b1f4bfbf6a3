package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Physical is device memory that has no address, as cuMemCreate makes it. Work uses it through mappings (A63).
type Physical[T Element] struct{ memory *memory }

// CreatePhysical returns n elements of it, or [ErrOutOfMemory]. It takes [Named].
func CreatePhysical[T Element](d *Device, n int, opts ...Option) (Physical[T], error) {
	g, err := d.owner().allocate(&request{call: "CreatePhysical", device: d, length: n, width: sizeOf[T](), physical: true}, opts)
	return Physical[T]{g.memory}, err
}

// AdoptPhysical is [CreatePhysical] for a front end's memory, as for [AdoptForeign].
func AdoptPhysical(d *Device, bytes Foreign) (Physical[byte], error) {
	g, err := d.owner().allocate(&request{call: "CreatePhysical", device: d, length: int(bytes.Size), width: 1, foreign: &bytes, physical: true}, nil)
	return Physical[byte]{g.memory}, err
}

func (p Physical[T]) owner() *run { return region{memory: p.memory}.owner() }

func (m *memory) beginPhysical(h *Host, call string, op trace.Op) error {
	h.begin(call, "", op)
	m.touchLife(true)
	m.device.touchCapacity(true)
	if err := h.admit(call); err != nil {
		return err
	}
	if m.gone {
		return h.reject(call, "A63", ErrInvalidValue, "%v has been released", m.block)
	}
	return nil
}

// Map returns a new buffer of all the memory, which no device may touch until [Buffer.SetAccess] lets it, not even
// its own. The mappings of one piece of memory share their bytes, so accesses through two of them can race (A63).
func (p Physical[T]) Map() (Buffer[T], error) {
	const call = "Physical.Map"
	h := p.owner().enter(call)
	defer h.leave()
	m, w := p.memory, h.run.w
	if err := m.beginPhysical(h, call, trace.OpAlloc); err != nil {
		return Buffer[T]{}, err
	}
	spec := actors.BlockSpec{Name: m.block.Memory().Name, Memory: m.kind.String(), Device: m.device.index, Size: m.end}
	block := new(actors.Block)
	w.Checker.Lend(block, m.block, &spec, false)
	mapped := w.NewPoint(nil)
	w.Reach(mapped)
	block.MappedAt(mapped, w.ThisCall("alloc", w.Here()))
	h.run.acquire(block.ID, "mapping", block.Info)
	m.mappings++
	mapping := &memory{
		run: m.run, block: block, device: m.device, foreign: m.foreign, lender: m, end: m.end,
		access: &accessList{id: ^block.ID}, isMapped: true,
	}
	return Buffer[T]{region{mapping, 0, m.end}}, nil
}

// Release withdraws the handle. The memory lasts until its last mapping is undone (A63).
func (p Physical[T]) Release() error {
	const call = "Physical.Release"
	h := p.owner().enter(call)
	defer h.leave()
	m := p.memory
	if err := m.beginPhysical(h, call, trace.OpFree); err != nil {
		return err
	}
	m.gone = true
	m.run.release(m.block.ID)
	m.freeIfUnused()
	return nil
}

func (m *memory) freeIfUnused() {
	if m.gone && m.mappings == 0 {
		m.device.reserve(m.kind, -m.end)
	}
}

// isMapping is false for an allocator's loan of part of a mapping.
func (m *memory) isMapping() bool { return m.isMapped && m.lender.lender == nil }

// admitMapping rejects g unless it is the whole of a mapping that has not been undone.
func (g region) admitMapping(h *Host, call string) error {
	switch m, err := g.memory, h.admit(call); {
	case err != nil:
		return err
	case !m.isMapping():
		return h.reject(call, "A63", ErrInvalidValue, "%v is not a mapping", m.block)
	case m.gone:
		return h.reject(call, "A63", ErrInvalidValue, "%v has been unmapped", m.block)
	case g.size() != m.end:
		return h.reject(call, "A63", ErrInvalidValue, "the range is only part of the mapping of %v", m.block)
	}
	return nil
}

// SetAccess says what a device may do through b, which is all of a mapping. Peer access has no bearing on that (A63).
func (b Buffer[T]) SetAccess(user *Device, access Access) error {
	const call = "Buffer.SetAccess"
	h := b.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpPeerAccess)
	b.memory.touchLife(true)
	if err := b.admitMapping(h, call); err != nil {
		return err
	}
	if err := checkGrant(h, call, user, access); err != nil {
		return err
	}
	b.memory.access.set(h, user, access)
	return nil
}

// Access returns what [Buffer.SetAccess] has let a device do through a mapping.
func (b Buffer[T]) Access(user *Device) (Access, error) {
	const call = "Buffer.Access"
	h := b.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpInspect)
	b.memory.touchLife(false)
	if err := b.admitMapping(h, call); err != nil {
		return NoAccess, err
	}
	if err := checkGrant(h, call, user, NoAccess); err != nil {
		return NoAccess, err
	}
	return b.memory.rightOf(user.index).access, nil
}

// Unmap undoes [Physical.Map]. Unlike [Buffer.Free] it spares no pending work: every access must be ordered before it (A63).
func (b Buffer[T]) Unmap() error {
	const call = "Buffer.Unmap"
	h := b.owner().enter(call)
	defer h.leave()
	m := b.memory
	h.begin(call, "", trace.OpFree)
	m.allocation().touchLife(true)
	m.touchLife(true)
	m.device.touchCapacity(true)
	if err := b.admitMapping(h, call); err != nil {
		return err
	}
	m.gone = true
	m.run.release(m.block.ID)
	m.run.w.Host().End(m.block, actors.Freed, "A63", nil)
	m.lender.mappings--
	m.lender.freeIfUnused()
	return nil
}

// checkMappings returns an error unless the stream's device, or that of the memory, has the access that each side needs.
func (t *transfer) checkMappings(s *Stream) (err error) {
	check := func(m *memory, mode trace.Mode) {
		if m != nil && m.isMapped && !m.rightOf(s.device.index).access.allows(mode) && !m.rightOf(m.device.index).access.allows(mode) {
			err = becausef(ErrInvalidValue, "device %d has not been given that access to the mapping of %v", s.device.index, m.block)
		}
	}
	check(t.src.memory, trace.Read)
	check(t.dst.memory, trace.Write)
	return err
}
