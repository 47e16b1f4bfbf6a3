//go:build linux

package driver

import (
	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/api"
)

// Free is cudaFreeHost if pinned is set, and otherwise cudaFree.
func (from Caller) Free(address uintptr, pinned bool) error {
	defer from.Thread.reclaim()
	return from.serve(func(c call) error {
		return c.free(address, pinned, func(b *block) error { return c.memory.retire(b, b.bytes.Free()) })
	})
}

// FreeAsync frees device memory in a stream's order.
func (from Caller) FreeAsync(address uintptr, handle Handle) error {
	defer from.Thread.reclaim()
	return from.serve(onStream(handle, func(c call, s stream) error {
		return c.free(address, false, func(b *block) error {
			err := b.bytes.FreeAsync(s.Stream)
			if err == nil && b.ofGraph && c.capturing(s) {
				c.tag(s, nodeTag{memory: b, frees: true})
				return nil
			}
			return c.memory.retire(b, err)
		})
	}))
}

// free checks that an address is an allocation of the right side, and ends it with how.
func (c call) free(address uintptr, pinned bool, how func(*block) error) error {
	b := c.memory.at(address)
	switch {
	case address == 0:
		return nil
	case b == nil || b.Base != address || b.origin != allocated:
		return c.reject(api.ErrInvalidValue, "the pointer is not the start of an allocation")
	case pinned != (b.Kind == Pinned):
		return c.reject(api.ErrInvalidValue, "cudaFreeHost frees pinned memory, and cudaFree the rest")
	}
	return how(b)
}

// retire notes that a block is freed, unless its free failed.
func (m *memory) retire(b *block, failure error) error {
	if failure == nil && !b.freed {
		b.freed = true
		m.used[b.Device] -= b.charge
		if b.usage != nil {
			b.usage.used -= b.charge
		}
		m.setGuarded(b, false)
		m.keepFreed(b)
	}
	return failure
}

func (m *memory) keepFreed(b *block) {
	if b.listed {
		return
	}
	b.listed = true
	m.freed = append(m.freed, b)
	m.freedBytes += b.extent
}

// This much freed memory stays known, so that a use of it is reported as a use after free.
const maxFreedBlocks, maxFreedBytes = 8192, 256 << 20

// takeOldestFreed returns half of the freed blocks once there are too many, and otherwise none.
func (m *memory) takeOldestFreed() (oldest []*block) {
	if len(m.freed) <= maxFreedBlocks && m.freedBytes <= maxFreedBytes {
		return nil
	}
	for len(m.freed) > maxFreedBlocks/2 || m.freedBytes > maxFreedBytes/2 {
		oldest = append(oldest, m.freed[0])
		m.freed[0].listed = false
		m.freedBytes -= m.freed[0].extent
		m.freed = m.freed[1:]
	}
	return oldest
}

// reclaim gives the oldest freed blocks back to the system, having let earlier work
// finish with them. They stay mapped, and their addresses are never used again.
func (t *Thread) reclaim() {
	s := t.session
	var oldest []*block
	t.do(func() { oldest = s.memory.takeOldestFreed() })
	if oldest == nil {
		return
	}
	s.RunDevices()
	t.do(func() {
		for _, b := range oldest {
			if s.tasks.running.Load() > 0 { // Work may be queued behind the task.
				s.memory.keepFreed(b)
			} else {
				s.memory.discard(b)
			}
		}
	})
}

// discard ignores a failure, which only leaves the pages in use.
func (m *memory) discard(b *block) {
	if !b.freed { // A graph has allocated it again.
		return
	}
	if !b.ofGraph {
		m.blocks.Delete(b.Base)
	}
	if b.alias != 0 {
		_, _ = m.process.Syscall(unix.SYS_MADVISE, b.alias, b.extent, unix.MADV_REMOVE)
	} else {
		_, _ = m.process.Syscall(unix.SYS_MADVISE, b.Base, b.extent, unix.MADV_DONTNEED)
	}
}
