// Package caching is PyTorch's caching allocator for device memory and for
// pinned host memory, on the simulator (rules C15 to C24).
//
// A released block is handed out again at once, with work still pending on it.
// That is safe on the stream that owns the block. Any other stream that uses it
// needs a wait before the release, or [Block.RecordStream]. The checker's
// history survives reuse, so a mistake is reported as a race that names both
// holders. Each allocation is also checked against the cached blocks that it did
// not get, since with other requests before it, it would have got one of those.
//
// The allocator orders host threads in two ways only: a release is ordered
// before the allocation that reuses its bytes, and so is the completion of the
// streams recorded on it, whichever thread saw that.
package caching

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"github.com/streamsim/streamsim/api"
)

// An Allocator caches the memory of every device, and pinned host memory. It
// belongs to one run, whose threads may share it.
type Allocator struct {
	devices []*arena
	pinned  *arena
}

// An Option configures an [Allocator].
type Option func(*config)

type config struct {
	exact      bool
	checkReuse bool
	maxSplit   int
	isShared   func() bool
}

// ExactSize turns rounding, splitting and merging off. A request reuses the
// oldest cached block of its own size and stream, and is checked against that
// block alone. Litmus files run this way.
func ExactSize() Option { return func(c *config) { c.exact = true } }

// CheckReuse reports a release that would race with the block's next holder,
// even if the program allocates nothing more. A wait that comes after the release
// does not count, so it accuses some correct programs. It leaves out the releases of device
// memory that are made in a capture or a callback, and those of a capture's blocks.
func CheckReuse() Option { return func(c *config) { c.checkReuse = true } }

// MaxSplitSize is max_split_size_mb, in bytes. Blocks this large are kept whole
// for large requests, and are the first to go when memory runs out (C22). A
// limit of 20 MiB, the size of an ordinary segment, or less is misuse.
func MaxSplitSize(bytes int) Option { return func(c *config) { c.maxSplit = bytes } }

// SharedOnlyIf leaves the allocator's lock out, which is half of its cost, for as long as isShared
// returns false. That must mean that the program has one thread, and queues no callback that uses the allocator.
func SharedOnlyIf(isShared func() bool) Option { return func(c *config) { c.isShared = isShared } }

// New returns an allocator with an empty cache.
func New(h *api.Host, opts ...Option) *Allocator {
	c := config{maxSplit: math.MaxInt}
	for _, opt := range opts {
		opt(&c)
	}
	if c.maxSplit <= mediumSegment {
		_ = h.Misuse("caching.New", fmt.Errorf("%w: MaxSplitSize is %d bytes, and must be over 20 MiB", api.ErrInvalidValue, c.maxSplit))
		c.maxSplit = math.MaxInt
	}
	a := &Allocator{pinned: newArena(h, c, h.Device(0), api.Pinned)}
	for i := range h.Devices() {
		a.devices = append(a.devices, newArena(h, c, h.Device(i), api.DeviceMemory))
	}
	return a
}

// Alloc returns n elements on the device of s, in a block that s owns (C16).
// Earlier work on s may still be using the memory (C18). While s is capturing,
// the block comes from the capture's private pool (C20). Zero elements give the
// null block. The options, such as [api.Named], describe the block in reports.
//
// When the device is full even with the cache emptied, the error is
// [api.ErrOutOfMemory], which is not a finding.
func Alloc[T api.Element](h *api.Host, a *Allocator, s *api.Stream, n int, opts ...api.Option) (Block[T], error) {
	const call = "caching.Alloc"
	if err := cmp.Or(a.check(h, call), s.Check()); err != nil {
		return Block[T]{}, err
	}
	return alloc[T](h, call, a.devices[s.Device().Index()], s, n, opts)
}

// AllocPinned returns n elements of pinned host memory. No stream owns the
// block, so every stream that uses it must be recorded on it or be waited for
// before its release (C23, C24).
func AllocPinned[T api.Element](h *api.Host, a *Allocator, n int, opts ...api.Option) (Block[T], error) {
	const call = "caching.AllocPinned"
	if err := a.check(h, call); err != nil {
		return Block[T]{}, err
	}
	return alloc[T](h, call, a.pinned, nil, n, opts)
}

func (a *Allocator) check(h *api.Host, call string) error {
	if a == nil || a.pinned == nil {
		return h.Misuse(call, fmt.Errorf("%w: the allocator is nil, or was not made by New", api.ErrInvalidHandle))
	}
	return nil
}

func alloc[T api.Element](h *api.Host, call string, a *arena, owner *api.Stream, n int, opts []api.Option) (Block[T], error) {
	var element T
	width := int(unsafe.Sizeof(element))
	if n < 0 || n > maxRequest/width {
		return Block[T]{}, h.Misuse(call, fmt.Errorf("%w: cannot allocate %d elements", api.ErrInvalidValue, n))
	}
	if n == 0 {
		return Block[T]{}, nil
	}
	var l *loan
	err := a.locked(func() (err error) {
		l, err = a.lend(h, owner, n*width, opts)
		return err
	})
	if err != nil {
		return Block[T]{}, err
	}
	return Block[T]{Data: api.Cast[T](l.memory), loan: l}, nil
}

// EmptyCache waits for the streams recorded on released blocks, then gives every
// wholly free segment back to its device (C21). It also waits for each such
// segment's owner, but the program may not rely on that: it orders only the free.
func (a *Allocator) EmptyCache(h *api.Host) error {
	for _, d := range a.devices {
		if err := d.locked(func() error { return d.emptyCache(h) }); err != nil {
			return err
		}
	}
	return nil
}

// EmptyPinnedCache frees the cached pinned blocks. It waits for nothing: a block
// whose recorded streams are still busy stays.
func (a *Allocator) EmptyPinnedCache(h *api.Host) error {
	return a.pinned.locked(func() error { return a.pinned.emptyCache(h) })
}
