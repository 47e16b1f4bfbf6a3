package offload

import (
	"errors"

	"github.com/streamsim/streamsim/api"
)

// MemAlloc returns n elements on d. The kind is [api.DeviceMemory], [api.Managed],
// or [api.Pinned] for OL_ALLOC_TYPE_HOST.
func MemAlloc[T api.Element](h *api.Host, d *api.Device, kind api.MemoryKind, n int, opts ...api.Option) (b api.Buffer[T], err error) {
	err = enter(h, "MemAlloc").handle(d != nil, "device").
		require(kind == api.DeviceMemory || kind == api.Managed || kind == api.Pinned, ErrInvalidEnumeration, "unknown allocation type").
		require(n > 0, ErrInvalidSize, "the size must be positive").
		run(ErrInvalidDevice, func() (err error) {
			b, err = api.Alloc[T](d, n, append([]api.Option{api.In(kind)}, opts...)...)
			return err
		}).err
	return b, err
}

// MemFree frees b. Anything but the start of a live allocation gives
// [ErrInvalidArgument] (E8).
func MemFree[T api.Element](h *api.Host, b api.Buffer[T]) error {
	var attributes api.Attributes
	c := enter(h, "MemFree").require(!b.IsNil(), ErrInvalidNullPointer, "the address is null").
		run(ErrInvalidArgument, func() (err error) {
			attributes, err = b.Attributes()
			return err
		})
	return c.require(attributes.Kind != api.Pageable, ErrInvalidArgument, "the address is not one that MemAlloc gave").
		run(ErrInvalidArgument, func() error { return b.Free() }).err
}

// Memcpy enqueues a copy of src to dst on q. With a nil queue the copy has
// finished on return, and has waited for no queue (E8).
func Memcpy[T api.Element](h *api.Host, q *Queue, dst, src api.Buffer[T]) error {
	c := enter(h, "Memcpy")
	if q != nil {
		c.queue(q)
	}
	return c.require(!dst.IsNil() && !src.IsNil(), ErrInvalidNullPointer, "an address is null").
		require(dst.Len() == src.Len(), ErrInvalidSize, "the two sides differ in length").
		run(ErrInvalidQueue, func() error {
			if q != nil {
				return api.CopyAsync(q.stream, dst, src)
			}
			// The runtime's blocking copy would join the default stream, and may return early (A22, A25).
			s := h.CurrentDevice().NewStream(api.Named("olMemcpy"))
			if err := s.Check(); err != nil {
				return err
			}
			return errors.Join(api.CopyAsync(s, dst, src), s.Synchronize(), s.Destroy())
		}).err
}

// MemFill enqueues on q the setting of every element of dst to v.
func MemFill[T api.Element](h *api.Host, q *Queue, dst api.Buffer[T], v T) error {
	return enter(h, "MemFill").queue(q).require(!dst.IsNil(), ErrInvalidNullPointer, "the address is null").
		run(ErrInvalidQueue, func() error { return api.FillAsync(q.stream, dst, v) }).err
}
