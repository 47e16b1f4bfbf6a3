package caching

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A Block is memory on loan from an [Allocator]. Copies of a Block are the same
// loan. The zero value is the null block, on which every method does nothing.
type Block[T api.Element] struct {
	// Data is the memory, exactly as long as was asked for.
	Data api.Buffer[T]
	loan *loan
}

// A loan is one holder's tenancy of a span.
type loan struct {
	arena   *arena
	memory  api.Buffer[byte]
	address int64
	size    int
	cache   *api.Cache // that it is checked against, and goes back to; may be nil

	// Guarded by the arena's lock.
	span     *span
	uses     []*api.Stream // recorded streams, in the order that they were noted
	released bool
	awaited  int        // uses not yet seen complete
	marks    []api.Mark // what the next holder is ordered after
}

// Address places the block in its arena, one device's or the pinned one.
// Addresses start at zero and are the same in every run of a schedule.
func (b Block[T]) Address() int64 {
	if b.loan == nil {
		return 0
	}
	b.loan.arena.device.RevealBlocks()
	return b.loan.address
}

// Size returns the bytes that the block takes up, rounding included.
func (b Block[T]) Size() int {
	if b.loan == nil {
		return 0
	}
	b.loan.arena.device.RevealBlocks()
	return b.loan.size
}

// RecordStream notes that s uses the block. After its release, the block stays
// out of use until the work that s holds at the release is seen complete (C20).
// It orders no access: s must still wait for whatever wrote the block (C19).
func (b Block[T]) RecordStream(h *api.Host, s *api.Stream) error {
	const call = "caching.RecordStream"
	l := b.loan
	if l == nil {
		return nil
	}
	if err := s.Check(); err != nil {
		return err
	}
	return l.arena.locked(func() error {
		if l.released {
			return h.Misuse(call, fmt.Errorf("%w: the block was already released", api.ErrInvalidValue))
		}
		if s != l.span.pool.owner && !slices.Contains(l.uses, s) {
			l.uses = append(l.uses, s)
		}
		return nil
	})
}

// Release gives the block back to the cache and waits for nothing (C18). Work
// issued on it afterwards is a use after free, and a second release is misuse.
// So is one in a callback, if streams were recorded: their events are runtime calls.
func (b Block[T]) Release(h *api.Host) error {
	l := b.loan
	if l == nil {
		return nil
	}
	return l.arena.locked(func() error { return l.arena.takeBack(h, l) })
}
