//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A Handle is the number by which a program knows a stream, an event or a graph.
type Handle uintptr

// firstHandle is above CUDA's special streams.
const firstHandle = 0x1000

// handles gives objects numbers that are never used again, so a destroyed handle stays invalid.
type handles[T any] struct {
	kind string
	live map[Handle]T
	made Handle
}

func newHandles[T any](kind string) handles[T] { return handles[T]{kind: kind, live: map[Handle]T{}} }

func (h *handles[T]) add(object T) Handle {
	handle := firstHandle + h.made
	h.made++
	h.live[handle] = object
	return handle
}

func (h *handles[T]) get(c call, handle Handle) (T, error) {
	object, ok := h.live[handle]
	switch {
	case ok:
		return object, nil
	case handle-firstHandle < h.made:
		return object, c.reject(api.ErrInvalidHandle, "the %s has been destroyed", h.kind)
	}
	return object, c.reject(api.ErrInvalidHandle, "the %s was never created", h.kind)
}

// find returns the handle of the one object that matches, or 0.
func (h *handles[T]) find(matches func(T) bool) Handle {
	for handle, object := range h.live {
		if matches(object) {
			return handle
		}
	}
	return 0
}

// with calls use on the object of a valid handle.
func (h *handles[T]) with(c call, handle Handle, use func(T) error) error {
	object, err := h.get(c, handle)
	if err != nil {
		return err
	}
	return use(object)
}

func (h *handles[T]) destroy(c call, handle Handle, destroy func(T) error) error {
	err := h.with(c, handle, destroy)
	if err == nil {
		delete(h.live, handle)
	}
	return err
}
