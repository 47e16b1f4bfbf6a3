package caching

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// Stats describes the cache of one device, or of pinned memory. Sizes are in
// bytes, and Reserved is always Allocated + Pending + Cached.
type Stats struct {
	Requested int64 // what the live blocks asked for
	Allocated int64 // what they take up
	Pending   int64 // released, but waiting for recorded streams
	Cached    int64 // free for reuse
	Reserved  int64 // held from the runtime

	PeakAllocated int64
	PeakReserved  int64

	Blocks      int // live blocks
	Segments    int // live segments
	Mallocs     int // segments ever obtained
	Retries     int // requests that had to empty some of the cache
	OutOfMemory int // requests that failed even so
}

// Stats returns the statistics of one device.
func (a *Allocator) Stats(h *api.Host, device int) (Stats, error) {
	if device < 0 || device >= len(a.devices) {
		return Stats{}, h.Misuse("caching.Stats", fmt.Errorf("%w: there is no device %d", api.ErrInvalidDevice, device))
	}
	return a.devices[device].snapshot(), nil
}

// SmallPool returns how many of a device's segments serve requests of up to 1 MiB (C15), and their size in all.
func (a *Allocator) SmallPool(d *api.Device) (segments int, reserved int64) {
	arena := a.devices[d.Index()]
	arena.mu.Lock()
	defer arena.mu.Unlock()
	d.RevealBlocks()
	return arena.small.Segments, arena.small.Reserved
}

// PinnedStats returns the statistics of pinned memory.
func (a *Allocator) PinnedStats() Stats { return a.pinned.snapshot() }

func (a *arena) snapshot() Stats {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.device.RevealBlocks()
	return a.stats
}

func (s *Stats) lent(request, size int) {
	s.Blocks++
	s.Requested += int64(request)
	s.Allocated += int64(size)
	s.PeakAllocated = max(s.PeakAllocated, s.Allocated)
}

func (s *Stats) released(request, size int) {
	s.Blocks--
	s.Requested -= int64(request)
	s.Allocated -= int64(size)
	s.Pending += int64(size)
}

func (s *Stats) grew(size int) {
	s.Segments++
	s.Mallocs++
	s.Reserved += int64(size)
	s.PeakReserved = max(s.PeakReserved, s.Reserved)
}

func (s *Stats) shrank(size int) {
	s.Segments--
	s.Reserved -= int64(size)
}
