package api

import (
	"unsafe"

	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/actors"
)

// Adopt is [Alloc] for memory that the caller provides, and keeps valid until the run ends.
//
// Two buffers on the same bytes could race unseen. So adopting bytes again is a finding,
// also in [Host.Try], unless the thread is ordered after the free of their buffer.
func Adopt[T Element](d *Device, data []T, opts ...Option) (Buffer[T], error) {
	g, err := d.owner().allocate(&request{call: "Adopt", device: d, length: len(data), width: sizeOf[T](), data: asBytes(data)}, opts)
	return Buffer[T]{g}, err
}

// AdoptAsync is [AllocAsync] for memory that the caller provides, as for [Adopt].
func AdoptAsync[T Element](s *Stream, data []T, opts ...Option) (Buffer[T], error) {
	g, err := s.owner().allocate(&request{call: "AdoptAsync", stream: s, length: len(data), width: sizeOf[T](), data: asBytes(data)}, opts)
	return Buffer[T]{g}, err
}

// adoptions are by address. Each keeps its bytes alive, so no other memory can get that address.
type adoptions = btree.Map[uintptr, adoption]

type adoption struct {
	data   []byte
	memory *memory
}

// noteAdoption reports bytes that have a buffer already. A rejection could be
// handled, and the search does not know that the order of two adoptions matters.
func (r *run) noteAdoption(q *request, m *memory) {
	adopted, start := &r.more().adopted, uintptr(unsafe.Pointer(&q.data[0]))
	var freed []uintptr
	var inUse *actors.Block
	adopted.Descend(start+uintptr(len(q.data))-1, func(at uintptr, earlier adoption) bool {
		if at+uintptr(len(earlier.data)) <= start {
			return false
		}
		block := earlier.memory.block
		if r.w.Version > 1 && block.EndedBefore(r.w.Mark()) {
			block.Disown()
			freed = append(freed, at)
			return true
		}
		inUse = block
		return false
	})
	if inUse != nil {
		err := actors.Errorf("some of these bytes were adopted before, as %v: use that buffer, or a slice of it", inUse)
		r.w.Refuse(q.call, err, "", r.w.Here())
	}
	for _, at := range freed {
		adopted.Delete(at)
	}
	adopted.Set(start, adoption{q.data, m})
	if r.runtime != nil {
		r.w.Checker.Expose(m.block, 0, q.data, false)
	}
}
