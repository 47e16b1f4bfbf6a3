package omptarget

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/offload"
)

// The reasons for which a mapping fails, besides the runtime's.
var (
	ErrNotPresent = errors.New("the host memory is not mapped")
	ErrExtension  = errors.New("the host memory is partly inside an existing mapping")
)

// An extent is the bytes [lo, hi) of one host allocation.
type extent struct {
	allocation uint64
	lo, hi     int64
}

// before orders disjoint extents. Overlapping ones compare equal, so that a
// lookup finds any entry that a range touches.
func (x extent) before(y extent) bool {
	return x.allocation < y.allocation || x.allocation == y.allocation && x.hi <= y.lo
}

// An entry is HostDataToTargetTy.
type entry struct {
	extent
	target api.Buffer[byte]
	refs   int
	ending int // Ends whose tasks have not finished; the last to finish may delete
	event  Event
}

// A mapping is a range of host memory with its entry, if it has one.
type mapping[T api.Element] struct {
	extent
	entry *entry
}

func (m mapping[T]) target() api.Buffer[T] {
	return api.Cast[T](m.entry.target.Slice(int(m.lo-m.entry.lo), int(m.hi-m.entry.lo)))
}

// lookUp runs f, with the table locked, on the mapping of host. It skips f for
// an empty range, which maps nothing.
func lookUp[T api.Element](h *api.Host, call string, d *Device, host api.Buffer[T], f func(mapping[T]) error) error {
	if host.Len() == 0 {
		return nil
	}
	attributes, err := host.Attributes()
	if err != nil {
		return fail(err)
	}
	if attributes.Kind == api.DeviceMemory {
		return fail(h.Misuse(call, fmt.Errorf("%w: only host memory can be mapped", api.ErrInvalidValue)))
	}
	var element T
	lo := attributes.Offset
	m := mapping[T]{extent: extent{attributes.Allocation, lo, lo + int64(host.Len())*int64(unsafe.Sizeof(element))}}

	d.mu.Lock()
	defer d.mu.Unlock()
	m.entry, _ = d.entries.Get(&entry{extent: m.extent})
	if m.entry != nil && (m.lo < m.entry.lo || m.hi > m.entry.hi) {
		return fail(h.Misuse(call, ErrExtension))
	}
	return fail(f(m))
}

func (d *Device) insert(h *api.Host, x extent) (*entry, error) {
	target, err := offload.MemAlloc[byte](h, d.device, api.DeviceMemory, int(x.hi-x.lo), api.Named("mapped data"))
	if err != nil {
		return nil, err
	}
	e := &entry{extent: x, target: target}
	d.entries.Set(e)
	return e, nil
}

// deleteIfUnused follows the sync of a task that ended e. It deletes the entry unless it
// was mapped again meanwhile, or another task has yet to finish with it (E15).
func (d *Device) deleteIfUnused(h *api.Host, e *entry) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	e.ending--
	if e.refs > 0 || e.ending > 0 {
		return nil
	}
	d.entries.Delete(e)
	return errors.Join(d.DestroyEvent(h, e.event), offload.MemFree(h, e.target))
}

// RefCount returns the reference count of the mapping that holds host, and
// whether there is one. An entry stays, at zero, until its last task finishes.
func RefCount[T api.Element](h *api.Host, d *Device, host api.Buffer[T]) (refs int, present bool, err error) {
	err = lookUp(h, "omptarget.RefCount", d, host, func(m mapping[T]) error {
		present = m.entry != nil
		if present {
			refs = m.entry.refs
		}
		return nil
	})
	return refs, present, err
}
